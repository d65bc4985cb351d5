"""Stream the sheets and paragraphs of LibreOffice's files, .ods and .odt."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from xml.etree.ElementTree import Element

from bergamill.data.formats.sheets import MAX_COLUMNS, MAX_ROWS, MergedCells, Sheet
from bergamill.data.formats.source import Source
from bergamill.data.formats.xml_units import units
from bergamill.errors import UserError
from bergamill.messages.elements import attribute, children, tag

CONTENT = "content.xml"
_SPACES = {"s", "tab", "line-break"}
# Comments, footnotes, frames, the readings above Japanese, and deleted text.
_ASIDES = {"annotation", "note", "frame", "custom-shape", "ruby-text", "tracked-changes"}
_CODE_STYLE = "Preformatted_20_Text"
_NOT_PROSE = {"annotation", "tracked-changes", "table-of-content", "alphabetical-index"}


def _note_style(style: Element, is_unread: dict[str, bool]) -> None:
    """Record whether a style's text is left out, if it says so itself or its parent does. Struck-out text is."""
    name = attribute(style, "name")
    if (parent := attribute(style, "parent-style-name")) in is_unread:
        is_unread[name] = is_unread[parent]
    for properties in children(style, "text-properties"):
        if line := attribute(properties, "text-line-through-style") or attribute(properties, "text-line-through-type"):
            is_unread[name] = line != "none" or parent == _CODE_STYLE


def _paragraph_text(element: Element, is_unread: Mapping[str, bool], is_in_unread: bool = False) -> str:
    """Return the text that a paragraph, or a part of one, shows. A part may undo the style around it."""
    is_left_out = is_unread.get(attribute(element, "style-name"), is_in_unread)
    pieces = ["" if is_left_out else element.text or ""]
    for child in element:
        if tag(child) in _SPACES:
            pieces.append("" if is_left_out else " ")
        elif tag(child) not in _ASIDES:
            pieces.append(_paragraph_text(child, is_unread, is_left_out))
        pieces.append("" if is_left_out else child.tail or "")
    return "".join(pieces)


def odt_paragraphs(content: Source) -> Iterator[str]:
    """Yield the paragraphs and headings of a document, without comments, deleted text, code and indexes."""
    is_unread = {_CODE_STYLE: True}
    for element, ancestors in units(content, None, {"style", "p", "h"}):
        if tag(element) == "style":
            _note_style(element, is_unread)
        elif not any(tag(ancestor) in _NOT_PROSE for ancestor in ancestors):
            yield _paragraph_text(element, is_unread)


def _repeats(element: Element, name: str) -> int:
    count = attribute(element, name)
    return int(count[:12]) if count.isdecimal() else 1


def _cell_text(cell: Element, is_unread: Mapping[str, bool]) -> str:
    """Return what a cell shows. An error, such as #N/A, is no text."""
    if any(key.endswith("}value-type") and value == "error" for key, value in cell.items()):
        return ""
    paragraphs = children(cell, "p")
    if paragraphs:
        is_struck = is_unread.get(attribute(cell, "style-name"), False)
        return "\n".join(_paragraph_text(paragraph, is_unread, is_struck) for paragraph in paragraphs)
    return attribute(cell, "string-value") or attribute(cell, "value") or attribute(cell, "date-value")


def _too_large(name: str) -> UserError:
    return UserError(f"{name} has a sheet of more than {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns. Save it as TSV.")


def _row_cells(row: Element, is_unread: Mapping[str, bool], name: str) -> tuple[list[str], dict[int, int]]:
    """Return a row's cells up to the last one that is filled, and how many rows each merged one spans."""
    cells: list[str] = []
    spans = {}
    position = 0
    for cell in row:
        repeats = _repeats(cell, "number-columns-repeated")
        if tag(cell) == "table-cell" and (text := _cell_text(cell, is_unread)):
            if position + repeats > MAX_COLUMNS:
                raise _too_large(name)
            cells += [""] * (position - len(cells)) + [text] * repeats
            if (span := _repeats(cell, "number-rows-spanned")) > 1:
                spans[position] = span
        position += repeats
    return cells, spans


def _sheet_rows(rows: Iterable[Element], is_unread: Mapping[str, bool], name: str) -> Iterator[list[str]]:
    """Yield the rows of a sheet, without the million blank ones with which it may end."""
    merged = MergedCells()
    position = 0
    given = 0
    for row in rows:
        repeats = _repeats(row, "number-rows-repeated")
        cells, spans = _row_cells(row, is_unread, name)
        if cells:
            if position + repeats > MAX_ROWS:
                raise _too_large(name)
            yield from ([] for _ in range(position - given))
            yield from (merged.fill(cells, spans, position + count) for count in range(repeats))
            given = position + repeats
        position += repeats


def ods_sheets(content: Source) -> Iterator[Sheet]:
    """Yield the sheets of a spreadsheet. The rows of one must be read before the next is taken."""
    hidden_styles = set()
    is_unread: dict[str, bool] = {}

    def rows_with_their_sheets() -> Iterator[tuple[Element, Element]]:
        for element, ancestors in units(content, None, {"style", "table-row"}):
            if tag(element) == "style":
                _note_style(element, is_unread)
                if any(attribute(each, "display") == "false" for each in children(element, "table-properties")):
                    hidden_styles.add(attribute(element, "name"))
            elif table := [ancestor for ancestor in ancestors if tag(ancestor) == "table"]:
                yield table[0], element

    for sheet, rows in groupby(rows_with_their_sheets(), key=lambda pair: pair[0]):
        is_hidden = attribute(sheet, "style-name") in hidden_styles
        cells = _sheet_rows((row for _, row in rows), is_unread, content.name)
        yield Sheet(attribute(sheet, "name"), content, cells, is_hidden)
