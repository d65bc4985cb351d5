"""The clean step around its rules: escapes, and datasets that are partly in a wrong language."""

import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import toy
from bergamill.config.data_options import Limits
from bergamill.config.settings import CleanSettings
from bergamill.data.cleaning import step
from bergamill.data.cleaning.escapes import unescape
from bergamill.data.held_out import Reserved, wordings
from bergamill.text.streams import read_rows


def clean(tmp_path, rows, languages=("en", "de"), **more):
    limits = (Limits(),) * len(languages)
    settings = CleanSettings(key="file_a.tsv", languages=languages, limits=limits, **more)
    files = {name: tmp_path / name for name in ("cleaned", "stats")}
    step.run(settings=settings, text=toy.write_tsv(tmp_path / "text", rows), **files)
    return list(map(tuple, read_rows(files["cleaned"]))), json.loads(files["stats"].read_text())["dropped"]


@pytest.mark.parametrize(
    ("escaped", "mended"),
    [
        ("Caf&eacute; &#8364;5 &#x1F600; it&#146;s", "Café €5 😀 it’s"),
        ("Tom &amp;amp;amp; Ann &amp;#38;auml;", "Tom & Ann ä"),
        ("Tom & amp ; Ann said &quot Hi &quot", 'Tom & Ann said " Hi "'),
        ("one&#9;line&NewLine;only", "one line only"),
        ("a.org?x=1&copy=2&amp=3 AT&T &brandShortName; Defau&lt &#xD800;", None),
    ],
)
def test_escapes_are_mended_and_other_ampersands_stay(escaped, mended):
    assert unescape(escaped) == (mended or escaped)


@given(st.text("xyä<>&\"'", max_size=12), st.integers(1, 30))
def test_escapes_of_any_depth_come_off(text, depth):
    escaped = text
    for _ in range(depth):
        escaped = html.escape(escaped)

    assert unescape(escaped) == text


def test_all_escapes_are_mended(tmp_path):
    rows = [("The big house is nice.", "Das gro&amp;szlig;e Haus ist sehr nett.")]

    assert clean(tmp_path, rows)[0] == [("The big house is nice.", "Das große Haus ist sehr nett.")]
    assert Reserved(wordings(rows, ("en", "de"))).holds_any(["Das große Haus ist sehr nett."])


def numbered(src, trg, count):
    return [(src.format(number), trg.format(number)) for number in range(count)]


def test_a_dataset_is_not_judged_by_its_head(tmp_path):
    source = "We are going to market {} this morning."
    french = numbered(source, "Nous allons au marché {} ce matin avec les enfants.", 17_000)
    german = numbered(source, "Wir gehen heute Morgen zum Markt {}.", 30_000)

    kept, dropped = clean(tmp_path, french + german, is_only_dataset=True)

    assert kept == german
    assert sum(dropped.values()) == len(french)


def test_short_lines_go_with_the_foreign_stretch_that_they_are_in(tmp_path):
    short = ("The table", "La table")
    french = numbered("We are going to market {} this morning.", "Nous allons au marché {} ce matin avec nous.", 400)
    french[101] = short
    german = numbered("We are going to market {} this morning.", "Wir gehen heute Morgen zum Markt {}.", 1000)

    assert short in clean(tmp_path, [*german, short])[0]
    assert clean(tmp_path, german + french)[0] == german


def test_a_dataset_that_cleaning_nearly_empties_is_reported_with_the_cause(tmp_path, caplog):
    clean(tmp_path, [("Haus",), *[("Wort " * 160 + "Ende",)] * 9], ("de",))

    assert "Cleaning file_a.tsv: only 1 of 10 lines are kept, and 9 have too few or too many words" in caplog.text


def test_the_user_is_told_of_running_numbers(tmp_path, caplog):
    kept, _ = clean(tmp_path, numbered("The rain came late.", "{}- Der Regen kam spät.", 5))

    assert kept == [("The rain came late.", "Der Regen kam spät.")] * 5
    assert "its de lines start with running numbers" in caplog.text


def test_a_corpus_that_mixes_its_languages_is_kept_and_reported(tmp_path, caplog):
    rows = numbered("The old teacher has {} new books.", "Bolu dafi teacher gemo {} wexa hikuwe.", 60)

    assert clean(tmp_path, rows, ("en", "qaa"))[0] == rows
    assert "28% of the qaa text repeats words of the en" in caplog.text
