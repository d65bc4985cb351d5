"""Stream the sheets and paragraphs of LibreOffice's files, .ods and .odt."""

from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from bergamill.data.formats.sheets import MAX_COLUMNS, MAX_ROWS, Sheet
from bergamill.data.formats.source import Source
from bergamill.data.formats.xml_units import units
from bergamill.errors import UserError
from bergamill.messages.elements import attribute, children, tag

CONTENT = "content.xml"
_SPACES = {"s", "tab", "line-break"}
# Comments, footnotes, frames, the readings above Japanese, and deleted text.
_ASIDES = {"annotation", "note", "frame", "custom-shape", "ruby-text", "tracked-changes"}
_NOT_PROSE = {"annotation", "tracked-changes", "table-of-content", "alphabetical-index"}


def is_struck_style(style: Element) -> bool:
    properties = children(style, "text-properties")
    return any(attribute(each, "text-line-through-style") not in ("", "none") for each in properties)


def _paragraph_text(element: Element, unread_styles: Container[str] = ()) -> str:
    """Return the text that a paragraph, or a part of one, shows."""
    if attribute(element, "style-name") in unread_styles:
        return ""
    pieces = [element.text or ""]
    for child in element:
        if tag(child) in _SPACES:
            pieces.append(" ")
        elif tag(child) not in _ASIDES:
            pieces.append(_paragraph_text(child, unread_styles))
        pieces.append(child.tail or "")
    return "".join(pieces)


def odt_paragraphs(content: Source) -> Iterator[str]:
    """Yield the paragraphs and headings of a document, without comments, deleted text, code and indexes."""
    unread_styles = {"Preformatted_20_Text"}
    for element, ancestors in units(content, None, {"style", "p", "h"}):
        if tag(element) == "style":
            if is_struck_style(element) or attribute(element, "parent-style-name") in unread_styles:
                unread_styles.add(attribute(element, "name"))
        elif not any(tag(ancestor) in _NOT_PROSE for ancestor in ancestors):
            yield _paragraph_text(element, unread_styles)


def _repeats(element: Element, name: str) -> int:
    count = attribute(element, name)
    return int(count[:12]) if count.isdecimal() else 1


def _cell_text(cell: Element) -> str:
    """Return what a cell shows. An error, such as #N/A, is no text."""
    if any(key.endswith("}value-type") and value == "error" for key, value in cell.items()):
        return ""
    paragraphs = children(cell, "p")
    if paragraphs:
        return "\n".join(map(_paragraph_text, paragraphs))
    return attribute(cell, "string-value") or attribute(cell, "value") or attribute(cell, "date-value")


def _too_large(name: str) -> UserError:
    return UserError(f"{name} has a sheet of more than {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns. Save it as TSV.")


def _row_cells(row: Element, name: str) -> list[str]:
    """Return a row's cells up to the last one that is filled, with repeated ones written out."""
    cells: list[str] = []
    position = 0
    for cell in row:
        repeats = _repeats(cell, "number-columns-repeated")
        if tag(cell) == "table-cell" and (text := _cell_text(cell)):
            if position + repeats > MAX_COLUMNS:
                raise _too_large(name)
            cells += [""] * (position - len(cells)) + [text] * repeats
        position += repeats
    return cells


def _sheet_rows(rows: Iterable[Element], name: str) -> Iterator[list[str]]:
    """Yield the rows of a sheet, without the million blank ones with which it may end."""
    position = 0
    given = 0
    for row in rows:
        repeats = _repeats(row, "number-rows-repeated")
        if cells := _row_cells(row, name):
            if position + repeats > MAX_ROWS:
                raise _too_large(name)
            yield from ([] for _ in range(position - given))
            yield from (cells for _ in range(repeats))
            given = position + repeats
        position += repeats


def ods_sheets(content: Source) -> Iterator[Sheet]:
    """Yield the sheets of a spreadsheet. The rows of one must be read before the next is taken."""
    hidden_styles = set()

    def rows_with_their_sheets() -> Iterator[tuple[Element, Element]]:
        for element, ancestors in units(content, None, {"style", "table-row"}):
            if tag(element) == "style":
                if any(attribute(each, "display") == "false" for each in children(element, "table-properties")):
                    hidden_styles.add(attribute(element, "name"))
            elif table := [ancestor for ancestor in ancestors if tag(ancestor) == "table"]:
                yield table[0], element

    for sheet, rows in groupby(rows_with_their_sheets(), key=lambda pair: pair[0]):
        is_hidden = attribute(sheet, "style-name") in hidden_styles
        yield Sheet(attribute(sheet, "name"), content, _sheet_rows((row for _, row in rows), content.name), is_hidden)
