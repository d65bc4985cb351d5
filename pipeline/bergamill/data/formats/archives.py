"""Read zip and tar archives without unpacking them."""

import logging
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from bergamill.config.datasets import COMPRESSION_SUFFIXES, DOCUMENT_SUFFIXES, LANG
from bergamill.config.languages import closeness, spellings
from bergamill.data.formats.query import Query, remedy
from bergamill.data.formats.source import Source, check_expansion
from bergamill.errors import UserError
from bergamill.text.compression import report_damage

log = logging.getLogger(__name__)
_PAPERWORK = ("readme", "license", "licence", "copying", "citation", "info", "thumbs", "_about")
# The language of a member stands before these.
_SUFFIXES = {
    *COMPRESSION_SUFFIXES, *DOCUMENT_SUFFIXES, "txt", "csv", "tsv", "json", "jsonl", "po", "sgm", "srt", "ftl",
    "properties",
}  # fmt: skip


def is_archive(head: bytes) -> bool:
    """Return whether a file that starts with these bytes is a zip or a tar."""
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06")) or head[257:262] == b"ustar"


@contextmanager
def _open_zip_member(path: Path, member: zipfile.ZipInfo, name: str) -> Iterator[Any]:
    check_expansion(name, member.compress_size, member.file_size)
    with zipfile.ZipFile(path) as archive:
        try:
            stream = archive.open(member)
        except RuntimeError as error:
            raise UserError(f"{name} cannot be unpacked ({error}). Unpack it yourself.") from error
        with stream:
            yield stream


@contextmanager
def _open_tar_member(path: Path, member: tarfile.TarInfo) -> Iterator[Any]:
    with tarfile.open(path) as archive:
        yield archive.extractfile(member)


def _zip_members(path: Path, archive_name: str) -> Iterator[tuple[str, Source]]:
    """Yield the path and the source of each file in a zip."""
    with zipfile.ZipFile(path) as archive:
        for info in archive.infolist():
            if not info.is_dir():
                member = info.filename.removeprefix("./")
                name = f"{archive_name}/{member}"
                yield member, Source(name, partial(_open_zip_member, path, info, name), member_bytes=info.file_size)


def _tar_members(path: Path, archive_name: str) -> Iterator[tuple[str, Source]]:
    """Yield the path and the source of each file in a tar."""
    with tarfile.open(path) as archive:
        for info in archive:
            if info.isfile():
                member = info.name.removeprefix("./")
                opener = partial(_open_tar_member, path, info)
                yield member, Source(f"{archive_name}/{member}", opener, member_bytes=info.size)


@contextmanager
def members(source: Source) -> Iterator[dict[str, Source]]:
    """Yield the files of an archive by their paths, without those that a Mac adds."""
    list_members = _zip_members if source.head().startswith(b"PK") else _tar_members
    with source.seekable() as path:
        with report_damage(source.name):
            found = dict(list_members(path, source.name))
        yield {
            name: member
            for name, member in found.items()
            if "__MACOSX" not in name and not PurePosixPath(name).name.startswith(".")
        }


def _language_label(name: str) -> str:
    """Return `en` for `corpus.en`, `corpus.en.txt` or `en.json`."""
    parts = PurePosixPath(name).name.lower().split(".")
    return next((part for part in reversed(parts) if part not in _SUFFIXES), "")


def _members_in_language(found: dict[str, Source], code: str) -> list[Source]:
    """Return the members whose names fit a language best, and announce it if other varieties are passed over."""
    scores = {name: closeness(_language_label(name), code) for name in found}
    top = max(scores.values(), default=0)
    best = [found[name] for name, score in scores.items() if score == top > 0]
    passed_over = [name for name, score in scores.items() if 0 < score < top]
    if len(best) == 1 and passed_over:
        log.warning("%s is read, and not %s. To choose, %s.", best[0].name, passed_over[0], remedy("member: PATH"))
    return best


def _named_members(found: dict[str, Source], pattern: str, query: Query) -> list[Source]:
    """Return the members that the option `member` names, or none if one is missing."""
    names = []
    for code in query.languages:
        candidates = [pattern.replace(LANG, spelling) for spelling in spellings(code)]
        present = [name for name in candidates if name in found]
        if not present:
            return []
        names.append(present[0])
    return [found[name] for name in dict.fromkeys(names)]


def choose_members(found: dict[str, Source], query: Query, name: str) -> list[Source]:
    """Return a member for each wanted language, or one member for them all."""
    data = {
        path: member
        for path, member in found.items()
        if PurePosixPath(path).name.lower().split(".")[0] not in _PAPERWORK
    }
    if query.reading.member:
        if named := _named_members(found, query.reading.member, query):
            return named
    else:
        sides = [_members_in_language(data, code) for code in query.languages]
        if all(len(side) == 1 for side in sides) and len({side[0].name for side in sides}) == len(sides):
            return [side[0] for side in sides]
        if len(data) == 1:
            return list(data.values())
    raise UserError(
        f"{name} holds {', '.join(list(data)[:8]) or 'no data'}, so what to read for {' and '.join(query.languages)}"
        f" is not clear. To choose, {remedy('member: PATH')}; the path may hold [LANG]."
    )
