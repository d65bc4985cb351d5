"""What is chosen for a time budget, and how training keeps to it."""

import os

import pytest

import toy
from bergamill import paths
from bergamill.budget.planning import plan_budget
from bergamill.config.huggingface import TUNING_OPTIONS
from bergamill.config.layout import Layout, dataset_id
from bergamill.config.loading import load_config
from bergamill.config.settings import TimeAllowance
from bergamill.config.snapshots import write_snapshot
from bergamill.errors import UserError
from bergamill.nmt.train.pacing import Pacer
from bergamill.steps.common.sizes import import_stats
from bergamill.steps.common.training import train_settings
from bergamill.text.atomic import write_json
from bergamill.text.durations import describe_duration, parse_duration
from bergamill.toolchain.speed import Machine
from bergamill.workflow.local_datasets import with_local_sizes

LAPTOP = Machine(cores=2, gpus=0, matrix_rate=136)
SERVER = Machine(cores=16, gpus=1, matrix_rate=136)


def budgeted(folder, budget, pairs=8000, machine=LAPTOP, experiment=None, words=15, datasets=None, **sections):
    """Return the config that is chosen if the toy's corpus is taken to have so many pairs."""

    def plan(written, config):
        ids = [dataset_id(role, dataset) for role in ("train", "related") for dataset in config.datasets.of(role)]
        sizes = {"line_counts": dict.fromkeys(ids, pairs), "words_per_line": dict.fromkeys(ids, words)}
        return plan_budget(written, config.with_resolved(**sizes), machine)

    experiment = {"preset": "laptop", "time-budget": budget} | (experiment or {})
    path = toy.write_config(folder, experiment, {"mono-src": []} | (datasets or {}), **sections)
    return load_config([path], plan_budget=plan)


def planned_pieces(config, name):
    options = getattr(config.marian_args, f"training_{name}")
    return config.resolved.budget.training_of(name).updates * options.mini_batch_words


@pytest.mark.parametrize(
    ("text", "seconds"), [("8h", 28800), ("45m", 2700), ("1h30m", 5400), ("1.5 Hours", 5400), ("2 days", 172800)]
)
def test_a_span_of_time_is_read_as_people_write_it(text, seconds):
    assert parse_duration(text) == seconds
    assert parse_duration(describe_duration(seconds)) == seconds


@pytest.mark.parametrize("budget", [30, "1:30", "1,5h", "8 months", "-1h", "0m", "h", True])
def test_a_budget_that_could_be_misread_is_refused(tmp_path, budget):
    with pytest.raises(UserError, match="time-budget.*8h"):
        budgeted(tmp_path, budget)


def test_a_budget_that_is_too_small_is_refused_with_one_that_will_do(tmp_path):
    with pytest.raises(UserError, match="time-budget is 1m, but 8,000 pairs") as refusal:
        budgeted(tmp_path, "1m")

    least = str(refusal.value).partition("at least ")[2].partition(".")[0]
    assert budgeted(tmp_path, least).resolved.budget.seconds == parse_duration(least)


def planned_from_files(path):
    return load_config(
        [path], plan_budget=lambda written, config: plan_budget(written, with_local_sizes(config), LAPTOP)
    )


@pytest.fixture
def sorted_corpus(tmp_path):
    """The config for 120,000 pairs of which the shortest come first, so that the file's start promises far more."""
    path = toy.write_config(tmp_path, {"preset": "laptop", "time-budget": "10m"}, {"mono-src": [], "mono-trg": []})
    toy.write_tsv(tmp_path / "train.tsv", [("a b", "c d")] * 110_000 + [("ab " * 200, "cd " * 200)] * 10_000)
    return path


def test_a_budget_goes_by_the_counted_pairs_until_their_file_changes(sorted_corpus):
    guessed = planned_from_files(sorted_corpus)
    stats = import_stats(guessed, "train", guessed.datasets.of("train")[0])
    write_json(stats, {"kept": 120_000})

    assert not guessed.resolved.budget.basis.startswith("120,000 pairs")
    assert planned_from_files(sorted_corpus).resolved.budget.basis.startswith("120,000 pairs")
    os.utime(stats, (0, 0))
    assert planned_from_files(sorted_corpus).resolved.budget.basis == guessed.resolved.budget.basis


