"""Word lists as training data."""

from pathlib import Path
from typing import get_type_hints

import pytest

import toy
from bergamill.config.loading import load_config
from bergamill.config.settings import CutSettings, MergeSettings
from bergamill.data import distillation, merging
from bergamill.data.dictionaries import entry_pairs
from bergamill.errors import UserError
from bergamill.text.streams import read_rows
from bergamill.workflow.branches import Branches
from bergamill.workflow.job_runner import _convert
from harness import imported
from test_cleaning_step import clean

AS_DICTIONARY = {"file_words.tsv": {"kind": "dictionary"}}


@pytest.mark.parametrize(
    ("entry", "pairs"),
    [
        (("house", "talo; koti"), [("house", "talo"), ("house", "koti")]),
        (("big, large", "iso"), [("big", "iso"), ("large", "iso")]),
        (("bank (of a river)", "1. Ufer {n} 2. Böschung [geogr.]"), [("bank", "Ufer"), ("bank", "Böschung")]),
        (("house", "房子；家"), [("house", "房子"), ("house", "家")]),
        (("cheese", "K&auml;se; Quark&nbsp;"), [("cheese", "Käse"), ("cheese", "Quark")]),
        (("Lehrer, -in", "mbo'ehára s."), [("Lehrer", "mbo'ehára")]),
        (("maestro/a", "teacher n."), [("maestro", "teacher")]),
        (("plural", "-kuéra"), None),
        (("and/or", "und/oder"), None),
        (("Yes, please.", "Ja, bitte."), None),
        (("May Day", "der 1. Mai"), None),
        (("a thousand", "1,000"), None),
    ],
)
def test_an_entry_gives_a_pair_for_each_translation(entry, pairs):
    assert entry_pairs(entry) == (pairs or [entry])


@pytest.mark.parametrize(("name", "delimiter"), [("words.tsv", "\t"), ("words.csv", ",")])
def test_only_a_dictionary_is_split(tmp_path, name, delimiter):
    (tmp_path / name).write_text(f"house{delimiter}talo; koti\ndog{delimiter}koira\n")

    assert imported(f"file_{name}", tmp_path, ("en", "fi"))[0] == ("house", "talo; koti")
    assert imported(f"file_{name}", tmp_path, ("en", "fi"), kind="dictionary") == [
        ("house", "talo"),
        ("house", "koti"),
        ("dog", "koira"),
    ]


def test_cleaning_keeps_an_entry_whose_sides_differ_in_length(tmp_path):
    entries = [("to", "in der Richtung auf etwas zu")]

    assert clean(tmp_path, entries)[0] == []
    assert clean(tmp_path, entries, is_dictionary=True)[0] == entries


def test_words_that_share_a_translation_all_stay_and_too_many_get_a_warning(tmp_path, caplog):
    entries = [("big", "iso"), ("large", "iso"), ("big", "iso"), ("big", "suuri"), ("cat", "kissa")]
    (tmp_path / "reserved").write_text("cat\n")

    merging.merge_parallel(
        settings=MergeSettings(seed=1),
        parts=[toy.write_tsv(tmp_path / "sentences", [("It is big.", "Se on iso.", "0.9")])],
        dictionaries=[toy.write_tsv(tmp_path / "words", entries)],
        **{name: tmp_path / name for name in ("reserved", "merged", "stats")},
    )

    assert list(read_rows(tmp_path / "merged"))[1:] == [["big", "iso"], ["large", "iso"], ["big", "suuri"]]
    assert "weight: 0.2" in caplog.text


def test_the_student_gets_a_dictionarys_own_translations_unscored(tmp_path):
    sentences = [("It is big.", "Se on iso."), ("It is small.", "Kala ui.")]
    entries = [("house", "talo"), ("house", "koti")]

    distillation.cut(
        settings=CutSettings(cefilter_drop=0.5),
        shards=[toy.write_tsv(tmp_path / "distilled", [("house", "hiiri"), *sentences])],
        scores=[toy.write_tsv(tmp_path / "scores", [("-9",), ("-1",), ("-5",)])],
        # The merge has left out the last entry, as it does one that is a test sentence.
        dictionaries=[toy.write_tsv(tmp_path / "words", [*entries, ("cat", "kissa")])],
        parallel=[toy.write_tsv(tmp_path / "parallel", [*sentences, *entries])],
        corpus=tmp_path / "student",
        stats=tmp_path / "stats",
    )

    assert list(map(tuple, read_rows(tmp_path / "student"))) == [sentences[0], *entries]


def configured(tmp_path, datasets, experiment=None):
    toy.write_tsv(tmp_path / "words.tsv", toy.WORDS.items())
    return load_config([toy.write_config(tmp_path, experiment, datasets, dataset_options=AS_DICTIONARY)])


def test_a_dictionary_is_neither_scored_nor_held_out(tmp_path):
    config = configured(tmp_path, {"train": ["file_train.tsv", "file_words.tsv"], "devtest": [], "test": []})
    files = Branches(config)
    sentences, words = files.kept("train")

    assert [dataset.key for dataset in files.layout.scored_datasets("train")] == ["file_train.tsv"]
    assert (files.parallel_parts(), files.dictionaries()) == ([sentences], [words])


def test_a_job_gets_a_single_dictionary_as_a_list():
    for function in (merging.merge_parallel, distillation.cut):
        assert _convert(["words"], get_type_hints(function)["dictionaries"]) == [Path("words")]


@pytest.mark.parametrize(
    ("datasets", "experiment", "message"),
    [
        ({"test": ["file_words.tsv"]}, {}, "can only be in train"),
        ({"train": ["file_words.tsv"], "test": []}, {}, "nothing can be held out"),
        ({"train": ["file_words.tsv"]}, {"bicleaner": {"dataset-thresholds": {"file_words.tsv": 0.3}}}, "not scored"),
    ],
)
def test_a_dictionary_in_the_wrong_place_is_refused(tmp_path, datasets, experiment, message):
    with pytest.raises(UserError, match=message):
        configured(tmp_path, datasets, experiment)
