"""A finished training carries on, and a larger time budget is shared out."""

import shutil

import numpy as np
import pytest

from bergamill import paths
from bergamill.config.loading import load_config
from bergamill.config.settings import TimeAllowance
from bergamill.config.snapshots import write_snapshot
from bergamill.evaluation.model_choice import keep_better
from bergamill.nmt.train.checkpoint import read_checkpoint
from bergamill.nmt.train.validation import Validator
from bergamill.runs import clock
from bergamill.runs.earlier_training import keep_for_carrying_on
from bergamill.steps.common.training import train_settings
from bergamill.text.atomic import read_json, write_json
from bergamill.workflow.graph import Job
from bergamill.workflow.growth import asks_for_more
from bergamill.workflow.longer_budget import with_changed_budget
from bergamill.workflow.records import Record, RecordStore
from bergamill.workflow.time_budget import time_allowance
from harness import run_folder
from test_budget import budgeted
from test_training import files, interrupted, settings, train, weights  # noqa: F401


@pytest.fixture
def finished(files):  # noqa: F811
    """Return the folder of a training of 4 updates, and a function that gives the arguments of a longer one."""
    first = files("run", settings(after_batches=4))
    train(first)
    return first["model"].parent, lambda **options: files("run", settings(**options))


def prepare_to_carry_on(folder):
    """Leave the folder as the workflow does for a training that has been made longer."""
    keep_for_carrying_on(folder)
    shutil.rmtree(folder / paths.FINISHED_COPY_NAME)


def last_state(folder):
    return read_checkpoint(folder / paths.LAST_STATE_NAME)


def test_a_longer_training_goes_on_with_the_optimizer_and_the_place_in_the_corpus(finished, files, monkeypatch):  # noqa: F811
    folder, arguments = finished
    at_once = files("at once", settings(after_batches=9))
    train(at_once)
    prepare_to_carry_on(folder)

    interrupted(arguments(after_batches=9), 8, monkeypatch)
    record = train(arguments(after_batches=9))

    assert [each["update"] for each in record["validations"]] == [4, 9]
    assert np.array_equal(weights(arguments()), weights(at_once))
    assert not (folder / paths.EARLIER_TRAINING_NAME).exists()


@pytest.mark.parametrize("last_state_file", [None, b"cut off"])
def test_without_its_last_state_it_goes_on_from_the_model_which_stays_the_one_to_beat(
    finished, monkeypatch, last_state_file
):
    folder, arguments = finished
    before = weights(arguments())
    (folder / paths.LAST_STATE_NAME).unlink()
    if last_state_file:
        (folder / paths.LAST_STATE_NAME).write_bytes(last_state_file)
    prepare_to_carry_on(folder)
    monkeypatch.setattr(Validator, "scores", lambda *_: {"ce-mean-words": 99.0})

    record = train(arguments(after_batches=6))

    assert (record["updates"], record["best-update"]) == (6, 4)
    assert last_state(folder)["learner"]["carried-on-from"] == 4
    assert np.array_equal(weights(arguments()), before)


def test_new_text_gets_half_as_many_updates_again(finished):
    folder, arguments = finished
    prepare_to_carry_on(folder)
    (folder / paths.NEW_TEXT_NAME).touch()

    # The seed stands for another corpus, and tells this training from the finished one.
    longer = arguments(after_batches=4)
    longer["settings"] = longer["settings"].model_copy(update={"seed": 6})

    assert train(longer)["updates"] == 6
    assert not (folder / paths.NEW_TEXT_NAME).exists()


def test_a_longer_training_that_is_out_of_time_makes_a_share_of_the_updates_that_it_was_to_add(finished):
    folder, arguments = finished
    prepare_to_carry_on(folder)

    record = train(arguments(after_batches=1000) | {"allowance": TimeAllowance(end=0, planned_updates=10)})

    assert record["updates"] == 4 + 2


def record_with(**values):
    fields = {"result_name": "", "inputs": {}, "forced_count": 0, "provenance": {}, "checkpoint_key": ""}
    return Record(settings=values, is_finished=True, **fields)


@pytest.mark.parametrize(
    ("before", "after", "is_longer"),
    [
        ({"after-batches": 100}, {"after-batches": 200}, True),
        ({"after-batches": 100}, {}, True),
        ({"after-epochs": 2}, {"after-epochs": 3}, True),
        ({}, {"early-stopping": 20}, True),
        ({"after-batches": 100}, {"after-batches": 50}, False),
        ({"after-batches": 50}, {"after-batches": 100}, False),
        ({"after-batches": 900}, {"after-batches": 500}, False),
        ({"after-batches": 100}, {"after-batches": 100, "early-stopping": 20}, False),
        ({}, {"valid-freq": 10}, False),
    ],
)
def test_a_training_of_100_updates_is_longer_only_if_a_limit_is_raised_and_none_is_reached(before, after, is_longer):
    assert asks_for_more(record_with(options=before), record_with(options=after), 100, False) == is_longer


