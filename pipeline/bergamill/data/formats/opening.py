"""Open a dataset's files, or the members of its archive, and tell their formats."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from bergamill.data.formats import archives, docx, folders, opendocument, xlsx
from bergamill.data.formats.detection import find_format
from bergamill.data.formats.query import Query
from bergamill.data.formats.source import Source
from bergamill.errors import UserError

DOCUMENT_FORMATS = ("html", "epub", "pdf", "docx", "odt", "markdown", "wrapped", "usfm", "usx", "folder")


@dataclass(frozen=True)
class File:
    """A file to read, with its format."""

    name: str
    format: str
    # The file itself, or the member of a document's archive that holds its text.
    source: Source
    # The parts of a workbook or a book, or the documents of a folder.
    members: dict[str, Source] = field(default_factory=dict)


def _as_office_file(name: str, members: dict[str, Source]) -> File | None:
    """Return the workbook or document that an archive is, if it is one."""
    if xlsx.WORKBOOK in members:
        return File(name, "xlsx", members[xlsx.WORKBOOK], members)
    for path, member in members.items():
        if docx.DOCUMENT.fullmatch(path):
            return File(name, "docx", member)
    media_type = members["mimetype"].head() if "mimetype" in members else b""
    if b"epub" in media_type or "META-INF/container.xml" in members:
        return File(name, "epub", next(iter(members.values())), members)
    for kind, file_format in ((b"opendocument.spreadsheet", "ods"), (b"opendocument.text", "odt")):
        if kind in media_type and opendocument.CONTENT in members:
            if "META-INF/manifest.xml" in members and b"encryption-data" in members["META-INF/manifest.xml"].head():
                raise UserError(f"{name} has a password. Save it without one.")
            return File(name, file_format, members[opendocument.CONTENT])
    if "[Content_Types].xml" in members or media_type:
        raise UserError(f"{name} is a spreadsheet or a document of a kind that is not read. Save it as .xlsx or .docx.")
    return None


def _as_folders(source: Source, members: dict[str, Source], query: Query) -> list[File]:
    sides = folders.documents_by_language(members, query, source.name)
    return [File(source.name, "folder", source, side) for side in sides]


def open_files(source: Source, query: Query, stack: ExitStack, in_archive: bool = False) -> list[File]:
    """Return the file with its format or, for an archive, the members to read. They stay open with the stack."""
    if source.path and source.path.is_dir():
        return _as_folders(source, folders.folder_members(source.path, source.name), query)
    if not archives.is_archive(source.head()):
        # The other side of a pair may need a format that a PDF cannot have.
        is_given = query.reading.format and not source.head().startswith(b"%PDF-")
        return [File(source.name, str(query.reading.format) if is_given else find_format(source), source)]
    members = stack.enter_context(archives.members(source))
    if office_file := _as_office_file(source.name, members):
        return [office_file]
    if in_archive:
        raise UserError(f"{source.name} is an archive inside an archive. Unpack the outer one.")
    try:
        chosen = archives.choose_members(members, query, source.name)
    except UserError:
        if query.reading.member or not folders.is_archive_of_documents(members):
            raise
        return _as_folders(source, members, query)
    return [file for member in chosen for file in open_files(member, query, stack, in_archive=True)]


def side_query(query: Query, side: int) -> Query:
    """Return the query for one file of a [LANG] pair. A single name under `columns` serves both."""
    columns = query.reading.columns
    own_columns = columns[side : side + 1] if len(columns) == 2 else columns
    return replace(query.with_options(columns=own_columns), languages=(query.languages[side],), side_of=query.languages)


def open_dataset(sources: Sequence[Source], query: Query, stack: ExitStack) -> list[File]:
    """Return a file for each language, or one for them all."""
    if len(sources) == 1:
        return open_files(sources[0], query, stack)
    return [open_files(source, side_query(query, side), stack)[0] for side, source in enumerate(sources)]
