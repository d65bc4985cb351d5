"""Seeded samples of a stream whose length is not known."""

import random
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from bergamill.text.streams import Row, read_rows, write_rows

T = TypeVar("T")
_RANK_BITS = 16
_RANKS = 1 << _RANK_BITS


def reservoir(items: Iterable[T], size: int, seed: int | str) -> list[T]:
    """A uniform sample that is small enough to hold in memory."""
    rng = random.Random(seed)
    sample: list[T] = []
    for index, item in enumerate(items):
        if index < size:
            sample.append(item)
        elif (slot := int(rng.random() * (index + 1))) < size:
            sample[slot] = item
    return sample


def sample_rows(rows: Iterable[Row], size: int | None, seed: int | str) -> Iterator[Row]:
    """A uniform sample of any size, in the order of the input and in constant memory.

    Each row draws a rank and the lowest ranks win. A row goes to scratch space only while it can still
    win, which takes about size * (1 + ln(rows / size)) rows of disk.
    """
    if size is None:
        yield from rows
        return
    rng = random.Random(seed)
    counts, cutoff, within_cutoff = [0] * _RANKS, _RANKS - 1, 0

    def candidates(size: int) -> Iterator[Row]:
        nonlocal cutoff, within_cutoff
        for row in rows:
            if (rank := rng.getrandbits(_RANK_BITS)) <= cutoff:
                yield str(rank), *row
                counts[rank] += 1
                within_cutoff += 1
                while cutoff and within_cutoff - counts[cutoff] >= size:
                    within_cutoff -= counts[cutoff]
                    cutoff -= 1

    with tempfile.TemporaryDirectory() as scratch:
        write_rows(spool := Path(scratch) / "candidates.zst", candidates(size))
        tied = counts[cutoff]
        wanted_of_tied = size - (within_cutoff - tied)
        for drawn, *candidate in read_rows(spool):
            if int(drawn) < cutoff:
                yield candidate
            elif int(drawn) == cutoff:
                if rng.randrange(tied) < wanted_of_tied:
                    wanted_of_tied -= 1
                    yield candidate
                tied -= 1
