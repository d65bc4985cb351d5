"""Word translation tables (IBM model 1), learnt from the corpus that they will judge.

A rare word explains any sentence that it was learnt from. So the pairs are divided into folds, and each pair is
judged by the counts of the other folds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

FOLDS = 8
_ITERATIONS = 5
# In a good pair, this share of words is taken to have no counterpart that the table knows.
_UNEXPLAINED = 0.25
# How strongly words at the same relative position are favoured, as in fast_align.
_DIAGONAL_TENSION = 3.0
# Entries with a lower expected count are left out of the table.
_MIN_COUNT = 0.02
# Learning has whole arrays for only this many pairs at a time.
_BLOCK_PAIRS = 250
Sentences = Sequence[Sequence[int]]


@dataclass(frozen=True)
class _Cooccurrences:
    """Every combination of a given token and a predicted token of the same sentence pair."""

    # [combinations]: the given word's id in the high 32 bits, and the predicted word's in the low ones.
    key: np.ndarray
    # [combinations]: the index of the predicted token.
    token: np.ndarray
    # [combinations]: the prior probability of the link. It sums to 1 for each predicted token.
    prior: np.ndarray
    # [predicted tokens]: the word's id, and the index of its sentence pair.
    token_ids: np.ndarray
    token_pair: np.ndarray

    @classmethod
    def of(cls, given: Sentences, predicted: Sentences) -> "_Cooccurrences":
        given_lengths, given_ids = _flatten(given)
        lengths, token_ids = _flatten(predicted)
        token_pair, token_position = _group_indices(lengths)
        token, given_position = _group_indices(given_lengths[token_pair])
        pair = token_pair[token]

        distance = (given_position + 0.5) / given_lengths[pair] - (token_position[token] + 0.5) / lengths[pair]
        closeness = np.exp(-_DIAGONAL_TENSION * np.abs(distance))
        prior = closeness / np.bincount(token, closeness)[token]
        given_starts = np.cumsum(given_lengths) - given_lengths
        key = (given_ids[given_starts[pair] + given_position] << 32) | token_ids[token]
        return cls(key, token, prior, token_ids, token_pair)


def _flatten(sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """Return the sentences' lengths, and all their word ids in one array."""
    lengths = np.array([len(sentence) for sentence in sentences])
    return lengths, np.fromiter(chain.from_iterable(sentences), np.int64)


