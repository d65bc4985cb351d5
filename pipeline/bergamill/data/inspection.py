"""Read the start of a local dataset, to show how it is read and how large it is before a run begins."""

from collections.abc import Iterator
from dataclasses import dataclass

from bergamill.config.datasets import Dataset, Places
from bergamill.config.local_files import files_within, local_files
from bergamill.config.settings import ImportSettings
from bergamill.data.formats.query import Layout, remedy
from bergamill.data.formats.size import estimate_rows
from bergamill.data.importing import usable_rows
from bergamill.data.sources.request import Request
from bergamill.text.streams import Row
from bergamill.text.tally import Tally
from bergamill.text.words import words

_SHOWN_CHARACTERS = 100
_KEPT_ROWS = 100
# A dataset looks like a word list if this share of its first sources are single words.
_WORD_LIST_SHARE = 0.8


@dataclass(frozen=True)
class Inspection:
    """What the start of a dataset tells about it."""

    settings: ImportSettings
    layout: Layout
    first_rows: list[Row]
    # None if the start does not tell.
    row_count: int | None
    is_exact: bool
    file_bytes: int


def inspect_dataset(settings: ImportSettings, places: Places) -> Inspection:
    """Read a `file_` dataset as far as its size takes. Raise the UserError that its import would, up to there."""
    files = local_files(Dataset.parse(settings.key), settings.languages, places)
    request = Request(settings, places, Tally())
    first_rows: list[Row] = []

    def noted_rows() -> Iterator[Row]:
        for row in usable_rows(request):
            if len(first_rows) < _KEPT_ROWS:
                first_rows.append(row)
            yield row

    row_count, is_exact = estimate_rows(noted_rows(), request.layout)
    is_exact = is_exact and not request.layout.document_counts
    file_bytes = sum(file.stat().st_size for file in files_within(files.values()))
    return Inspection(settings, request.layout, first_rows, row_count, is_exact, file_bytes)


def shown(text: str) -> str:
    """Return the start of a text, with nothing in it that a terminal would act on."""
    printable = "".join(" " if character < " " or "\x7f" <= character <= "\x9f" else character for character in text)
    return printable if len(printable) <= _SHOWN_CHARACTERS else f"{printable[:_SHOWN_CHARACTERS]}…"


def _describe_size(inspection: Inspection) -> str:
    size = inspection.file_bytes
    on_disk = f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.1f} kB"
    if inspection.row_count is None:
        return on_disk
    unit = "pair" if len(inspection.settings.languages) == 2 else "sentence"
    if inspection.row_count != 1:
        unit += "s"
    if inspection.layout.document_counts:
        return f"up to {inspection.row_count:,} {unit} in {on_disk}"
    if inspection.is_exact:
        return f"{inspection.row_count:,} {unit} in {on_disk}"
    return f"about {round(inspection.row_count, -3):,} {unit} in {on_disk}"


def _looks_like_word_list(inspection: Inspection) -> bool:
    rows = inspection.first_rows
    single_words = sum(len(words(row[0][:_SHOWN_CHARACTERS])) == 1 for row in rows)
    return len(rows) >= 10 and single_words >= _WORD_LIST_SHARE * len(rows)


def describe_inspection(role: str, inspection: Inspection) -> str:
    """Return a few lines with the dataset's format, columns, size and first row."""
    settings = inspection.settings
    how = inspection.layout.format
    if inspection.layout.columns:
        how += f", from {' and '.join(map(shown, inspection.layout.columns))}"
    lines = [f"{role}: {settings.key}", f"  read as {how}; {_describe_size(inspection)}"]
    counts = inspection.layout.document_counts
    for side, (code, text) in enumerate(zip(settings.languages, inspection.first_rows[0], strict=True)):
        start = f", {counts[side]:,} document{'s' if counts[side] > 1 else ''}, from" if counts else ""
        lines.append(f"  {code}{start}: {shown(text)}")
    if counts:
        lines.append("  The run aligns their sentences. `bergamill preview` shows the pairs.")
    elif role == "train" and settings.reading.kind != "dictionary" and _looks_like_word_list(inspection):
        lines.append(f"  It looks like a word list. If it is one, {remedy('kind: dictionary')}.")
    return "\n".join(lines)
