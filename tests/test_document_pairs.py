"""A pair of documents becomes sentence pairs, and a slipped corpus is realigned, on the way into a run."""

import json

import pytest

import toy
from bergamill import paths
from bergamill.cli.own_files import dataset_keys
from bergamill.config.loading import load_config
from bergamill.data import importing
from bergamill.data.inspection import describe_inspection, inspect_dataset
from bergamill.errors import UserError
from bergamill.report.page import render
from bergamill.report.run_data import Run
from bergamill.steps.common.datasets import import_settings
from bergamill.steps.common.keys import DatasetKey
from bergamill.text.tally import Tally
from harness import imported
from office_files import word_document
from pdf_files import drawn, typeset

LANGUAGES = (toy.SRC, toy.TRG)
PAIRS = [(f"{src.capitalize()}.", f"{trg.capitalize()}.") for src, trg in toy.TRAIN[:300]]
SOURCES, TARGETS = map(list, zip(*PAIRS, strict=True))


def html(sentences):
    return "".join(f"<p>{sentence}</p>" for sentence in sentences)


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def assert_right_and_most_of(rows, pairs):
    assert set(rows) <= set(pairs)
    assert len(rows) > 0.9 * len(pairs)


def settings_of(config, role="train"):
    return import_settings(config, DatasetKey(role=role, dataset=config.datasets.of(role)[0].file_name))


def import_into_run(config):
    name = config.datasets.of("train")[0].file_name
    stats = config.run_folder / paths.dataset_stats("download", "train", name)
    text = config.run_folder / paths.imported("train", name)
    importing.run(settings=settings_of(config), places=config.places, text=text, stats=stats)
    return json.loads(stats.read_text())


def test_an_extra_heading_and_a_missing_paragraph_shift_no_pair(read):
    sides = {toy.SRC: word_document(["Preface", *SOURCES[:-1]]), toy.TRG: word_document(TARGETS)}

    assert_right_and_most_of(read(sides, "book.[LANG].docx", languages=LANGUAGES), PAIRS)


def test_the_sides_may_be_a_pdf_and_a_folder_of_pages(tmp_path):
    paragraphs = [" ".join(SOURCES[start : start + 5]) for start in range(0, 300, 5)]
    pages = {"book.qab/a.html": html(TARGETS[150:]), "book.qab/b.md": "\n\n".join(TARGETS[:150])}
    save(tmp_path, {"book.qaa.pdf": typeset(paragraphs), **pages})

    assert dataset_keys([tmp_path / "book.qaa.pdf", tmp_path / "book.qab"], LANGUAGES, tmp_path) == ["file_book.[LANG]"]
    assert_right_and_most_of(imported("file_book.[LANG]", tmp_path, LANGUAGES), PAIRS)


def test_a_name_that_fits_two_documents_is_refused(tmp_path):
    save(tmp_path, {"book.qaa.md": "a", "book.qaa.html": "a", "book.qab.html": "a"})

    with pytest.raises(UserError, match="could be .*book.qaa.html or .*book.qaa.md"):
        load_config([toy.write_config(tmp_path, datasets={"train": ["file_book.[LANG]"]})])


def test_a_folder_gives_only_the_documents_of_the_wanted_language(tmp_path, caplog):
    names = ["ch10.en.html", "ch2.en.html", "ch2.de.html", "ch2.html", "fr/ch2.fr.html", "notes.html", "x_files/a.html"]
    save(tmp_path / "site", {name: f"<p>In {name}" for name in names} | {"scan.pdf": drawn(None), "a.css": "p {}"})

    assert imported("file_site", tmp_path, ("en",)) == [("In ch2.en.html",), ("In ch10.en.html",), ("In notes.html",)]
    assert "site/scan.pdf has no text layer" in caplog.text
    with pytest.raises(UserError, match="site has no document with a name such as chapter.fi.html"):
        imported("file_site", tmp_path, ("en", "fi"))


def test_unequal_line_counts_are_offered_alignment(read):
    sides = {toy.SRC: "\n".join(SOURCES), toy.TRG: "\n".join(TARGETS[:100] + TARGETS[101:])}

    with pytest.raises(UserError, match="has 300 lines and .* has 299.*`join: align`"):
        read(sides, "corpus.[LANG]", languages=LANGUAGES)
    assert_right_and_most_of(read(sides, "corpus.[LANG]", languages=LANGUAGES, join="align"), PAIRS)


@pytest.fixture
def site_config(tmp_path):
    save(tmp_path / "site", {
        "one.qaa.html": html(SOURCES[:6]), "one.qab.html": html(TARGETS[:6]),
        "<b>.qaa.html": html(["Only here, with no translation at all."]),
    })  # fmt: skip
    return toy.write_config(tmp_path, datasets={"train": ["file_site", "file_train.tsv"]})


def test_documents_learn_from_the_other_corpora_and_are_shown_in_the_report(site_config):
    config = load_config([site_config])

    stats = import_into_run(config)
    page = render(Run(config))

    assert [other.key for other in settings_of(config).known] == ["file_train.tsv"]
    assert stats["kept"] == 6
    assert "one.qaa.html</bdi></b> (100.0%) and <b><bdi>one.qab.html</bdi></b> (100.0%): 6 pairs" in page
    assert sum(f"<bdi>{src}</bdi> → <bdi>{trg}</bdi>" in page for src, trg in PAIRS[:6]) == 3
    assert "No translation was found of <bdi>&lt;b&gt;.qaa.html (qaa)" in page


def test_plan_counts_documents_and_sees_an_edit_in_their_folder(site_config):
    config = load_config([site_config])
    description = describe_inspection("train", inspect_dataset(settings_of(config), config.places))
    save(site_config.parent / "site", {"two.qab.html": html(TARGETS[6:9])})

    assert "read as a folder of html; up to 6 pairs" in description
    assert "qaa, 2 documents" in description
    assert settings_of(load_config([site_config])).content != settings_of(config).content


def test_a_slip_in_training_text_is_mended_and_placed_and_a_test_set_is_left_alone(tmp_path, caplog):
    path = toy.write_config(tmp_path)
    targets = [*TARGETS[:100], *TARGETS[101:200], "Zay wex.", *TARGETS[200:]]
    toy.write_tsv(tmp_path / "train.tsv", zip(SOURCES, targets, strict=True))
    config = load_config([path])

    stats = import_into_run(config)
    (slip,) = stats["findings"]["slips"]

    assert_right_and_most_of(
        list(map(tuple, importing.import_rows(settings_of(config), config.places, Tally()))), PAIRS
    )
    assert abs(slip["first_line"] - 101) < 10 and abs(slip["last_line"] - 200) < 10
    assert f"file_train.tsv has slipped. In lines {slip['first_line']} to" in caplog.text
    assert f"In lines {slip['first_line']} to {slip['last_line']}" in render(Run(config))
    assert not settings_of(config, "test").mends_drift
