"""Join the two files of a [LANG] pair: line by line, or by the keys of their entries."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import TypeVar

from bergamill.data.formats.messages import Entry, pair_entries
from bergamill.data.formats.query import SAMPLE_ROWS, Query, remedy
from bergamill.errors import UserError
from bergamill.text.streams import Row

T = TypeVar("T")
MAX_WAITING_ENTRIES = 1_000_000


def side_by_side(
    src: Iterable[T], trg: Iterable[T], names: Sequence[str], text_of: Callable[[T], str] = str
) -> Iterator[tuple[T, T]]:
    """Yield the items of two sides in pairs. The sides must be equally long, but for blank items at the end."""
    pairs = zip_longest(src, trg)
    for shared, (src_item, trg_item) in enumerate(pairs):
        if src_item is not None and trg_item is not None:
            yield src_item, trg_item
            continue
        counts = [shared, shared]
        has_text = False
        for pair in chain([(src_item, trg_item)], pairs):
            for side, item in enumerate(pair):
                if item is not None:
                    counts[side] += 1
                    has_text = has_text or bool(text_of(item).strip())
        if has_text:
            raise UserError(
                f"{names[0]} has {counts[0]} lines and {names[1]} has {counts[1]}, so they cannot be paired."
                " Look for a stray blank line or a sentence broken over two lines. Or, to have their sentences aligned,"
                f" {remedy('join: align')}."
            )


def _by_key(
    src: Iterator[Entry], trg: Iterator[Entry], names: Sequence[str], query: Query
) -> Iterator[tuple[Entry, Entry]]:
    """Yield the entries that have the same key, in the source's order, and count the others."""

    def count_unmatched(entry: Entry) -> None:
        if entry.text.strip():
            query.tally.count("unmatched", [entry.text])

    # The target's entries that have been read, and whose key the source has not come to.
    waiting: dict[str, Entry] = {}
    matched = 0
    for entry in src:
        while entry.key and entry.key not in waiting and (other := next(trg, None)):
            if not other.key or waiting.setdefault(other.key, other) is not other:
                count_unmatched(other)
            if len(waiting) > MAX_WAITING_ENTRIES:
                raise UserError(
                    f"{names[1]} has no key {entry.key!r} of {names[0]} within {MAX_WAITING_ENTRIES:,} entries. Give"
                    " both files the same keys in the same order."
                )
        if entry.key in waiting:
            matched += 1
            yield entry, waiting.pop(entry.key)
        else:
            count_unmatched(entry)
    for other in chain(waiting.values(), trg):
        count_unmatched(other)
    if not matched:
        raise UserError(
            f"{names[0]} and {names[1]} have no key in common. If their entries correspond one by one,"
            f" {remedy('join: line')}."
        )


def join_entries(sides: Sequence[Iterator[Entry]], names: Sequence[str], query: Query) -> Iterator[Row]:
    """Yield the rows of two sides, joined by key if both have keys, and otherwise by position."""
    samples = [list(islice(side, SAMPLE_ROWS)) for side in sides]
    src, trg = (chain(sample, side) for sample, side in zip(samples, sides, strict=True))
    has_keys = [any(entry.key for entry in sample) for sample in samples]
    if query.reading.join == "key" and not all(has_keys):
        raise UserError(
            f"{names[has_keys.index(False)]} has no keys to join by. Give it a column `id` without repeats."
        )
    if all(has_keys) and query.reading.join != "line":
        query.layout.format += ", joined by key"
        query.layout.is_joined = True
        pairs = _by_key(src, trg, names, query)
    else:
        pairs = side_by_side(src, trg, names, lambda entry: entry.text)
    for src_entry, trg_entry in pairs:
        yield from pair_entries(src_entry, trg_entry, query.tally)
