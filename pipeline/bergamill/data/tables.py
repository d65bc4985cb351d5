"""Find the source and target in tab-separated text, or say why that cannot be told."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from babel import Locale, UnknownLocaleError

from bergamill.errors import UserError

_SAMPLE_LINES = 1000
_TITLE_LINES = 10
_QUOTED = r'"(?:[^"]|"")*+"'
_CELL = rf'(?:{_QUOTED}|[^"\t\n]*+)'
_SPREADSHEET_TEXT = re.compile(rf'(?:{_CELL}[\t\n])*+(?:"(?:[^"]|"")*+)?')
_QUOTED_CELL = re.compile(_QUOTED)
_SIDE_NAMES = ({"src", "source", "source text", "original"}, {"trg", "tgt", "target", "target text", "translation"})


def _unquoted(cell: str) -> str:
    """Quotes around a cell belong to the sentence, unless doubled ones inside show that they do not."""
    return cell[1:-1].replace('""', '"') if '""' in cell[1:-1] and _QUOTED_CELL.fullmatch(cell) else cell


def _saved_with_quoting(sample: list[str]) -> bool:
    text = "\n".join(sample) + "\n"
    if '"' not in text or not _SPREADSHEET_TEXT.fullmatch(text):
        return False
    cells = [cell[1:-1] for cell in _QUOTED_CELL.findall(text)]
    all_are_quoted = all(line.endswith('"') or line.startswith('"') for line in sample if line.strip())
    return all_are_quoted or any(mark in cell for cell in cells for mark in ('""', "\n", "\t"))


def _cells(lines: Iterator[str], name: str) -> Iterator[list[str]]:
    sample = list(islice(lines, _SAMPLE_LINES))
    if not _saved_with_quoting(sample):
        yield from ([_unquoted(cell) for cell in line.split("\t")] for line in chain(sample, lines))
        return
    reader = csv.reader((f"{line}\n" for line in chain(sample, lines)), delimiter="\t", strict=True)
    try:
        yield from reader
    except csv.Error as error:
        raise UserError(
            f"{name} quotes its cells, but the quotes do not match up at line {reader.line_num} ({error})."
            " Mend that line, or save the file without quoting."
        ) from error


def _names(code: str) -> set[str]:
    base = code.partition("_")[0]
    names = {code, base}
    with suppress(UnknownLocaleError, ValueError):
        locale = Locale.parse(base)
        names |= {str(locale.english_name).casefold(), str(locale.language_name).casefold()}
    return names


def _header_columns(row: list[str], languages: tuple[str, ...]) -> list[int] | None:
    labels = [cell.strip().lstrip("# ").casefold().replace("-", "_") for cell in row]
    regionless = [re.sub(r"^([a-z]{2,3})_[a-z0-9]{2,4}$", r"\1", label) for label in labels]
    by_language = list(map(_names, languages))
    for candidates, names in ((labels, by_language), (regionless, by_language), (labels, _SIDE_NAMES)):
        found = [[index for index, label in enumerate(candidates) if label in side] for side in names]
        if all(len(indices) == 1 for indices in found) and found[0] != found[1]:
            return [indices[0] for indices in found]
    return None


def _text_columns(sample: list[list[str]], name: str, languages: tuple[str, ...]) -> list[int]:
    """Without a header, the two columns that hold words."""
    worded = Counter(index for row in sample for index, cell in enumerate(row) if any(map(str.isalpha, cell)))
    columns = sorted(index for index, count in worded.items() if count > len(sample) / 2)
    if len(columns) > 2:
        raise UserError(
            f"{name} has {len(columns)} columns of text, so which to use is not clear. Add a first line that"
            f" names each column, with {languages[0]} and {languages[1]} above the two to use."
        )
    if len(columns) < 2:
        others = [word for mark, word in ((";", "semicolons"), (",", "commas")) if mark in "".join(sample[0])]
        hint = f" It may be split by {others[0]}." if others and len(sample[0]) == 1 else ""
        raise UserError(
            f"{name} does not have two columns of text with a tab between.{hint} Save it as tab-separated"
            " text, or give one file per language, with [LANG] for the code in their name."
        )
    return columns


def table_pairs(
    lines: Iterable[str], name: str, languages: tuple[str, ...], tally: Counter[str]
) -> Iterator[list[str]]:
    rows = (row for row in _cells(iter(lines), name) if any(cell.strip() for cell in row))
    sample = list(islice(rows, _SAMPLE_LINES))
    if not sample:
        return
    header: list[str] = []
    for index, row in enumerate(sample[:_TITLE_LINES]):
        # A header follows title lines at most; further down, "English, Deutsch" is a pair like any other.
        if columns := _header_columns(row, languages):
            header, sample = row, sample[index + 1 :]
            tally["header"] += index + 1
            break
        if sum(bool(cell.strip()) for cell in row) > 1:
            break
    columns = columns or _text_columns(sample, name, languages)
    width = len(header) or Counter(len(row) for row in sample if len(row) > 1).most_common(1)[0][0]
    for row in chain(sample, rows):
        # A cell too many may be the rest of a sentence that held a tab.
        if len(row) <= max(columns) or any(cell.strip() for cell in row[width:]):
            tally["columns"] += 1
        elif row == header:
            tally["header"] += 1
        else:
            yield [row[column] for column in columns]
