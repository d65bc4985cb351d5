"""Datasets' weights in the training mix. They go by source sentence, so they reach the student's corpus too."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from bergamill.config.settings import WeightSettings
from bergamill.text.atomic import atomic_path
from bergamill.text.hashing import hash64
from bergamill.text.selection import sorted_by_key
from bergamill.text.streams import Row, batched, count_lines, read_rows


def run(*, settings: WeightSettings, corpora: list[Path], weights: Path) -> None:
    """Two rows: the sources' hashes in order, and the bits of their weights. The larger of two weights comes first."""
    keyed = (
        (hash64(row[0]), weight)
        for path, weight in zip(corpora, settings.weights, strict=True)
        for row in read_rows(path)
    )
    with atomic_path(weights) as partial:
        table, filled = np.lib.format.open_memmap(partial, "w+", np.uint64, (2, count_lines(*corpora))), 0
        for block in batched(sorted_by_key(keyed), 1 << 16):
            keys, values = zip(*block, strict=True)
            table[:, filled : filled + len(block)] = np.array(keys, np.uint64), np.array(values).view(np.uint64)
            filled += len(block)
        table.flush()


def repeated(rows: Iterable[Row], weights: Path, seed: int) -> Iterator[Row]:
    """Each row as many times as its weight says. The fraction is drawn."""
    keys, values = np.load(weights, mmap_mode="r")
    rng = random.Random(seed)
    for block in batched(rows, 10_000):
        found = np.ones(len(block))
        if len(keys):
            hashes = np.array([hash64(row[0]) for row in block], np.uint64)
            places = np.searchsorted(keys, hashes).clip(max=len(keys) - 1)
            found = np.where(keys[places] == hashes, values[places].view(np.float64), 1)
        for row, weight in zip(block, found.tolist(), strict=True):
            yield from [row] * int(weight + rng.random())
