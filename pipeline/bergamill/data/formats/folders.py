"""Choose each language's documents in a folder, or in an archive of one."""

import re
from pathlib import Path, PurePosixPath

from bergamill.config.datasets import (
    DOCUMENT_SUFFIXES,
    PROSE_SUFFIXES,
    SCRIPTURE_SUFFIXES,
    content_suffix,
    documents_in,
)
from bergamill.config.languages import closeness
from bergamill.data.formats.query import Query
from bergamill.data.formats.source import Source
from bergamill.errors import UserError

_ASSETS = {"png", "jpg", "jpeg", "gif", "svg", "webp", "ico", "css", "js", "ttf", "otf", "woff", "woff2"}
# The language in ch01.en.html, or in ch01_pt-BR.html.
_LABEL = re.compile(r"(?:^|[._-])([a-z]{2,3}(?:[_-](?:[a-z]{2}|[a-z]{4}))?)$", re.IGNORECASE)


def folder_members(folder: Path, name: str) -> dict[str, Source]:
    """Return a folder's documents by their paths inside it."""
    paths = {file.relative_to(folder).as_posix(): file for file in documents_in(folder)}
    return {path: Source.of(file, f"{name.rstrip('/')}/{path}") for path, file in paths.items()}


def is_archive_of_documents(members: dict[str, Source]) -> bool:
    suffixes = [member.suffix for member in members.values() if member.suffix not in _ASSETS]
    return sum(suffix in DOCUMENT_SUFFIXES for suffix in suffixes) > max(1, len(suffixes) / 2)


def _stem(path: str) -> str:
    name = PurePosixPath(path).name
    return name[: name.lower().rindex(f".{content_suffix(name)}")]


def _is_labelled(path: str, code: str) -> bool:
    """Return whether a file's name ends in the language, or one of its folders is called by it."""
    stem = _stem(path)
    labels = [*PurePosixPath(path).parent.parts, re.split(r"[._-]", stem)[-1], *_LABEL.findall(stem)]
    return any(closeness(label, code) for label in labels)


def _of_one_language(paths: list[str], query: Query) -> list[str]:
    """Return all files but those in the run's other language, and ch01.fr.html if there is a ch01.en.html."""
    (code,) = query.languages
    own = {path for path in paths if _is_labelled(path, code)}
    own_stems = {_LABEL.sub("", _stem(path)) for path in own} - {""}

    def is_foreign(path: str) -> bool:
        has_twin = not own_stems.isdisjoint((_stem(path), _LABEL.sub("", _stem(path))))
        return has_twin or any(_is_labelled(path, other) for other in query.run_languages)

    return [path for path in paths if path in own or not is_foreign(path)]


def documents_by_language(members: dict[str, Source], query: Query, name: str) -> list[dict[str, Source]]:
    """Return the documents of each wanted language. Beside scripture, other files are only its paperwork."""
    paths = [path for path, member in members.items() if member.suffix in PROSE_SUFFIXES]
    paths = [path for path in paths if members[path].suffix in SCRIPTURE_SUFFIXES] or paths
    if not paths:
        raise UserError(
            f"{name} is a folder with no documents: HTML, EPUB, PDF, DOCX, ODT, Markdown, text, USFM or USX. Name a"
            " file of any other format by itself."
        )
    if len(query.languages) == 1:
        sides = [_of_one_language(paths, query)]
    else:
        sides = [[path for path in paths if _is_labelled(path, code)] for code in query.languages]
    for code, side in zip(query.languages, sides, strict=True):
        if not side:
            raise UserError(
                f"{name} has no document with a name such as chapter.{code}.html. Give a folder for each language,"
                " with [LANG] for the code in their name."
            )
    return [{path: members[path] for path in side} for side in sides]
