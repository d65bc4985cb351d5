"""A variant takes from its base run what the two share."""

import re
import shutil

import pytest

import toy
from bergamill.runs.job_state import JobState
from bergamill.text.hashing import file_sha256
from harness import bergamill, due, run, run_folder, scores
from test_extends import write_variant

OTHER_FINETUNING = {"training-student-finetuned": {"after-batches": 4, "learn-rate": 0.0001}}
AFTER_THE_STUDENT = [
    "check_release", "evaluate_model", "evaluate_quantized", "export_model", "finetune_student", "probe_robustness",
    "quantize_student", "tabulate_scores", "test_significance", "write_report",
]  # fmt: skip


def steps_that_ran(folder):
    """One for each job."""
    return [log.relative_to(folder / "logs").parts[0] for log in JobState.logs_under(folder / "logs")]


def state_of(folder):
    return {path: (path.stat().st_mtime_ns, file_sha256(path)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def base(toy_copy):
    return toy_copy / "config.yml"


def test_a_second_student_runs_only_its_own_jobs_and_outlives_its_base(base, tmp_path):
    changes = {"training-student": {"learn-rate": 0.005}}
    variant = write_variant(tmp_path / "elsewhere/second.yml", "../copy/config.yml", marian_args=changes)
    before = state_of(run_folder(base))
    plan = bergamill("plan", variant).stdout
    assert not run_folder(variant).exists()

    run(variant)

    folder = run_folder(variant)
    assert sorted(steps_that_ran(folder)) == sorted([*AFTER_THE_STUDENT, "train_student", "evaluate_model"])
    assert re.search(r"12 of \d+ jobs would run. The results of \d+ job\(s\) are taken from .*toy", plan)
    assert state_of(run_folder(base)) == before
    assert scores(folder)["teacher-1"] == scores(run_folder(base))["teacher-1"]
    assert ": variant" in (folder / "export/README.md").read_text()
    inodes = [{file.stat().st_ino for file in each.rglob("*")} for each in (folder, run_folder(base))]
    assert inodes[0].isdisjoint(inodes[1])

    shutil.rmtree(run_folder(base))
    assert bergamill("status", variant).stdout.endswith("It is finished.\n")
    write_variant(variant, "../copy/config.yml", marian_args=changes | OTHER_FINETUNING)
    assert due(variant) == {"finetune", "quantize", "evaluate", "export", "report"}


def test_a_chain_takes_from_every_base_and_replaces_no_model_without_consent(base):
    middle = write_variant(base.with_name("middle.yml"), base, "middle", marian_args=OTHER_FINETUNING)
    run(middle, "--until", "finetune")
    last = write_variant(base.with_name("last.yml"), middle, "last")
    model = "models/student-finetuned/model.npz"

    plan = bergamill("plan", last).stdout
    assert steps_that_ran(run_folder(middle)) == ["finetune_student"]
    assert f"taken from {run_folder(middle)}" in plan
    assert f"taken from {run_folder(base)}" in plan
    assert "9 of" in plan

    own = (run_folder(middle) / model).read_bytes()
    write_variant(middle, base, "middle")
    assert "--retrain" in run(middle, "--until", "finetune", status=1).stderr
    assert (run_folder(middle) / model).read_bytes() == own


def test_nothing_is_taken_that_the_base_made_from_another_model_with_equal_settings(base):
    variant = write_variant(base.with_name("variant.yml"), base)
    run(variant, "--until", "student")
    assert steps_that_ran(run_folder(variant)) == []
    record = run_folder(base) / "config/records/models/student/model.npz.json"
    record.write_text(re.sub(r'"fingerprint": "[^"]+"', '"fingerprint": "trained again"', record.read_text()))

    assert due(variant) == {"finetune", "quantize", "evaluate", "export", "report"}


def test_a_variant_takes_the_model_that_its_base_has_trained_longer(base):
    variant = write_variant(base.with_name("variant.yml"), base)
    run(variant, "--until", "student")
    toy.write_config(base.parent, marian_args={"training-student": {"after-batches": 155}})
    run(base, "--until", "student")

    run(variant, "--until", "student")

    assert steps_that_ran(run_folder(variant)) == []
    for name in ("model.npz", "last-state.pt"):
        ours, theirs = (run_folder(config) / "models/student" / name for config in (variant, base))
        assert file_sha256(ours) == file_sha256(theirs)


def test_a_variant_cannot_test_on_what_its_base_has_trained_on(base):
    toy.write_tsv(base.with_name("seen.tsv"), toy.TRAIN[:30])
    variant = write_variant(base.with_name("variant.yml"), base, datasets={"test": ["file_seen.tsv"]})

    assert "Scores would be too high" in run(variant, "--until", "merge", status=1).stderr
