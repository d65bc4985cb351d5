"""Weight datasets in the training mix. A weight belongs to a source sentence, so it reaches the student too."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from bergamill.config.settings import WeightSettings
from bergamill.text.atomic import atomic_path
from bergamill.text.hashing import hash64
from bergamill.text.selection import sorted_by_key
from bergamill.text.streams import Row, batched, count_lines, read_rows


def _source_hashes_and_weights(corpora: list[Path], weights: tuple[float, ...]) -> Iterator[tuple[int, float]]:
    for corpus, weight in zip(corpora, weights, strict=True):
        for row in read_rows(corpus):
            yield hash64(row[0]), weight


def run(*, settings: WeightSettings, corpora: list[Path], weights: Path) -> None:
    """Write a uint64 table [2, lines]: the sources' hashes in sorted order, and the bits of their float64 weights.

    Where a source is in several datasets, its largest weight comes first.
    """
    entries = sorted_by_key(_source_hashes_and_weights(corpora, settings.weights))
    with atomic_path(weights) as partial:
        table = np.lib.format.open_memmap(partial, "w+", np.uint64, (2, count_lines(*corpora)))
        start = 0
        for block in batched(entries, 1 << 16):
            hashes, values = zip(*block, strict=True)
            end = start + len(block)
            table[0, start:end] = np.array(hashes, np.uint64)
            table[1, start:end] = np.array(values, np.float64).view(np.uint64)
            start = end
        table.flush()


def with_weights(rows: Iterable[Row], weights: Path) -> Iterator[tuple[Row, float]]:
    """Yield each row with the weight of its source, which is 1 for a source that the table lacks."""
    known_hashes, weight_bits = np.load(weights, mmap_mode="r")
    for block in batched(rows, 10_000):
        found = np.ones(len(block))
        if len(known_hashes):
            hashes = np.array([hash64(row[0]) for row in block], np.uint64)
            indices = np.searchsorted(known_hashes, hashes).clip(max=len(known_hashes) - 1)
            found = np.where(known_hashes[indices] == hashes, weight_bits[indices].view(np.float64), 1)
        yield from zip(block, found.tolist(), strict=True)