def finish_under_budget(config, updates=1000):
    """Leave in the run folder what a run that has used its whole budget does."""
    folder = config.run_folder
    write_snapshot(config)
    write_json(folder / paths.record(paths.JOINT_VOCAB), {})
    clock.set_clock(folder, config.experiment.budget_seconds)
    for model in ("backward", "teacher-1", "student"):
        write_json(folder / paths.training_record(model), {"updates": updates})
        (folder / paths.model(model)).touch()
        RecordStore(folder).write(paths.model(model), record_with(**train_settings(config, model).recorded()))


def extensions(config):
    return [train_settings(config, model).budget_extensions for model in ("backward", "teacher-1", "student")]


def with_teacher(folder, budget):
    return budgeted(folder, budget, experiment={"distil": True})


def test_a_larger_budget_goes_to_the_teacher_and_the_student_and_is_shared_out_once(tmp_path):
    finish_under_budget(with_teacher(tmp_path, "10m"))

    config, notice = with_changed_budget(with_teacher(tmp_path, "20m"))

    plan = config.resolved.budget.for_carrying_on("student")
    times = [time for training in plan.trainings for time in plan.span(training, 1200)]
    assert "10 min to train the teacher and the student" in notice
    assert extensions(config) == [0, 1, 1]
    assert [600, *times, 1200] == sorted([600, *times, 1200])
    first_plan = config.resolved.budget
    after_student = 600 - first_plan.span(first_plan.trainings[-1], 600)[1]
    assert times[-1] == pytest.approx(1200 - after_student)
    write_snapshot(config)
    assert extensions(with_changed_budget(with_teacher(tmp_path, "25m"))[0]) == [0, 1, 1]
    finish_under_budget(config)
    assert extensions(with_changed_budget(with_teacher(tmp_path, "30m"))[0]) == [0, 2, 2]


def test_putting_the_budget_back_undoes_a_longer_training_that_has_not_ended(tmp_path):
    finish_under_budget(with_teacher(tmp_path, "10m"))
    write_snapshot(with_changed_budget(with_teacher(tmp_path, "30m"))[0])

    assert extensions(with_changed_budget(with_teacher(tmp_path, "20m"))[0]) == [0, 1, 1]
    assert extensions(with_changed_budget(with_teacher(tmp_path, "10m"))[0]) == [0, 0, 0]


def test_a_larger_budget_goes_to_a_student_that_has_no_teacher(tmp_path):
    finish_under_budget(budgeted(tmp_path, "10m"))

    config, notice = with_changed_budget(budgeted(tmp_path, "8h"))

    assert "to train the student further" in notice
    assert extensions(config) == [0, 0, 1]


@pytest.mark.parametrize("spoilt", ["model.npz", paths.MODEL_TO_BEAT_NAME])
def test_of_the_longer_and_the_earlier_student_the_better_stays(toy_run, tmp_path, spoilt):
    folder = run_folder(toy_run.config)
    good = folder / paths.model("student-finetuned")
    for name in ("model.npz", paths.MODEL_TO_BEAT_NAME):
        shutil.copyfile(good, tmp_path / name)
    with np.load(good) as arrays:
        np.savez(tmp_path / spoilt, **dict(arrays) | {"Wemb": arrays["Wemb"][::-1]})
    write_json(tmp_path / "training.json", {})

    keep_better(
        config=load_config([toy_run.config]),
        model=tmp_path / "model.npz",
        record=tmp_path / "training.json",
        vocabs=[folder / paths.JOINT_VOCAB],
        dev=folder / paths.DEV,
        corrections=[],
    )

    assert (tmp_path / "model.npz").read_bytes() == good.read_bytes()
    assert ("is not exported" in str(read_json(tmp_path / "training.json"))) == (spoilt == "model.npz")


def test_a_little_more_time_goes_to_the_student_alone_and_too_little_is_named(tmp_path):
    finish_under_budget(budgeted(tmp_path, "10m"))
    plan = budgeted(tmp_path, "10m").resolved.budget
    after_student = plan.other_seconds - plan.trainings[-1].other_seconds_before

    assert extensions(with_changed_budget(budgeted(tmp_path, f"{600 + 1.5 * after_student:.0f}s"))[0]) == [0, 0, 1]
    config, notice = with_changed_budget(budgeted(tmp_path, "601s"))
    assert extensions(config) == [0, 0, 0]
    assert extensions(with_changed_budget(budgeted(tmp_path, notice.partition("than ")[2][:-1]))[0])[-1] == 1


def test_more_time_for_models_that_have_had_all_their_updates_changes_nothing(tmp_path):
    finish_under_budget(budgeted(tmp_path, "10m"), updates=10**6)

    config, notice = with_changed_budget(budgeted(tmp_path, "20m"))

    assert extensions(config) == [0, 0, 0]
    assert "changes nothing" in notice


def test_the_clock_no_longer_ends_a_training_whose_length_the_user_sets_later(tmp_path):
    finish_under_budget(budgeted(tmp_path, "10m"))
    job = Job(step_name="train_student", wildcards={}, inputs={}, outputs={"model": [paths.model("student")]})

    assert time_allowance(budgeted(tmp_path, "10m"), job)
    assert not time_allowance(budgeted(tmp_path, "10m", marian_args={"training-student": {"after-batches": 2000}}), job)
