"""Open a dataset's files, or the members of its archive, and tell their formats."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from bergamill.data.formats import archives, docx, opendocument, xlsx
from bergamill.data.formats.detection import find_format
from bergamill.data.formats.query import Query
from bergamill.data.formats.source import Source
from bergamill.errors import UserError


@dataclass(frozen=True)
class File:
    """A file to read, with its format."""

    name: str
    format: str
    # The file itself, or the member of a document's archive that holds its text.
    source: Source
    # The parts of a workbook.
    members: dict[str, Source] = field(default_factory=dict)


def _as_office_file(name: str, members: dict[str, Source]) -> File | None:
    """Return the workbook or document that an archive is, if it is one."""
    if xlsx.WORKBOOK in members:
        return File(name, "xlsx", members[xlsx.WORKBOOK], members)
    for path, member in members.items():
        if docx.DOCUMENT.fullmatch(path):
            return File(name, "docx", member)
    media_type = members["mimetype"].head() if "mimetype" in members else b""
    for kind, file_format in ((b"opendocument.spreadsheet", "ods"), (b"opendocument.text", "odt")):
        if kind in media_type and opendocument.CONTENT in members:
            if "META-INF/manifest.xml" in members and b"encryption-data" in members["META-INF/manifest.xml"].head():
                raise UserError(f"{name} has a password. Save it without one.")
            return File(name, file_format, members[opendocument.CONTENT])
    if "[Content_Types].xml" in members or media_type:
        raise UserError(f"{name} is a spreadsheet or a document of a kind that is not read. Save it as .xlsx or .docx.")
    return None


def open_files(source: Source, query: Query, stack: ExitStack, in_archive: bool = False) -> list[File]:
    """Return the file with its format or, for an archive, the members to read. They stay open with the stack."""
    if not archives.is_archive(source.head()):
        return [File(source.name, query.reading.format or find_format(source), source)]
    members = stack.enter_context(archives.members(source))
    if office_file := _as_office_file(source.name, members):
        return [office_file]
    if in_archive:
        raise UserError(f"{source.name} is an archive inside an archive. Unpack the outer one.")
    chosen = archives.choose_members(members, query, source.name)
    return [file for member in chosen for file in open_files(member, query, stack, in_archive=True)]


def side_query(query: Query, side: int) -> Query:
    """Return the query for one file of a [LANG] pair. A single name under `columns` serves both."""
    columns = query.reading.columns
    own_columns = columns[side : side + 1] if len(columns) == 2 else columns
    return replace(query.with_options(columns=own_columns), languages=(query.languages[side],), side_of=query.languages)