def test_a_guessed_size_refuses_only_a_budget_that_is_far_too_small(sorted_corpus):
    sorted_corpus.write_text(sorted_corpus.read_text().replace("time-budget: 10m", "time-budget: 1m"))
    with pytest.raises(UserError, match="need at least") as refusal:
        planned_from_files(sorted_corpus)
    half = parse_duration(str(refusal.value).partition("at least ")[2].partition(".")[0]) / 2

    sorted_corpus.write_text(sorted_corpus.read_text().replace("time-budget: 1m", f"time-budget: {half:.0f}s"))

    assert planned_from_files(sorted_corpus).resolved.budget.seconds == half


def test_the_trainings_follow_each_other_and_leave_time_for_the_export(tmp_path):
    plan = budgeted(tmp_path, "30m", experiment={"distil": True}).resolved.budget

    times = [time for training in plan.trainings for time in plan.span(training, 1800)]

    assert [training.name for training in plan.trainings] == ["backward", "teacher", "student"]
    assert times == sorted(times)
    assert 1600 < times[-1] < 1780


def test_more_time_gives_more_training_until_that_would_not_help(tmp_path):
    short, long, endless = (budgeted(tmp_path, budget, pairs=12_000) for budget in ("5m", "15m", "30 days"))

    assert planned_pieces(long, "student") > 3 * planned_pieces(short, "student")
    assert (
        long.marian_args.training_student.transformer_dropout > short.marian_args.training_student.transformer_dropout
    )
    assert endless.resolved.budget.expected_seconds < 4 * 3600


@pytest.mark.parametrize(
    ("budget", "pairs", "machine", "models"),
    [
        ("30m", 130_000, LAPTOP, ["student"]),
        ("2h", 130_000, LAPTOP, ["student"]),
        ("2h", 8000, LAPTOP, ["backward", "teacher", "student"]),
        ("2 days", 3_000_000, SERVER, ["backward", "teacher", "student"]),
    ],
)
def test_a_teacher_gets_time_only_once_the_student_has_enough(tmp_path, budget, pairs, machine, models):
    config = budgeted(tmp_path, budget, pairs, machine, experiment={"distil": "auto"})

    assert [training.name for training in config.resolved.budget.trainings] == models
    assert ("datasets.mono-trg" in " ".join(config.resolved.ignored)) == (models == ["student"])


@pytest.mark.parametrize(
    ("budget", "keys", "models"),
    [
        ("10m", {"experiment": {"distil": True}}, ["backward", "teacher-1"]),
        ("10m", {"marian_args": {"training-teacher": {"enc-depth": 2}}}, ["backward", "teacher-1"]),
        ("10m", {"experiment": {"backtranslate": True}}, ["backward"]),
        ("8h", {"experiment": {"distil": False}}, ["backward"]),
        ("8h", {"experiment": {"distil": False, "backtranslate": False}}, []),
    ],
)
def test_the_user_decides_on_a_teacher_and_on_back_translation(tmp_path, budget, keys, models):
    assert Layout(budgeted(tmp_path, budget, 20_000, **keys)).models[:-2] == models


def test_a_teacher_that_is_asked_for_later_gets_a_share_of_the_time(tmp_path):
    first = budgeted(tmp_path, "30m", 130_000)
    write_snapshot(first)
    write_json(first.run_folder / paths.record(paths.JOINT_VOCAB), {})

    assert budgeted(tmp_path, "30m", 130_000, experiment={"distil": True}).resolved.budget.training_of("teacher-1")


@pytest.mark.parametrize("budget", ["10m", "30m", "2h", "8h"])
@pytest.mark.parametrize("pairs", [130_000, 1_000_000])
def test_no_pairs_are_dropped_while_others_are_repeated(tmp_path, budget, pairs):
    config = budgeted(tmp_path, budget, pairs)

    kept = config.experiment.corpus_max_sentences or pairs
    assert kept == pairs or kept * 15 * 1.5 > planned_pieces(config, "student")


