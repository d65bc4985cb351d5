"""Datasets of other language pairs."""

import pytest

import toy
from bergamill import migration
from bergamill.config.layout import Layout
from bergamill.config.loading import load_config
from bergamill.config.schema import Config
from bergamill.config.settings import Languages, MergeSettings
from bergamill.data.merging import merge_related
from bergamill.errors import UserError
from bergamill.steps.common.training import train_settings
from bergamill.text.atomic import read_json
from bergamill.text.streams import read_rows, write_lines

OTHER = {"file_other.tsv": {"languages": ["QAA", "qac"]}}


def config_with(folder, options, role="train", own=("file_train.tsv",), **sections):
    path = toy.write_config(folder, datasets={role: [*own, *options]}, dataset_options=options, **sections)
    for key in options:
        toy.write_tsv(folder / key.removeprefix("file_"), toy.TRAIN[:5])
    return load_config([path])


@pytest.mark.parametrize(("distil", "child"), [(True, "teacher-1"), (False, "student")])
def test_another_pair_trains_a_parent_in_the_shape_of_the_first_learner(tmp_path, distil, child):
    config = config_with(tmp_path, OTHER, experiment={"distil": distil})
    layout = Layout(config)
    parent = train_settings(config, "parent")

    assert (config.datasets.train, config.datasets.related) == (("file_train.tsv",), ("file_other.tsv",))
    assert [model for model in layout.models if "related" in train_settings(config, model).corpora] == ["parent"]
    assert list(filter(layout.starts_from_parent, layout.models)) == [child]
    assert parent.options.shape() == train_settings(config, child).options.shape()
    assert parent.pair == Languages(src="qaa", trg="qac")


def test_a_longer_teacher_leaves_its_parent_as_it_is(tmp_path):
    before = config_with(tmp_path, OTHER)
    longer = config_with(tmp_path, OTHER, marian_args={"training-teacher": {"after-batches": 99_000}})
    own_length = config_with(tmp_path, OTHER, marian_args={"training-parent": {"after-batches": 77}})

    assert train_settings(longer, "parent") == train_settings(before, "parent")
    assert train_settings(own_length, "parent").options.after_batches == 77


def test_the_runs_own_languages_change_nothing(tmp_path):
    config = config_with(tmp_path, {"file_other.tsv": {"languages": ["qaa", "qab"]}})

    assert len(config.datasets.train) == 2
    assert not Layout(config).trains_parent


@pytest.mark.parametrize(
    ("options", "where", "message"),
    [
        ({"languages": "qac"}, {}, "source and target language, such as"),
        ({"languages": ["qac", "qac"]}, {}, "source and target language, such as"),
        ({"languages": ["qaa", "Guarani"]}, {}, "not a language code"),
        ({"languages": ["qaa", "qac"], "weight": 2}, {}, "has no weight"),
        ({"languages": ["qaa", "qac"]}, {"role": "test", "own": []}, "cannot be in test"),
        (OTHER["file_other.tsv"], {"marian_args": {"training-parent": {"enc-depth": 9}}}, "has the shape of the model"),
        ({"languages": ["qaa", "qac"]}, {"own": []}, "datasets.train is empty"),
    ],
)
def test_mistakes_are_named(tmp_path, options, where, message):
    with pytest.raises(UserError, match=message):
        config_with(tmp_path, {"file_other.tsv": options}, **where)


def test_a_given_parent_and_other_pairs_exclude_each_other(tmp_path):
    with pytest.raises(UserError, match="would train a parent, but continuation.models.parent gives one"):
        config_with(tmp_path, OTHER, continuation={"models": {"parent": {"url": "https://example.org/model.zip"}}})


def test_the_keys_of_mixing_name_their_successors(tmp_path):
    with pytest.raises(UserError, match="related-epochs is gone.*marian-args.training-parent"):
        config_with(tmp_path, OTHER, experiment={"related-epochs": 2})


def test_a_run_that_mixed_other_pairs_in_opens_and_trains_no_parent(tmp_path):
    snapshot = config_with(tmp_path, OTHER).model_dump(mode="json")
    del snapshot["experiment"]["parent-max-sentences"], snapshot["marian-args"]["training-parent"]
    snapshot["experiment"] |= {"related-epochs": 4, "related-max-sentences": 900}

    layout = Layout(Config.model_validate(migration.upgrade_snapshot(snapshot)))

    assert "parent" not in layout.models
    assert layout.unused() == ["the datasets of other language pairs, as experiment.parent-max-sentences is 0"]
    assert migration.upgrade_preset({})["defaults"]["experiment"]["parent-max-sentences"] == 0


def test_a_training_that_began_with_other_pairs_starts_its_curriculum_again_once():
    upgraded = migration.upgrade_checkpoint({"stream": {"stage": "transfer"}, "history": {"stages": [(0, "transfer")]}})

    assert upgraded["stream"] is None
    assert migration.upgrade_checkpoint(upgraded | {"stream": {"taken": 3}})["stream"] == {"taken": 3}


def test_the_parent_sees_no_test_sentence_and_none_of_its_own_dev_set(tmp_path):
    pairs = [(f"frase {number}", f"ñe'ẽ {number}") for number in range(40)]
    part = toy.write_tsv(tmp_path / "part.tsv", [*pairs, ("Gracias", "Aguyje"), pairs[0]])
    write_lines(tmp_path / "reserved", ["gracias"])
    files = {name: tmp_path / name for name in ("reserved", "merged", "dev", "stats")}

    merge_related(settings=MergeSettings(seed=1), parts=[part], **files)

    train, dev = ([tuple(row) for row in read_rows(files[name])] for name in ("merged", "dev"))
    assert (len(dev), sorted(train + dev)) == (4, sorted(pairs))
    assert (read_json(files["stats"])["input"], read_json(files["stats"])["kept"]) == (42, 36)
