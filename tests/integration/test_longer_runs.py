"""A finished run trains longer, with no consent and no job that it does not need."""

import shutil
import subprocess
import sys
import time

import torch
from slurm_node import wait_until

import toy
from bergamill.text.atomic import read_json
from harness import bergamill, run, run_folder, scores
from job_counts import jobs_run_since

AFTER_THE_STUDENT = {
    "finetune_student": 1, "quantize_student": 1, "evaluate_quantized": 1, "tabulate_scores": 1, "check_release": 1,
    "export_model": 1, "test_significance": 1, "probe_robustness": 1, "write_report": 1,
}  # fmt: skip


def with_updates(folder, **updates):
    return toy.write_config(
        folder, marian_args={f"training-{name}": {"after-batches": n} for name, n in updates.items()}
    )


def record(config, model):
    return read_json(run_folder(config) / f"models/{model}/training.json")


def exported_hash(folder):
    return read_json(folder / "metadata.json")["hash"]


def test_a_student_carries_on_and_its_export_changes_only_for_a_better_one(toy_copy):
    assert "student has had 150 updates. To carry on" in bergamill("plan", with_updates(toy_copy, student=30)).stdout
    config = with_updates(toy_copy, student=170)
    folder = run_folder(config)
    first = exported_hash(folder / "export")
    start = time.time()

    output = run(config).stderr

    assert jobs_run_since(folder, start) == {"train_student": 1, "evaluate_model": 2, **AFTER_THE_STUDENT}
    assert "student carries on from update 150." in output
    assert [each["update"] for each in record(config, "student")["validations"]] == [50, 100, 150, 170]
    assert exported_hash(folder / "export-earlier") == first
    assert (exported_hash(folder / "export") != first) == ("The export goes from" in output)


def test_all_follow_the_exported_model_when_the_longer_one_is_worse(toy_copy):
    config = with_updates(toy_copy, student=170)
    folder = run_folder(config)
    first = exported_hash(folder / "export")
    first_score = scores(folder)["quantized"]
    # The toy model makes no mistake, so no longer one can be better.
    assert first_score == 100
    # Training would otherwise keep its earlier weights itself, as it does on a tie.
    state = torch.load(folder / "models/student/last-state.pt")
    state["history"]["best"] = 0
    torch.save(state, folder / "models/student/last-state.pt")

    output = run(config).stderr

    assert "The model that trained longer is not exported" in output
    assert (exported_hash(folder / "export"), scores(folder)["quantized"]) == (first, first_score)

    shutil.rmtree(folder / "export-earlier")
    shutil.rmtree(folder / "export")
    variant = toy_copy / "variant.yml"
    variant.write_text("extends: config.yml\nexperiment: {name: variant, license: MIT}\n")
    run(variant)
    run(toy.write_config(toy_copy, {"license": "MIT"}, marian_args={"training-student": {"after-batches": 170}}))

    for export in (folder / "export", run_folder(variant) / "export"):
        assert exported_hash(export) == first
        assert "license: mit" in (export / "README.md").read_text()
        assert "The model that trained longer is not exported" in (export / "README.md").read_text()


def test_a_longer_teacher_translates_again_and_its_student_carries_on(toy_copy):
    config = with_updates(toy_copy, teacher=160)
    folder = run_folder(config)
    start = time.time()

    output = run(config, "--until", "student").stderr

    jobs = jobs_run_since(folder, start)
    assert "student carries on from update 150, on text" in output
    assert (record(config, "teacher-1")["updates"], record(config, "student")["updates"]) == (160, 225)
    assert (jobs["train_teacher"], jobs["translate_shard"], jobs["train_student"]) == (1, 2, 1)
    assert jobs.keys().isdisjoint({"import_dataset", "merge_parallel", "train_backward", "align_first_shard"})


def test_going_back_on_a_longer_training_restores_the_finished_model(toy_copy):
    config = with_updates(toy_copy, student=10**6)
    folder = run_folder(config)
    before = (folder / "models/student/model.npz").read_bytes()
    with subprocess.Popen([sys.executable, "-m", "bergamill", "run", config, "--", "--cores", "1"]) as process:
        wait_until((folder / "models/student/checkpoint.pt").exists)
        process.terminate()
    assert (folder / "export/metadata.json").exists()

    start = time.time()
    run(toy.write_config(toy_copy))

    assert jobs_run_since(folder, start) == {"train_student": 1}
    assert (folder / "models/student/model.npz").read_bytes() == before
