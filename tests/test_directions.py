"""What the reverse direction of a run reads, and how it shares the run's time."""

from itertools import pairwise

import pytest

import toy
from bergamill import paths
from bergamill.align.swapping import swapped_aligned_pair, swapped_prior
from bergamill.budget.planning import plan_budget
from bergamill.cli import stop
from bergamill.config.directions import reverse_of
from bergamill.config.loading import load_config
from bergamill.config.snapshots import write_snapshot
from bergamill.data.swapping import swap_test_set
from bergamill.errors import UserError
from bergamill.steps import load_step
from bergamill.steps.common.keys import DatasetKey, JobKey
from bergamill.text.atomic import write_json
from bergamill.text.streams import read_rows
from bergamill.toolchain.speed import Machine
from bergamill.vocab import training
from bergamill.vocab.pieces import Vocab
from bergamill.workflow.branches import Branches
from bergamill.workflow.local_datasets import with_local_sizes
from bergamill.workflow.longer_budget import with_changed_budget
from bergamill.workflow.records import RecordStore
from test_training_longer import finish_under_budget

BOTH = {"both-directions": True}


def config_of(folder, experiment=BOTH, **sections):
    def plan(written, config):
        sized = with_local_sizes(config)
        return plan_budget(written, sized, Machine(2, 0, 20))

    return load_config([toy.write_config(folder, experiment, **sections)], plan_budget=plan)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("models/student/model.npz", "reverse/models/student/model.npz"),
        ("../models/teacher-1/model.npz", "models/teacher-1/model.npz"),
        ("export/metadata.json", "export-reverse/metadata.json"),
        ("vocab/vocab.spm", "vocab/vocab.spm"),
        ("datasets/mono-src/news/cleaned.tsv.zst", "datasets/mono-trg/news/cleaned.tsv.zst"),
        ("datasets/test/news/imported.tsv.zst", "reverse/datasets/test/news/imported.tsv.zst"),
        ("logs/train_teacher/teacher-1.log", "logs/train_teacher/reverse/teacher-1.log"),
    ],
)
def test_where_the_reverse_direction_has_its_files(path, expected):
    assert paths.in_reverse(path) == expected


def test_links_and_priors_change_sides():
    assert swapped_aligned_pair(["red house", "la casa roja", "0-2 1-1"]) == ("la casa roja", "red house", "1-1 2-0")
    assert swapped_prior(["LEX", "red", "roja", "3"]) == ("LEX", "roja", "red", "3")
    assert swapped_prior(["FERF", "red", "1", "3"]) == ("FERR", "red", "1", "3")


def test_the_noise_of_an_augmented_test_set_is_made_for_the_new_source(tmp_path):
    config = config_of(tmp_path, datasets={"test": ["file_aug-upper_test.tsv"]})
    key = DatasetKey(role="test", dataset=config.datasets.of("test")[0].file_name)
    settings = load_step("swap_test_set").settings(config, key)

    swap_test_set(settings=settings, places=config.places, pairs=tmp_path / "unread", swapped=tmp_path / "out.tsv")

    assert list(map(list, read_rows(tmp_path / "out.tsv"))) == [[trg.upper(), src.upper()] for src, trg in toy.TEST]


def test_reverse_models_start_from_the_first_directions_and_train_less(tmp_path):
    reverse = reverse_of(config_of(tmp_path, BOTH | {"student-from-teacher": False}))

    assert Branches(reverse).student_start() == ["../models/student/model.npz"]
    assert reverse.marian_args.training_student.after_batches == 90


def test_with_split_vocabularies_they_start_from_nothing_and_train_as_long(tmp_path):
    reverse = reverse_of(config_of(tmp_path, BOTH | {"student-from-teacher": False, "spm-vocab-split": True}))

    assert Branches(reverse).student_start() == []
    assert Branches(reverse).vocabs() == ["vocab/vocab.qab.spm", "vocab/vocab.qaa.spm"]
    assert reverse.marian_args.training_student.after_batches == 150


