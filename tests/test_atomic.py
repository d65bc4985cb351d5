"""A file that is replaced keeps its permissions and the links to it."""

import stat

from bergamill.text.atomic import atomic_file, atomic_path, write_text


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_private_file_is_private_during_and_after_its_replacement(tmp_path):
    path = tmp_path / "private"
    path.touch(0o600)

    with atomic_file(path) as file:
        assert [mode(each) for each in tmp_path.iterdir()] == [0o600, 0o600]
        file.write(b"new")
    with atomic_path(path) as partial:
        partial.write_text("newer")

    assert (path.read_text(), mode(path)) == ("newer", 0o600)


def test_a_symbolic_link_is_written_through(tmp_path):
    link = tmp_path / "link"
    link.symlink_to("file")

    for text in ("first", "second"):
        write_text(link, text)

        assert link.is_symlink()
        assert (tmp_path / "file").read_text() == text


def test_a_file_that_is_linked_into_place_keeps_its_own_mode(tmp_path):
    (tmp_path / "base").touch(0o400)
    (tmp_path / "variant").touch(0o600)

    with atomic_path(tmp_path / "variant") as partial:
        partial.hardlink_to(tmp_path / "base")

    assert mode(tmp_path / "base") == 0o400
