"""Group sentences of like length into padded batches with a bounded number of pieces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from bergamill.align.links import Link


class Example(NamedTuple):
    src: list[int]
    trg: list[int]
    links: Sequence[Link] = ()


def group_by_length(lengths: Sequence[tuple[int, ...]], max_pieces: int) -> Iterator[list[int]]:
    """Indices, such that neither side of a padded group passes `max_pieces`, unless one sentence does."""
    group: list[int] = []
    for index in sorted(range(len(lengths)), key=lambda index: (max(lengths[index]), lengths[index])):
        longest = max(lengths[index])
        if group and longest * (len(group) + 1) > max_pieces:
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def pad(sequences: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """[batch, longest] ids, and a mask that is true on the real ones."""
    lengths = np.array([len(sequence) for sequence in sequences])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = list(chain.from_iterable(sequences))
    return ids, mask


@dataclass(frozen=True)
class Batch:
    src: np.ndarray
    src_mask: np.ndarray
    trg: np.ndarray
    trg_mask: np.ndarray
    links: np.ndarray  # [links, 3]: sentence, source position, target position

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Batch":
        links = [(row, *link) for row, example in enumerate(examples) for link in example.links]
        return cls(
            *pad([example.src for example in examples]),
            *pad([example.trg for example in examples]),
            np.array(links, np.int64).reshape(-1, 3),
        )

    @property
    def pieces(self) -> int:
        return int(self.trg_mask.sum())


def make_batches(examples: Sequence[Example], max_pieces: int) -> Iterator[tuple[list[int], Batch]]:
    """Each batch with the indices of its examples."""
    lengths = [(len(example.trg), len(example.src)) for example in examples]
    for group in group_by_length(lengths, max_pieces):
        yield group, Batch.of([examples[index] for index in group])
