"""Honour columns that say which languages a row is in, such as `source_lang` and `target_lang`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from bergamill.data.formats import labels
from bergamill.data.formats.columns import Column, find_language_columns, split_language_pair
from bergamill.data.formats.query import SAMPLE_ROWS, Query, remedy
from bergamill.data.formats.varieties import ColumnChooser
from bergamill.errors import UserError
from bergamill.text.streams import Row

_SIDE_WORDS = (
    {"src", "source", "from", "sl", "srclang", "input"},
    {"trg", "tgt", "target", "translation", "to", "tl", "tgtlang", "trglang", "output"},
)


@dataclass(frozen=True)
class RowLanguages:
    """The columns in which a row names its languages."""

    # For each text, the column that names its language, or None if no column does.
    columns: list[int | None]
    # Whether one column names both languages, as in `en-de`.
    is_pair: bool = False


def _side(label: str) -> int | None:
    """Return 0 if a label speaks of the source, and 1 if of the target."""
    words = set(labels.label_words(label))
    return next((side for side, own in enumerate(_SIDE_WORDS) if words & own), None)


def _names(column: Column, code: str, query: Query) -> bool:
    return any(labels.label_closeness(value, code, query.run_languages) for value in set(column))


def _holds_pairs(column: Column, query: Query) -> bool:
    """Return whether some cell names two languages, of which the second is one of the run's."""
    for value in set(column):
        pair = split_language_pair(value, query)
        if not pair or len(query.languages) < 2:
            continue
        matches = [[_names([code], wanted, query) for wanted in query.languages] for code in pair]
        if any(matches[1]) and matches[0] != matches[1]:
            return True
    return False


def _assign(
    found: list[int], texts: Sequence[int], header: Sequence[str], columns: Sequence[Column], query: Query, name: str
) -> list[int | None]:
    """Return the language column of each text column: by their labels, by their order, or by what they name."""
    sides = {_side(header[index]): index for index in found} if header else {}
    sides.pop(None, None)
    if len(texts) == 1:
        side = _side(header[texts[0]]) if header else None
        if sides:
            return [sides.get(side)]
        return [found[0] if len(found) == 1 else None]
    text_sides = [_side(header[index]) for index in texts] if header else []
    if sides:
        return [sides.get(1), sides.get(0)] if text_sides == [1, 0] else [sides.get(0), sides.get(1)]
    if len(found) == 2:
        return [*found] if texts[0] < texts[1] else [*reversed(found)]
    named = [len(found) == 1 and _names(columns[found[0]], code, query) for code in query.languages]
    if all(named) or len(found) > 2:
        raise UserError(
            f"{name} names languages in column {' and '.join(str(index + 1) for index in found)}, and which text"
            " they belong to is not clear. Label them source_lang and target_lang. If all rows are"
            f" {'-'.join(query.languages)}, {remedy('language-columns: false')}."
        )
    return [found[0], None] if named[0] else [None, found[0]]


def find_row_languages(
    header: Sequence[str], columns: Sequence[Column], texts: Sequence[int], query: Query, name: str
) -> RowLanguages | None:
    """Return where a row names the languages of the text columns, or None if it does not."""
    if not query.reading.language_columns or query.side_of:
        return None
    # Beside columns `en` and `de`, a `source_lang` only says which of them is the original.
    is_named = [
        bool(header) and _names([header[index]], code, query)
        for index, code in zip(texts, query.languages, strict=True)
    ]
    found = [index for index in find_language_columns(header, columns, query) if index not in texts]
    if not found or all(is_named):
        return None
    for index in found:
        if _holds_pairs(columns[index], query):
            return None if any(is_named) else RowLanguages([index, index], is_pair=True)
    assigned = _assign(found, texts, header, columns, query, name)
    assigned = [None if named else index for index, named in zip(assigned, is_named, strict=True)]
    return RowLanguages(assigned) if assigned != [None] * len(texts) else None


def select_rows(
    rows: Iterable[tuple[Row, Sequence[str]]], row_languages: RowLanguages, query: Query, name: str
) -> Iterator[Row]:
    """Yield the rows that are in the wanted languages, turned round if need be, and count the others.

    Each row comes with the cells of its language columns.
    """

    def tags(cells: Sequence[str]) -> tuple[str, ...]:
        if row_languages.is_pair:
            cells = split_language_pair(cells[0], query) or cells
        return tuple(cell.strip() or code for cell, code in zip(cells, query.languages, strict=True))

    tagged = ((texts, tags(cells)) for texts, cells in rows)
    sample = list(islice(tagged, SAMPLE_ROWS))
    by_language = query.with_options(columns=())
    # A row that does not state its language is taken to be in the wanted one.
    chooser = ColumnChooser((unit for _, unit in sample), by_language, name)
    for texts, unit in chain(sample, tagged):
        # With the same language on both sides, no text can be told from the other.
        if len(set(unit)) < len(unit):
            query.tally.count("other-language", texts)
            continue
        indices, is_other_variety = chooser.choose(unit)
        if None in indices:
            query.tally.count("other-variety" if is_other_variety else "other-language", texts)
        else:
            yield [texts[index] for index in indices if index is not None]
