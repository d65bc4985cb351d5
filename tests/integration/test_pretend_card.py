"""The proof of the GPU path on the pretend card, with only the packages that a bare GPU machine has."""

import re
import shutil
import subprocess
import sys

import pytest
import torch

from harness import ROOT
from test_gpu_proof import prove

pytestmark = pytest.mark.skipif(
    not shutil.which("g++") or bool(torch.version.cuda), reason="needs g++, and a PyTorch without CUDA"
)


@pytest.mark.long(2)
def test_updates_and_searches_pass_on_the_pretend_card():
    words = ("machine check", "gradients", "steps", "waits", "divergence", "search", "sampling", "calibration")

    result = prove("--rehearse", *words, "CTranslate2")

    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search("stood in for: .*pydantic.*xopen", result.stdout)
    assert re.search("skipped CTranslate2 .* it is not installed", result.stdout)
    assert result.stdout.endswith("36 ok, 1 skipped, 0 FAILED\n")


@pytest.mark.long(2)
def test_whole_jobs_pass_on_the_pretend_card():
    result = prove("--rehearse", "learning, student", "resuming", "two processes", "speed, tiny")

    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"[1-9][\d,]* target pieces/s with validation and saving", result.stdout)
    assert "from a vocabulary of 32,000" in result.stdout
    assert result.stdout.endswith("5 ok, 0 skipped, 0 FAILED\n")


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        ("x + torch.ones(3)", "same device"),
        ("torch.ones(()).add_(x.sum())", "same device"),
        ("x.sum().item()", "host waits"),
        ("x[x > 0]", "host waits"),
        ("x.cpu()", "host waits"),
    ],
)
def test_the_pretend_card_notices_a_mistake(mistake, complaint):
    script = f"""
from benchmarks.gpu.runner import _card
with _card(is_rehearsal=True):
    import torch
    x = torch.ones(3, device="cuda")
    torch.cuda.set_sync_debug_mode("error")
    {mistake}
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)

    assert complaint in result.stderr
