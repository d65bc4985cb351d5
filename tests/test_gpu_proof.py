"""The command that proves the GPU path. tests/integration/test_pretend_card.py runs its checks."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT


def prove(*arguments):
    variables = os.environ | {"PYTHONPATH": str(Path(__file__).with_name("bare_machine")), "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-m", "benchmarks.gpu", *arguments]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


def test_without_a_gpu_the_proof_fails_and_does_not_use_the_cpu():
    result = prove()

    assert result.returncode == 1
    assert result.stdout.endswith("sees no GPU. To try the checks on a CPU, add --rehearse.\n")


def crash(_):
    os._exit(3)


def hang(_):
    signal.pause()


def succeed(_):
    return "it went well"


@pytest.fixture
def runner(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.gpu import runner

    return runner


def test_a_check_that_crashes_or_hangs_does_not_hide_the_others(runner, tmp_path):
    limits = {"crash": 60, "hang": 0.1, "succeed": 60}
    checks = [runner.Check(name, f"{__name__}:{name}", max_seconds=seconds) for name, seconds in limits.items()]

    crashed, hung, succeeded = runner.run_checks(checks, runner.Trial(tmp_path), max_seconds=600)

    assert (crashed.verdict, crashed.figures) == ("FAILED", "its process ended with status 3")
    assert (hung.verdict, hung.figures) == ("FAILED", "it did not end within 0 s")
    assert succeeded.verdict == "ok"