def _group_indices(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each member's group and its position in it, for consecutive groups of these sizes."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    starts = np.cumsum(sizes) - sizes
    return group, np.arange(len(group)) - starts[group]


def _sum_other_folds(counts: np.ndarray) -> np.ndarray:
    """Return [size, FOLDS] from the flat counts of each index and fold: the sums of all the other folds."""
    by_fold = counts.reshape(-1, FOLDS)
    return (by_fold.sum(1, keepdims=True) - by_fold).astype(np.float32)


class _Block(NamedTuple):
    """As much of some pairs' co-occurrences as learning needs, in 12 bytes for each."""

    # [combinations]: the index of its key among all keys, and its prior.
    entry: np.ndarray
    prior: np.ndarray
    # [predicted tokens]: the word's id, its pair's fold, and its number of combinations.
    token_ids: np.ndarray
    token_fold: np.ndarray
    token_links: np.ndarray

    def posterior(self, probability: np.ndarray, background: np.ndarray) -> np.ndarray:
        """Return each combination's probability of being a link, given those of the entries and of chance words."""
        token = np.repeat(np.arange(len(self.token_ids)), self.token_links)
        posterior = probability[self.entry] * self.prior
        return posterior / (np.bincount(token, posterior) + background[self.token_ids])[token]


def _distinct(keys: np.ndarray) -> np.ndarray:
    """Sort the keys in place, and return each once. `np.unique` would copy them."""
    keys.sort()
    return keys[np.concatenate([[True], keys[1:] != keys[:-1]])]


def _places(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return `np.searchsorted`, which waits far less for memory if it is asked in order."""
    order = np.argsort(wanted)
    places = np.empty(len(wanted), np.int32)
    places[order] = np.searchsorted(keys, wanted[order])
    return places


def _keys_and_blocks(given: Sentences, predicted: Sentences, folds: np.ndarray) -> tuple[np.ndarray, list[_Block]]:
    """Return the distinct keys of all co-occurrences, sorted, and the co-occurrences in blocks."""

    def cooccurrences() -> Iterator[tuple[_Cooccurrences, np.ndarray]]:
        for start in range(0, len(given), _BLOCK_PAIRS):
            part = slice(start, start + _BLOCK_PAIRS)
            yield _Cooccurrences.of(given[part], predicted[part]), folds[part]

    keys = _distinct(np.concatenate([_distinct(links.key) for links, _ in cooccurrences()]))
    blocks = []
    for links, pair_folds in cooccurrences():
        entry = _places(keys, links.key)
        blocks.append(
            _Block(entry, links.prior, links.token_ids, pair_folds[links.token_pair], np.bincount(links.token))
        )
    return keys, blocks


@dataclass(frozen=True)
class Lexicon:
    """The expected counts of links in one direction. Each column of counts leaves out one fold."""

    keys: np.ndarray  # [entries], sorted, in the form of _Cooccurrences.key
    together: np.ndarray  # [entries, FOLDS]: links between the two words
    given_totals: np.ndarray  # [words, FOLDS]: all links of a given word
    frequencies: np.ndarray  # [words, FOLDS]: occurrences of a predicted word

    @classmethod
    def learn(cls, given: Sentences, predicted: Sentences, folds: np.ndarray, words: int) -> "Lexicon":
        """Learn by expectation maximisation. `folds` has each pair's fold, and `words` is the number of ids."""
        keys, blocks = _keys_and_blocks(given, predicted, folds)
        entry_given_id = keys >> 32
        frequencies = np.zeros(words * FOLDS, np.int64)
        for block in blocks:
            np.add.at(frequencies, block.token_ids * FOLDS + block.token_fold, 1)
        background = _UNEXPLAINED * frequencies.reshape(words, FOLDS).sum(1) / frequencies.sum()

        probability = np.ones(len(keys))
        counts = np.zeros(len(keys))
        for iteration in range(_ITERATIONS):
            if iteration:
                probability = counts / np.bincount(entry_given_id, counts)[entry_given_id]
                counts.fill(0)
            for block in blocks:
                np.add.at(counts, block.entry, block.posterior(probability, background))

        is_kept = counts > _MIN_COUNT
        kept_index = np.cumsum(is_kept) - 1
        together = np.zeros(is_kept.sum() * FOLDS)
        given_totals = np.zeros(words * FOLDS)
        while blocks:
            block = blocks.pop(0)
            posterior = block.posterior(probability, background)
            fold = np.repeat(block.token_fold, block.token_links)
            kept = is_kept[block.entry]
            np.add.at(together, kept_index[block.entry[kept]] * FOLDS + fold[kept], posterior[kept])
            np.add.at(given_totals, entry_given_id[block.entry] * FOLDS + fold, posterior)
        return cls(keys[is_kept], *map(_sum_other_folds, (together, given_totals, frequencies)))

    def evidence(self, given: Sentences, predicted: Sentences, folds: np.ndarray) -> np.ndarray:
        """Return [pairs, 4] features of how well each given sentence explains the predicted one.

        They are the summed log odds of a translation against chance, and the numbers of words that are explained,
        that are common and yet unexplained, and that are too rare to tell.
        """
        links = _Cooccurrences.of(given, predicted)
        token_fold = folds[links.token_pair]
        link_fold = token_fold[links.token]
        entry = _places(self.keys, links.key).clip(max=len(self.keys) - 1)
        together = np.where(self.keys[entry] == links.key, self.together[entry, link_fold], 0)
        frequency = self.frequencies[links.token_ids, token_fold]
        chance = (frequency + 1) / (self.frequencies.sum(0)[token_fold] + len(self.frequencies))
        # A word that was never seen predicts no better and no worse than chance.
        probability = (together + chance[links.token]) / (self.given_totals[links.key >> 32, link_fold] + 1)
        lift = np.bincount(links.token, probability * links.prior) / chance
        log_odds = np.where(frequency > 0, np.log(_UNEXPLAINED + (1 - _UNEXPLAINED) * lift), 0)

        is_explained = log_odds > 0.5
        is_unexplained = (log_odds < -0.5) & (frequency >= 5)
        is_rare = frequency < 2
        per_token = (log_odds, is_explained, is_unexplained, is_rare)
        return np.stack([np.bincount(links.token_pair, values, len(given)) for values in per_token], axis=1)
