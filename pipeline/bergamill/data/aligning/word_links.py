"""Count which words translate each other, in sentence pairs that may be few and partly wrong.

This is IBM model 1 in both directions at once, and a link counts as far as both directions agree on it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bergamill.toolchain.jit import compiled

# Words that start with the same few characters count as one.
STEM_CHARACTERS = 5
_ITERATIONS = 4
# How strongly words at the same relative position are favoured, as in fast_align.
_DIAGONAL_TENSION = 2.0
# The strength of association at which a word is as likely to have no counterpart.
_NO_COUNTERPART = 0.01
_LEAST_COUNT = 0.05


class Tokens(NamedTuple):
    """The word ids of some sentences. Those of sentence k are `ids[starts[k] : starts[k + 1]]`."""

    starts: np.ndarray
    ids: np.ndarray

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int] | np.ndarray]) -> "Tokens":
        starts = np.cumsum([0, *map(len, sentences)])
        return cls(starts, np.concatenate([[], *sentences]).astype(np.int32))

    def within(self, sentences: range) -> np.ndarray:
        return self.ids[self.starts[sentences.start] : self.starts[sentences.stop]]


def affordable_sample(combinations: np.ndarray, most: int) -> np.ndarray:
    """Choose pairs whose combinations of a source and a target word sum to `most`. Each takes 60 bytes to learn."""
    order = np.random.default_rng(0).permutation(len(combinations))
    return order[: np.searchsorted(combinations[order].cumsum(), most)]


@compiled
def _combinations(src: Tokens, trg: Tokens) -> np.ndarray:
    """Return each source word of a pair with each of its target words, in the high and the low 32 bits."""
    keys = np.empty((np.diff(src.starts) * np.diff(trg.starts)).sum(), np.int64)
    size = 0
    for pair in range(len(src.starts) - 1):
        for source in src.ids[src.starts[pair] : src.starts[pair + 1]]:
            for target in trg.ids[trg.starts[pair] : trg.starts[pair + 1]]:
                keys[size] = np.int64(source) << 32 | target
                size += 1
    return keys


@compiled
def _expected_counts(
    src: Tokens, trg: Tokens, entries: np.ndarray, strengths: np.ndarray, known: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each entry's expected links, and the most that one pair, after the `known` first ones, gave it."""
    counts = np.zeros(len(strengths), np.float32)
    largest = np.zeros(len(strengths), np.float32)
    own = np.zeros(len(strengths), np.float32)
    start = 0
    for pair in range(len(src.starts) - 1):
        n = src.starts[pair + 1] - src.starts[pair]
        m = trg.starts[pair + 1] - trg.starts[pair]
        cells = entries[start : start + n * m].reshape(n, m)
        start += n * m
        weights = np.empty((n, m))
        for i in range(n):
            for j in range(m):
                distance = abs((i + 0.5) / n - (j + 0.5) / m)
                weights[i, j] = strengths[cells[i, j]] / (1 + _DIAGONAL_TENSION * distance) ** 2
        of_source = weights.sum(1) + _NO_COUNTERPART
        of_target = weights.sum(0) + _NO_COUNTERPART
        for i in range(n):
            for j in range(m):
                own[cells[i, j]] += weights[i, j] ** 2 / (of_source[i] * of_target[j])
        for entry in cells.ravel():
            counts[entry] += own[entry]
            if pair >= known:
                largest[entry] = max(largest[entry], own[entry])
            own[entry] = 0
    return counts, largest


def count_word_links(src: Tokens, trg: Tokens, prior: sparse.csr_array, known: int = 0) -> sparse.csr_array:
    """Return [source words, target words]: how often each two words were linked, on top of the `prior` counts.

    Rare words would explain any pair that they were learnt from. So two words get nothing from the one pair that
    linked them most, unless it is among the `known` first pairs, which will not be judged.
    """
    keys, entries, together = np.unique(_combinations(src, trg), return_inverse=True, return_counts=True)
    if not len(keys):
        return prior
    sources = keys >> 32
    targets = keys & 0xFFFFFFFF
    src_counts = np.bincount(src.ids)[sources] + 1
    trg_counts = np.bincount(trg.ids)[targets] + 1
    prior_counts = prior[sources, targets]
    strengths = (together + prior_counts) ** 2 / (src_counts * trg_counts)
    for _ in range(_ITERATIONS):
        counts, largest = _expected_counts(src, trg, entries, strengths, known)
        strengths = (counts + prior_counts) / np.sqrt(src_counts * trg_counts)
    counts -= largest
    kept = counts > _LEAST_COUNT
    return prior + sparse.csr_array((counts[kept], (sources[kept], targets[kept])), prior.shape)