def test_the_vocabulary_can_write_what_only_the_source_language_has(tmp_path):
    settings = load_step("make_vocab").settings(config_of(tmp_path), JobKey())
    corpus = toy.write_tsv(tmp_path / "corpus.tsv", [*toy.TRAIN[:200], ("bolu\u00a0… ½", "wex")])

    training.run(settings=settings, corpus=corpus, vocabs=[tmp_path / "vocab.spm"])

    vocab = Vocab((tmp_path / "vocab.spm").read_bytes())
    assert vocab.decode(vocab.encode(["bolu\u00a0… ½"])[0][:-1]) == "bolu\u00a0… ½"


def test_mono_text_is_imported_for_the_larger_of_its_two_uses(tmp_path):
    config = config_of(tmp_path, BOTH | {"mono-max-sentences-src": 400, "mono-max-sentences-trg": 100})
    key = DatasetKey(role="mono-trg", dataset=config.datasets.of("mono-trg")[0].file_name)

    assert load_step("import_dataset").settings(config, key).max_sentences == 400


def test_a_given_teacher_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"continuation\.models\.teacher serves one direction"):
        config_of(tmp_path, continuation={"models": {"teacher": {"url": "https://example.org/a", "mode": "use"}}})


@pytest.mark.parametrize("seconds", [3600, 7200])
def test_a_time_budget_covers_the_trainings_of_both_in_turn(tmp_path, seconds):
    config = config_of(tmp_path, BOTH | {"time-budget": "1h"})
    first = config.resolved.budget
    second = reverse_of(config).resolved.budget

    spans = [first.span(first.training_of(name), seconds) for name in ("backward", "teacher-1", "student")]
    spans += [second.span(second.training_of(name), seconds) for name in ("teacher-1", "student")]

    lengths = [end - start for start, end in spans]
    assert all(earlier[1] < later[0] for earlier, later in pairwise(spans))
    assert sum(lengths) + first.other_seconds == pytest.approx(seconds)
    assert spans[-1][1] < seconds
    assert lengths[3:] == pytest.approx([0.6 * length for length in lengths[1:3]])


def test_a_larger_budget_is_shared_by_both_once_both_have_finished(tmp_path):
    finished = config_of(tmp_path, BOTH | {"time-budget": "1h"})
    finish_under_budget(finished, updates=10)
    longer = config_of(tmp_path, BOTH | {"time-budget": "3h"})
    assert not with_changed_budget(longer)[0].resolved.budget.extensions
    store = RecordStore(finished.run_folder)
    store.write("reverse/models/student/model.npz", store.read("models/student/model.npz"))

    config, _ = with_changed_budget(longer)

    plans = [each.resolved.budget.for_carrying_on("student") for each in (config, reverse_of(config))]
    spans = [plan.span(plan.training_of(name), 10_800) for plan in plans for name in ("teacher-1", "student")]
    times = [3600, *(time for span in spans for time in span), 10_800]
    assert times == sorted(times)
    assert times[-2] > 10_000


def test_a_budget_that_was_shared_out_for_one_direction_is_not_stretched(tmp_path):
    config = config_of(tmp_path, {"time-budget": "1h"})
    write_snapshot(config)
    write_json(config.run_folder / paths.record(paths.JOINT_VOCAB), {})

    with pytest.raises(UserError, match="for one direction"):
        config_of(tmp_path, BOTH | {"time-budget": "1h"})


def test_keep_best_reaches_a_reverse_training(tmp_path, capsys):
    config = config_of(tmp_path)
    write_snapshot(config)
    folder = config.run_folder / "reverse/models/student"
    write_json(folder / paths.CHECKPOINT_NAME, {})

    stop.run(config=config.run_folder, keep_best=True)

    assert (folder / paths.KEEP_BEST_REQUEST_NAME).exists()
    assert "the training of reverse/student" in capsys.readouterr().out
