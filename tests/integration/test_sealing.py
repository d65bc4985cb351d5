"""No later change of the code makes a finished result due. A copy of the code is changed as a release might be."""

import os
import shutil
import subprocess
import sys

import pytest

import toy
from harness import ROOT, run_folder

CHANGES = {
    "config/presets/smoke.yml": ("vocab-size: 512", "vocab-size: 400"),
    "config/options.py": ("exponential_smoothing: BelowOne = 0.0001", "exponential_smoothing: BelowOne = 0.001"),
    "config/settings.py": ("    eight_bit: bool = False\n", "    eight_bit: bool = False\n    new_setting: int = 3\n"),
    "steps/merge.py": ('name="merge_parallel",', 'name="merge_parallel", version=9, old_fault="merging lost pairs",'),
    "steps/release.py": ('name="tabulate_scores",', 'name="tabulate_scores", version=9,'),
    "../../rules/train.smk": (
        "start_from=files.student_start(),",
        "start_from=files.student_start(), more=paths.SHORTLIST,",
    ),
}


@pytest.fixture(scope="module")
def later_release(tmp_path_factory):
    """Return a function that runs a command of the changed code."""
    code = tmp_path_factory.mktemp("later")
    for name in ("pipeline", "rules", "envs", "profiles"):
        shutil.copytree(ROOT / name, code / name)
    shutil.copy(ROOT / "Snakefile", code)
    for name, (old, new) in CHANGES.items():
        file = code / "pipeline/bergamill" / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def command(*arguments, status=0):
        environment = os.environ | {"PYTHONPATH": str(code / "pipeline")}
        result = subprocess.run(
            [sys.executable, "-m", "bergamill", *arguments], env=environment, capture_output=True, text=True
        )
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return command


def test_what_is_finished_stands_and_a_known_fault_is_named(later_release, toy_copy):
    config = toy.write_config(toy_copy)
    models = {file: file.stat().st_mtime_ns for file in run_folder(config).glob("models/*/model.*")}

    plan = later_release("plan", config)
    later_release("run", config)

    # The table of scores, and the export and the report that show it.
    assert "3 of 66 jobs would run" in plan
    assert "But merging lost pairs. To train again by today's rules" in plan
    assert f"bergamill run {config} --retrain" in plan
    assert {file: file.stat().st_mtime_ns for file in models} == models
    assert "0 of 66 jobs would run" in later_release("plan", config)
    assert "These would be trained again, and kept in replaced/: models/backward" in later_release(
        "plan", config, "--retrain"
    )


def test_an_edit_is_still_refused(later_release, toy_copy):
    refusal = later_release("run", toy.write_config(toy_copy, datasets={"mono-src": []}), status=1)

    assert "import_dataset/mono-src/file_mono_" in refusal
    assert "vocab" not in refusal
