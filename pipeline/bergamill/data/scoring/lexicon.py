"""Word translation tables (IBM model 1), learnt from the corpus that they will judge.

A rare word explains any sentence that it was learnt from. So pairs are dealt into folds, and each is
judged by the counts of the other folds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

FOLDS = 8
_ITERATIONS = 5
# In a good pair, this share of words is taken to have no counterpart that the table knows.
_UNEXPLAINED = 0.25
# How much a pair favours words at the same relative place.
_DIAGONAL_TENSION = 3.0
Sentences = Sequence[Sequence[int]]


@dataclass(frozen=True)
class _Cells:
    """Every meeting of a given word with a predicted word in the same pair."""

    key: np.ndarray  # given id in the high half, predicted id in the low one
    token: np.ndarray  # which predicted token
    closeness: np.ndarray  # sums to 1 over each token's cells
    token_ids: np.ndarray
    token_pair: np.ndarray

    @classmethod
    def of(cls, given: Sentences, predicted: Sentences) -> "_Cells":
        given_sizes, sizes = (np.array([len(words) for words in side]) for side in (given, predicted))
        given_ids, ids = (np.fromiter(chain.from_iterable(side), np.int64) for side in (given, predicted))
        token_pair, token_place = _groups(sizes)
        token, given_place = _groups(given_sizes[token_pair])
        pair = token_pair[token]
        distance = (given_place + 0.5) / given_sizes[pair] - (token_place[token] + 0.5) / sizes[pair]
        closeness = np.exp(-_DIAGONAL_TENSION * np.abs(distance))
        key = given_ids[(np.cumsum(given_sizes) - given_sizes)[pair] + given_place] << 32 | ids[token]
        return cls(key, token, closeness / np.bincount(token, closeness)[token], ids, token_pair)


def _groups(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For consecutive groups of these sizes: each member's group, and its place in it."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(len(group)) - (np.cumsum(sizes) - sizes)[group]


def _without_each_fold(index: np.ndarray, fold: np.ndarray, weights: np.ndarray | None, size: int) -> np.ndarray:
    """[size, FOLDS]: sums by index, over all folds but one."""
    counts = np.bincount(index * FOLDS + fold, weights, size * FOLDS).reshape(size, FOLDS)
    return (counts.sum(1, keepdims=True) - counts).astype(np.float32)


@dataclass(frozen=True)
class Lexicon:
    keys: np.ndarray  # sorted
    together: np.ndarray  # [keys, FOLDS]
    given_totals: np.ndarray  # [words, FOLDS]
    frequencies: np.ndarray  # [words, FOLDS], of predicted words

    @classmethod
    def learn(cls, given: Sentences, predicted: Sentences, folds: np.ndarray, words: int) -> "Lexicon":
        cells = _Cells.of(given, predicted)
        keys, entry = np.unique(cells.key, return_inverse=True)
        background = _UNEXPLAINED * np.bincount(cells.token_ids)[cells.token_ids] / len(cells.token_ids)
        probability = np.ones(len(keys))
        for _ in range(_ITERATIONS):
            share = probability[entry] * cells.closeness
            share /= (np.bincount(cells.token, share) + background)[cells.token]
            counts = np.bincount(entry, share)
            probability = counts / np.bincount(keys >> 32, counts)[keys >> 32]
        token_fold = folds[cells.token_pair]
        together = _without_each_fold(entry, token_fold[cells.token], share, len(keys))
        worth_keeping = counts > 0.02
        return cls(
            keys[worth_keeping],
            together[worth_keeping],
            _without_each_fold(cells.key >> 32, token_fold[cells.token], share, words),
            _without_each_fold(cells.token_ids, token_fold, None, words),
        )

    def evidence(self, given: Sentences, predicted: Sentences, folds: np.ndarray) -> np.ndarray:
        """[pairs, 4]: the log odds of a translation against chance, summed; and the counts of words that are
        explained, that are common and yet unexplained, and that are too rare to tell."""
        cells = _Cells.of(given, predicted)
        token_fold = folds[cells.token_pair]
        fold, given_ids = token_fold[cells.token], cells.key >> 32
        entry = np.searchsorted(self.keys, cells.key).clip(max=len(self.keys) - 1)
        together = np.where(self.keys[entry] == cells.key, self.together[entry, fold], 0)
        frequency = self.frequencies[cells.token_ids, token_fold]
        chance = (frequency + 1) / (self.frequencies.sum(0)[token_fold] + len(self.frequencies))
        # A word that was never seen predicts no better and no worse than chance.
        probability = (together + chance[cells.token]) / (self.given_totals[given_ids, fold] + 1)
        lift = np.bincount(cells.token, probability * cells.closeness) / chance
        odds = np.where(frequency > 0, np.log(_UNEXPLAINED + (1 - _UNEXPLAINED) * lift), 0)
        columns = odds, odds > 0.5, (odds < -0.5) & (frequency >= 5), frequency < 2
        return np.stack([np.bincount(cells.token_pair, column, len(given)) for column in columns], axis=1)
