"""Bergamill replaces its own files in an export, and loses nobody else's."""

import pytest

from bergamill.config.local_files import remembered_sha256
from bergamill.errors import UserError
from bergamill.runs.export_files import is_whole, place_files
from bergamill.workflow.snakemake_internals import check_version

FIRST = {
    "README.md": "card",
    "metadata.json": "1",
    "registry.json": "1",
    "model.ab.bin.gz": "1",
    "vocab.ab.spm.gz": "1",
}


@pytest.fixture
def export(tmp_path):
    """Return a function that exports files of these contents, and returns all that the folder then has."""

    def place(files):
        (tmp_path / "new").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / "new" / name).write_text(text)
        place_files(tmp_path, "export", {name: tmp_path / "new" / name for name in files})
        return contents(tmp_path / "export")

    place(FIRST)
    return place


def contents(folder):
    return {file.name: file.read_text() for file in folder.rglob("*") if file.is_file()}


def test_a_new_card_replaces_ours_and_nothing_else(export, tmp_path):
    (tmp_path / "export/LICENSE").write_text("mine")

    assert export(FIRST | {"README.md": "new"}) == FIRST | {"README.md": "new", "LICENSE": "mine"}
    assert not (tmp_path / "replaced").exists()


def test_an_edited_card_stays_until_the_user_takes_the_new_one(export, tmp_path):
    (tmp_path / "export/README.md").write_text("mine")

    assert export(FIRST | {"README.md": "new"}) == FIRST | {"README.md": "mine", "README.new.md": "new"}
    assert export(FIRST | {"README.md": "newer"}) == FIRST | {"README.md": "mine", "README.new.md": "newer"}

    (tmp_path / "export/README.new.md").replace(tmp_path / "export/README.md")
    assert is_whole(tmp_path, "export")
    assert export(FIRST | {"README.md": "newest"}) == FIRST | {"README.md": "newest"}


def test_another_model_sends_the_whole_old_one_to_replaced(export, tmp_path):
    second = {name.replace("vocab", "srcvocab"): "2" for name in FIRST}

    assert export(second) == second
    assert contents(tmp_path / "replaced") == FIRST


def test_an_edited_file_of_ours_goes_to_replaced(export, tmp_path):
    (tmp_path / "export/metadata.json").write_text("mine")

    assert export(FIRST) == FIRST
    assert contents(tmp_path / "replaced") == {"metadata.json": "mine"}


def test_an_export_that_lacks_a_file_is_made_again(export, tmp_path):
    (tmp_path / "export/model.ab.bin.gz").unlink()

    assert not is_whole(tmp_path, "export")


def test_a_given_export_is_the_same_model_whatever_its_card_says(export, tmp_path):
    before = remembered_sha256(tmp_path / "export")
    for name in ("README.md", "LICENSE", "notes.txt"):
        (tmp_path / "export" / name).write_text("mine")
    assert remembered_sha256(tmp_path / "export") == before

    (tmp_path / "export/model.ab.bin.gz").write_text("other")
    assert remembered_sha256(tmp_path / "export") != before


@pytest.mark.parametrize("version", ["9.28.0", "9.270.1", "10.0.0"])
def test_a_snakemake_that_might_skip_the_guard_is_refused(version):
    with pytest.raises(UserError, match=r"pip install 'snakemake==9.27.\*'"):
        check_version(version)
