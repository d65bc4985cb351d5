"""Stream the sheets of an Excel workbook."""

import posixpath
import re
import tempfile
from array import array
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from typing import IO
from xml.etree.ElementTree import Element

from bergamill.data.formats.sheets import MAX_ROWS, Sheet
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


def _unescape(text: str) -> str:
    return _ESCAPED_CHARACTER.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _rich_text(element: Element) -> str:
    """Return the text of a string, from its runs, without the readings that stand above Japanese."""
    pieces = []
    for child in element:
        if tag(child) == "t":
            pieces.append(child.text or "")
        elif tag(child) == "r":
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


def _number_formats(styles: Source | None) -> dict[str, str]:
    """Return the number format of each style, in lower case and without its literal text."""
    codes = dict(_BUILT_IN_FORMATS)
    formats: dict[str, str] = {}
    for element, ancestors in units(styles, None, {"numfmt", "xf"}) if styles else ():
        if tag(element) == "numfmt":
            codes[attribute(element, "numfmtid")] = _LITERALS_OF_A_FORMAT.sub("", attribute(element, "formatcode"))
        elif ancestors and tag(ancestors[-1]) == "cellxfs":
            formats[str(len(formats))] = codes.get(attribute(element, "numfmtid"), "").lower()
    return formats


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


class _CellReader:
    """Turns the rows of a workbook's sheets into text."""

    def __init__(self, strings: _SharedStrings, formats: dict[str, str], epoch: datetime) -> None:
        self._strings = strings
        self._formats = formats
        self._epoch = epoch

    def _cell_text(self, cell: Element) -> str:
        """Return what a cell shows. For a formula, that is its saved result."""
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
            return _number_text(float(value), self._formats.get(cell.get("s", "0"), ""), self._epoch)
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
        try:
            for row, _ in units(sheet, None, {"row"}):
                number = int(row.get("r") or count + 1)
                if number > MAX_ROWS:
                    raise ValueError(f"it has more than {MAX_ROWS:,} rows")
                yield from ([] for _ in range(count + 1, number))
                yield self._row_cells(row)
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
        reader = _CellReader(strings, _number_formats(parts.get("styles")), epoch)
        for sheet in (element for element in elements if tag(element) == "sheet"):
            name = attribute(sheet, "name")
            part = parts.get(attribute(sheet, "id"))
            if part is None:
                raise UserError(f"{members[WORKBOOK].name} lists a sheet {name} that is missing. Save it again.")
            yield Sheet(name, part, reader.rows(part), is_hidden=attribute(sheet, "state") not in ("", "visible"))
