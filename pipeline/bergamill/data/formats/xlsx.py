"""Stream the sheets of an Excel workbook."""

import posixpath
import re
import tempfile
from array import array
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element

from bergamill.data.formats.sheets import MAX_ROWS, MergedCells, Sheet
from bergamill.data.formats.source import Source
from bergamill.data.formats.xml_units import units
from bergamill.errors import UserError
from bergamill.messages.elements import attribute, children, tag

WORKBOOK = "xl/workbook.xml"
_ESCAPED_CHARACTER = re.compile(r"_x([0-9A-Fa-f]{4})_")
# The formats that a workbook uses without defining them, as far as they matter here.
_BUILT_IN_FORMATS = {"9": "0%", "10": "0%", "22": "d h"}
_BUILT_IN_FORMATS |= {str(number): "d" for number in (*range(14, 18), *range(27, 32), 36, *range(50, 59))}
_BUILT_IN_FORMATS |= {str(number): "h" for number in (*range(18, 22), 45, 46, 47)}
_LITERALS_OF_A_FORMAT = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general', re.IGNORECASE)

_MERGED_RANGE = re.compile(r"""mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_LONGEST_RANGE = 40
_SEARCHED_BYTES = 1 << 20
# Ends the part of a string that is in its cell's font, and so is struck out if that is.
_END_OF_CELL_FONT = "\0"


def _unescape(text: str) -> str:
    return _ESCAPED_CHARACTER.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _is_struck(font: Element) -> bool:
    return any(attribute(strike, "val") not in ("0", "false") for strike in children(font, "strike"))


def _rich_text(element: Element) -> str:
    """Return the text of a string, without its struck-out runs and the readings that stand above Japanese."""
    pieces = []
    for child in element:
        if tag(child) == "t":
            pieces.append(child.text or "")
        elif tag(child) == "r":
            fonts = children(child, "rpr")
            if fonts and _END_OF_CELL_FONT not in pieces:
                pieces.append(_END_OF_CELL_FONT)
            if not any(map(_is_struck, fonts)):
                pieces += [each.text or "" for each in children(child, "t")]
    return _unescape("".join(pieces))


class _SharedStrings:
    """The texts that cells refer to by number. They are read as far as they are needed, and kept on disk."""

    def __init__(self, source: Source | None, spool: IO[bytes]) -> None:
        self._unread = units(source, None, {"si"}) if source else iter(())
        self._spool = spool
        self._ends = array("Q", [0])

    def __getitem__(self, index: int) -> str:
        # A text's first use comes in order, and needs no reading back.
        for element, _ in self._unread if index >= len(self._ends) - 1 else ():
            text = _rich_text(element)
            self._ends.append(self._ends[-1] + self._spool.write(text.encode(errors="surrogatepass")))
            if index == len(self._ends) - 2:
                return text
        if not 0 <= index < len(self._ends) - 1:
            raise ValueError(f"there is no shared string {index}")
        self._spool.seek(self._ends[index])
        content = self._spool.read(self._ends[index + 1] - self._ends[index])
        self._spool.seek(self._ends[-1])
        return content.decode(errors="surrogatepass")


class _Style(NamedTuple):
    # In lower case, and without its literal text.
    number_format: str = ""
    is_struck: bool = False


_PLAIN_STYLE = _Style()


def _cell_styles(source: Source | None) -> dict[str, _Style]:
    """Return each style by its number."""
    codes = dict(_BUILT_IN_FORMATS)
    struck_fonts: dict[str, bool] = {}
    styles: dict[str, _Style] = {}
    for element, ancestors in units(source, None, {"numfmt", "font", "xf"}) if source else ():
        parent = tag(ancestors[-1]) if ancestors else ""
        if tag(element) == "numfmt":
            codes[attribute(element, "numfmtid")] = _LITERALS_OF_A_FORMAT.sub("", attribute(element, "formatcode"))
        elif parent == "fonts":
            struck_fonts[str(len(struck_fonts))] = _is_struck(element)
        elif parent == "cellxfs":
            number_format = codes.get(attribute(element, "numfmtid"), "").lower()
            styles[str(len(styles))] = _Style(number_format, struck_fonts.get(attribute(element, "fontid"), False))
    return styles


def _number_text(value: float, number_format: str, epoch: datetime) -> str:
    """Return a number as it was typed, a percentage with its sign, and a date or time in ISO's form."""
    if "%" in number_format:
        return f"{value * 100:.13g}%"
    patterns = []
    if "d" in number_format or "y" in number_format:
        patterns.append("%Y-%m-%d")
    if "h" in number_format or "s" in number_format:
        patterns.append("%H:%M")
    if patterns and 0 <= value < 2_000_000:
        return (epoch + timedelta(seconds=round(value * 86_400))).strftime(" ".join(patterns))
    return f"{value:.15g}"


@lru_cache(1000)
def _column_index(letters: str) -> int:
    """Return 0 for column A, and 26 for AA."""
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError(f"there is no column {letters[:9]}")
    number = 0
    for letter in letters:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def _row_spans(sheet: Source) -> dict[int, dict[int, int]]:
    """Return the height of each cell that is merged downwards, by its row and column."""
    # They are listed after the rows, and a search gets there many times as fast as a parser.
    spans: dict[int, dict[int, int]] = {}
    tail = b""
    with sheet.open() as stream:
        while block := stream.read(_SEARCHED_BYTES):
            text = (tail + block).decode("latin-1") if b"mergeCell" in tail + block else ""
            for letters, first, last in _MERGED_RANGE.findall(text):
                if int(last) > int(first):
                    spans.setdefault(int(first), {})[_column_index(letters)] = int(last) - int(first) + 1
            tail = block[-_LONGEST_RANGE:]
    return spans


class _CellReader:
    """Turns the rows of a workbook's sheets into text."""

    def __init__(self, strings: _SharedStrings, styles: dict[str, _Style], epoch: datetime) -> None:
        self._strings = strings
        self._styles = styles
        self._epoch = epoch

    def _cell_text(self, cell: Element) -> str:
        """Return what a cell shows, but for what is struck out."""
        style = self._styles.get(cell.get("s", "0"), _PLAIN_STYLE)
        in_cell_font, _, rest = self._value(cell, style.number_format).partition(_END_OF_CELL_FONT)
        return rest if style.is_struck else in_cell_font + rest

    def _value(self, cell: Element, number_format: str) -> str:
        """Return a cell's value as text. For a formula, that is its saved result."""
        cell_type = cell.get("t", "n")
        if cell_type == "inlineStr":
            return "".join(map(_rich_text, children(cell, "is")))
        value = "".join([child.text or "" for child in children(cell, "v")])
        # An error, such as #N/A, is no text.
        if not value or cell_type == "e":
            return ""
        if cell_type == "s":
            return self._strings[int(value)]
        if cell_type == "n":
            return _number_text(float(value), number_format, self._epoch)
        if cell_type == "b":
            return "TRUE" if value == "1" else "FALSE"
        return _unescape(value)

    def _row_cells(self, row: Element) -> list[str]:
        """Return a row's cells up to the last one that is filled."""
        cells: list[str] = []
        index = -1
        for cell in children(row, "c"):
            letters = cell.get("r", "").rstrip("0123456789")
            index = _column_index(letters) if letters else index + 1
            if text := self._cell_text(cell):
                cells += [""] * (index + 1 - len(cells))
                cells[index] = text
        return cells

    def rows(self, sheet: Source) -> Iterator[list[str]]:
        """Yield the rows of a sheet, with an empty list for each blank one."""
        count = 0
        spans = _row_spans(sheet)
        merged = MergedCells()
        try:
            for row, _ in units(sheet, None, {"row"}):
                number = int(row.get("r") or count + 1)
                if number > MAX_ROWS:
                    raise ValueError(f"it has more than {MAX_ROWS:,} rows")
                yield from ([] for _ in range(count + 1, number))
                yield merged.fill(self._row_cells(row), spans.get(number, {}), number)
                count = max(number, count + 1)
        except ValueError as error:
            raise UserError(f"{sheet.name} is not a sound sheet ({error}). Save the workbook again.") from error


def xlsx_sheets(members: dict[str, Source]) -> Iterator[Sheet]:
    """Yield the sheets of a workbook, from the members of its archive."""
    relations = members.get("xl/_rels/workbook.xml.rels")
    # The workbook's parts by their ids, and by the last word of their types.
    parts: dict[str, Source | None] = {}
    for relation, _ in units(relations, None, {"relationship"}) if relations else ():
        part = members.get(posixpath.normpath(posixpath.join("xl", attribute(relation, "target"))).lstrip("/"))
        parts[attribute(relation, "id")] = part
        parts[attribute(relation, "type").rpartition("/")[2]] = part
    elements = [element for element, _ in units(members[WORKBOOK], None, {"sheet", "workbookpr"})]
    starts_in_1904 = any(attribute(element, "date1904") in ("1", "true") for element in elements)
    epoch = datetime(1904, 1, 1) if starts_in_1904 else datetime(1899, 12, 30)
    with tempfile.TemporaryFile() as spool:
        strings = _SharedStrings(parts.get("sharedStrings"), spool)
        reader = _CellReader(strings, _cell_styles(parts.get("styles")), epoch)
        for sheet in (element for element in elements if tag(element) == "sheet"):
            name = attribute(sheet, "name")
            part = parts.get(attribute(sheet, "id"))
            if part is None:
                raise UserError(f"{members[WORKBOOK].name} lists a sheet {name} that is missing. Save it again.")
            yield Sheet(name, part, reader.rows(part), is_hidden=attribute(sheet, "state") not in ("", "visible"))