def test_the_rate_suits_the_shape_that_the_user_names(tmp_path):
    named = budgeted(tmp_path, "30m", experiment={"student-model": "tiny"}).marian_args.training_student

    assert (named.dim_emb, named.learn_rate) == (256, 0.002)


def test_models_and_vocabulary_grow_only_with_both_the_corpus_and_the_time(tmp_path):
    def sizes(*arguments):
        config = budgeted(tmp_path, *arguments)
        return config.marian_args.training_teacher.dim_emb, config.resolved.preset_vocab_size

    assert sizes("8h", 2000, SERVER) == (128, 5600)
    assert [sizes(budget, 130_000, LAPTOP) for budget in ("10m", "30m", "2h")] == [
        (128, 8000),
        (192, 14800),
        (256, 16000),
    ]
    assert sizes("24h", 3_000_000, SERVER) == (512, 22800)


@pytest.mark.parametrize(("words", "rate"), [(4, 0.6), (11, 0.3), (20, 0.05)])
def test_the_shorter_the_sentences_the_more_are_joined(tmp_path, words, rate):
    assert budgeted(tmp_path, "30m", words=words).experiment.augmentation.joining == rate


@pytest.mark.parametrize(
    ("pairs", "experiment", "first"),
    [(8000, {}, "teacher"), (8000, {"cefilter-drop": 0.05}, "backward"), (200_000, {}, "backward")],
)
def test_a_small_corpus_gets_no_backward_model_for_the_filter_alone(tmp_path, pairs, experiment, first):
    config = budgeted(tmp_path, "1h", pairs, experiment=experiment | {"distil": True}, datasets={"mono-trg": []})

    assert config.resolved.budget.trainings[0].name == first
    assert ("backward" in Layout(config).models) == (first == "backward")


def test_a_parent_is_paced_first_and_leaves_most_of_the_time_to_the_runs_own_pair(tmp_path):
    toy.write_tsv(tmp_path / "other.tsv", toy.TRAIN[:5])
    options = {"file_other.tsv": {"languages": ["qaa", "qac"]}}

    config = budgeted(tmp_path, "20m", 800_000, datasets={"related": ["file_other.tsv"]}, dataset_options=options)

    parent, student = config.resolved.budget.trainings
    assert (parent.name, student.name) == ("parent", "student")
    assert parent.share == pytest.approx(1 / 3)
    assert 20_000 <= config.experiment.parent_max_sentences < 800_000
    assert config.marian_args.training_parent.shape() == config.marian_args.training_student.shape()


def test_a_larger_test_set_leaves_less_time_for_training(tmp_path):
    def student_pieces(size):
        config = budgeted(tmp_path, "30m", 300_000, experiment={"held-out": {"size": size}}, datasets={"test": []})
        return planned_pieces(config, "student")

    assert student_pieces(10_000) < 0.9 * student_pieces(500)


def test_the_users_own_keys_win(tmp_path):
    own = {"training-teacher": {"after-batches": 700}, "training-student": {"learn-rate": 0.001}}

    config = budgeted(tmp_path, "30m", experiment={"spm-vocab-size": 1000}, marian_args=own)

    chosen = {key for choice in config.resolved.budget.choices for key in choice.values}
    assert config.experiment.spm_vocab_size == 1000
    assert config.marian_args.training_teacher.after_batches == 700
    assert config.marian_args.training_student.learn_rate == 0.001
    assert config.resolved.budget.training_of("teacher-1") is None
    assert chosen.isdisjoint({"experiment.spm-vocab-size", "marian-args.training-student.learn-rate"})
    assert "marian-args.training-teacher.transformer-dropout" in chosen


