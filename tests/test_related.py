"""Datasets of other language pairs."""

import random
from collections import Counter

import pytest

import toy
from bergamill.align.corpus import with_links
from bergamill.config.layout import Layout
from bergamill.config.loading import load_config
from bergamill.config.related import related_tags
from bergamill.config.schema import Augmentation
from bergamill.errors import UserError
from bergamill.nmt.train.augmentation import augmented_pairs
from bergamill.steps.common.training import train_settings
from bergamill.steps.merge import MERGE_RELATED, RelatedSettings
from bergamill.text.streams import read_rows, write_lines


def config_with(folder, options, role="train", own=("file_train.tsv",)):
    path = toy.write_config(folder, datasets={role: [*own, *options]}, dataset_options=options)
    for key in options:
        toy.write_tsv(folder / key.removeprefix("file_"), toy.TRAIN[:5])
    return load_config([path])


def test_only_the_teacher_trains_on_another_pair_and_does_so_first(tmp_path):
    config = config_with(tmp_path, {"file_other.tsv": {"languages": ["QAA", "qac"]}})

    assert (config.datasets.train, config.datasets.related) == (("file_train.tsv",), ("file_other.tsv",))
    assert ["related" in stage.mix for stage in train_settings(config, "teacher-1").stages] == [True, False, False]
    assert train_settings(config, "backward").corpora == ["parallel"]
    assert "related" not in train_settings(config, "student").corpora


def test_the_runs_own_languages_change_nothing(tmp_path):
    config = config_with(tmp_path, {"file_other.tsv": {"languages": ["qaa", "qab"]}})

    assert len(config.datasets.train) == 2
    assert not Layout(config).has_related


def test_a_tag_stands_for_a_target_language(tmp_path):
    pairs = [["qaa", "qad"], ["qac", "qab"], ["qab", "qaa"], ["qac", "qad"]]
    config = config_with(tmp_path, {f"file_{n}.tsv": {"languages": pair} for n, pair in enumerate(pairs)})

    assert related_tags(config) == ("__misc1__", "", "__misc0__", "__misc1__")


@pytest.mark.parametrize(
    ("options", "where", "message"),
    [
        ({"languages": "qac"}, {}, "source and target language, such as"),
        ({"languages": ["qac", "qac"]}, {}, "source and target language, such as"),
        ({"languages": ["qaa", "Guarani"]}, {}, "not a language code"),
        ({"languages": ["qaa", "qac"], "weight": 2}, {}, "has no weight"),
        ({"languages": ["qaa", "qac"]}, {"role": "test", "own": []}, "cannot be in test"),
        ({"languages": ["qaa", "qac"]}, {"own": []}, "datasets.train is empty"),
    ],
)
def test_mistakes_are_named(tmp_path, options, where, message):
    with pytest.raises(UserError, match=message):
        config_with(tmp_path, {"file_other.tsv": options}, **where)


def test_a_test_sentence_is_left_out_in_any_pair_and_the_rest_is_tagged(tmp_path):
    part = toy.write_tsv(tmp_path / "part.tsv", [("Hola", "Maitei"), ("Gracias", "Aguyje"), ("Hola", "Maitei")])
    write_lines(tmp_path / "reserved", ["gracias"])
    write_lines(tmp_path / "links", ["0-0"])
    files = {name: tmp_path / name for name in ("reserved", "merged", "stats")}

    MERGE_RELATED.function(settings=RelatedSettings(seed=1, tags=("__misc0__",)), parts=[part], **files)

    assert len(list(read_rows(files["merged"]))) == 1
    assert list(with_links([files["merged"]], [tmp_path / "links"])) == [("Hola", "Maitei", "__misc0__ 0-0")]


def test_a_tag_comes_through_augmentation_and_languages_are_never_joined(tmp_path):
    settings = train_settings(load_config([toy.write_config(tmp_path)]), "student")
    changes = {"augmentation": Augmentation(upper_case=1, joining=1)}
    lines = ["hola\tmaitei\t__misc0__ 0-0", "sol\tsun\t0-0", "luna\tjasy\t__misc0__ 0-0"]

    tagged, own = augmented_pairs(lines, settings.model_copy(update=changes), random.Random(0), Counter())

    assert (tagged.src.text, tagged.trg.text, own.src.text) == ("__misc0__ HOLA LUNA", "MAITEI JASY", "SOL")
    assert [(tagged.src.word(src), tagged.trg.word(trg)) for src, trg in tagged.links] == [
        ("HOLA", "MAITEI"),
        ("LUNA", "JASY"),
    ]