@pytest.mark.parametrize("keys", [{}, {"distil": "auto"}, {"distil": "yes"}, {"distil": False, "backtranslate": True}])
def test_the_choices_stand_once_the_vocabulary_is_learnt(tmp_path, keys):
    first = budgeted(tmp_path, "10m", experiment=keys)
    write_snapshot(first)
    assert budgeted(tmp_path, "3h", machine=SERVER, experiment=keys).marian_args != first.marian_args

    write_json(first.run_folder / paths.record(paths.JOINT_VOCAB), {})

    assert budgeted(tmp_path, "3h", machine=SERVER, experiment=keys).marian_args == first.marian_args


def test_a_cpu_leaves_fine_tuning_out_until_it_is_asked_for(tmp_path):
    first = budgeted(tmp_path, "10m")
    write_snapshot(first)
    write_json(first.run_folder / paths.record(paths.JOINT_VOCAB), {})

    asked = budgeted(tmp_path, "10m", marian_args={"training-student-finetuned": {"after-batches": 400}})

    assert train_settings(first, "student-finetuned").is_skipped
    assert not train_settings(first, "student").is_skipped
    assert not train_settings(asked, "student-finetuned").is_skipped


@pytest.mark.parametrize(
    ("machine", "keys", "student", "share"),
    [
        (LAPTOP, {}, {}, 0.1),
        (LAPTOP, {}, {"after-batches": 300}, 0.1 / 4),
        (LAPTOP, {"distil": True}, {}, 0),
        (SERVER, {"distil": False}, {}, 0),
    ],
)
def test_a_student_alone_on_a_cpu_ends_with_minimum_risk_training(tmp_path, machine, keys, student, share):
    config = budgeted(tmp_path, "20m", 30_000, machine, keys, marian_args={"training-student": student})

    assert train_settings(config, "student").options.minimum_risk_share == share
    assert train_settings(config, "student-finetuned").options.minimum_risk_share == 0


def paced(seconds, seconds_per_update, planned=1000, most=10**6, first_update=0):
    """Return the update and the time at which a training ends."""
    now = 0
    updates = first_update
    pacer = Pacer(TimeAllowance(end=seconds, planned_updates=planned), most, clock=lambda: now)
    while updates < pacer.last_update(updates):
        now += seconds_per_update(updates)
        updates += 1
    return updates, now


@pytest.mark.parametrize("seconds_per_update", [lambda _: 0.02, lambda _: 0.3, lambda n: 0.1 if n < 500 else 0.4])
def test_training_ends_on_time_whatever_its_real_speed(seconds_per_update):
    _, end = paced(100, seconds_per_update)

    assert end == pytest.approx(100, abs=0.5)


def test_training_has_a_most_and_a_least():
    assert paced(100, lambda _: 0.01, most=2000)[0] == 2000
    assert paced(-50, lambda _: 0.1)[0] == 200
    assert paced(-50, lambda _: 0.1, first_update=900)[0] == 900


def test_a_core_that_trains_in_bfloat16_is_given_more_to_learn(tmp_path):
    plain = budgeted(tmp_path, "10m", pairs=10_000)
    faster = budgeted(tmp_path, "10m", pairs=10_000, machine=LAPTOP._replace(bfloat16_rate=4 * LAPTOP.matrix_rate))

    assert 1.5 < planned_pieces(faster, "student") / planned_pieces(plain, "student") <= 2.05


@pytest.mark.parametrize(("mono", "share", "dropout"), [([], 0.5, 0.3), (["file_mono.qaa"], 0.08, 0.1)])
def test_a_few_pairs_do_not_swamp_a_given_teachers_translations(tmp_path, mono, share, dropout):
    teacher = {"url": "owner/name", "type": "huggingface", "mode": "init"}
    datasets = {"mono-src": mono, "mono-trg": []}

    config = budgeted(tmp_path, "1h", 3000, datasets=datasets, continuation={"models": {"teacher": teacher}})

    assert [training.name for training in config.resolved.budget.trainings] == ["teacher", "student"]
    assert config.experiment.student_references == share
    assert config.marian_args.training_student.transformer_dropout == dropout
    assert config.marian_args.training_teacher.learn_rate == TUNING_OPTIONS["learn-rate"]
