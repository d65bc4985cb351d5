"""The evidence of words: how much likelier some sentences make those of the other side than chance does."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from bergamill.data.aligning.lattice import MOST_SENTENCES, Box, Link, by_shape
from bergamill.data.aligning.sides import MOST_WORDS, Side
from bergamill.data.aligning.word_links import Tokens, affordable_sample, count_word_links
from bergamill.text.streams import Row
from bergamill.toolchain.jit import compiled

# Two words that are spelt alike count as linked this often.
_COGNATE_COUNT = 1.0
_MOST_COGNATES = 8
# Each word counts as seen this often without a counterpart.
_UNLINKED_COUNT = 0.5
# A word's chance is its share of the box and of this many more words of the whole side. A name that a passage
# repeats then says little of which of its sentences is meant.
_BACKGROUND_WORDS = 1000
_MOST_COMBINATIONS = 3_000_000

EncodedPair = tuple[Sequence[int] | np.ndarray, Sequence[int] | np.ndarray]


@compiled
def _explain(
    given: Tokens,
    predicted: Tokens,
    table: tuple[np.ndarray, np.ndarray, np.ndarray],
    unlinked: np.ndarray,
    rarity: np.ndarray,
    lift: np.ndarray,
) -> np.ndarray:
    """Return [given, predicted, MOST_SENTENCES]: the log odds of a sentence, given each run of sentences.

    `rarity` is one over the chance of each given token. `lift` is a zero for each predicted word, to work in.
    """
    row_starts, columns, shares = table
    n = len(given.starts) - 1
    m = len(predicted.starts) - 1
    odds = np.zeros((n, m, MOST_SENTENCES))
    lifts = np.zeros((n, len(predicted.ids)))
    for i in range(n):
        for token in range(given.starts[i], given.starts[i + 1]):
            word = given.ids[token]
            for entry in range(row_starts[word], row_starts[word + 1]):
                lift[columns[entry]] += shares[entry] * rarity[token]
        lifts[i] = lift[predicted.ids]
        for word in given.ids[given.starts[i] : given.starts[i + 1]]:
            lift[columns[row_starts[word] : row_starts[word + 1]]] = 0
    floor = unlinked[predicted.ids]
    for i in range(n):
        summed = np.zeros(len(predicted.ids))
        for size in range(min(MOST_SENTENCES, n - i)):
            summed += lifts[i + size]
            scale = 1 / max(1, given.starts[i + size + 1] - given.starts[i])
            for j in range(m):
                product = 1.0
                for token in range(predicted.starts[j], predicted.starts[j + 1]):
                    product *= floor[token] + summed[token] * scale
                odds[i, j, size] = np.log(min(max(product, 1e-300), 1e300))
    return odds


def _slice(tokens: Tokens, sentences: range) -> Tokens:
    starts = tokens.starts[sentences.start : sentences.stop + 1]
    return Tokens(starts - starts[0], tokens.within(sentences))


class _Direction:
    """Explains the words of one side by those of the other."""

    def __init__(self, given: Side, predicted: Side, counts: sparse.csr_array, seen: np.ndarray) -> None:
        self._given = given.tokens
        self._predicted = predicted.tokens
        self._chance = np.bincount(given.tokens.ids) / max(1, len(given.tokens.ids))
        # [given words, predicted words]: the share of a predicted word's uses that translate the given word.
        self.shares = sparse.csr_array(counts.multiply(1 / (np.maximum(seen, counts.sum(0)) + _UNLINKED_COUNT)))
        self._unlinked = 1 - self.shares[: len(self._chance)].sum(0)
        self._lift = np.zeros(counts.shape[1])

    def log_odds(self, given: range, predicted: range) -> np.ndarray:
        """Return [given, predicted, MOST_SENTENCES]."""
        tokens = _slice(self._given, given)
        _, index, local = np.unique(tokens.ids, return_inverse=True, return_counts=True)
        rarity = (len(index) + _BACKGROUND_WORDS) / (local[index] + _BACKGROUND_WORDS * self._chance[tokens.ids])
        table = (self.shares.indptr, self.shares.indices, self.shares.data)
        return _explain(tokens, _slice(self._predicted, predicted), table, self._unlinked, rarity, self._lift)


def _cognates(src: Side, trg: Side) -> sparse.csr_array:
    """Return [source words, target words]: the prior counts of the words that are spelt alike."""
    by_spelling = defaultdict(list)
    for spelling, target in trg.vocabulary.spellings:
        by_spelling[spelling].append(target)
    alike = {
        (source, target)
        for spelling, source in src.vocabulary.spellings
        if spelling and len(by_spelling[spelling]) <= _MOST_COGNATES
        for target in by_spelling[spelling]
    }
    sources, targets = np.array(sorted(alike), int).reshape(-1, 2).T
    counts = _COGNATE_COUNT / np.maximum(np.bincount(sources)[sources], np.bincount(targets)[targets])
    return sparse.csr_array((counts, (sources, targets)), (len(src.vocabulary.stems), len(trg.vocabulary.stems)))


def _affordable(pairs: list[EncodedPair]) -> list[EncodedPair]:
    combinations = np.array([len(src) * len(trg) for src, trg in pairs])
    return [pairs[index] for index in affordable_sample(combinations, _MOST_COMBINATIONS)]


class Lexicon:
    """Which words translate each other, by their spelling, by known pairs, and by the links found so far."""

    def __init__(self, src: Side, trg: Side, known_pairs: Sequence[Row]) -> None:
        self._src = src
        self._trg = trg
        self._known = _affordable(
            [(src.vocabulary.encode(row[0]), trg.vocabulary.encode(row[1])) for row in known_pairs]
        )
        self._cognates = _cognates(src, trg)
        self.learn([])

    def learn(self, links: Sequence[Link]) -> None:
        found: list[EncodedPair] = [
            (self._src.tokens.within(link.src)[:MOST_WORDS], self._trg.tokens.within(link.trg)[:MOST_WORDS])
            for link in links
        ]
        pairs = self._known + _affordable(found)
        src = Tokens.of([pair[0] for pair in pairs])
        trg = Tokens.of([pair[1] for pair in pairs])
        counts = count_word_links(src, trg, self._cognates, len(self._known))
        # As with the counts, one use of each word is left out.
        src_seen = np.bincount(src.ids, minlength=counts.shape[0]) - 1 + self._cognates.sum(1)
        trg_seen = np.bincount(trg.ids, minlength=counts.shape[1]) - 1 + self._cognates.sum(0)
        self.forward = _Direction(self._src, self._trg, counts, trg_seen)
        self.reverse = _Direction(self._trg, self._src, sparse.csr_array(counts.T), src_seen)

    def log_odds(self, box: Box) -> np.ndarray:
        """Return [sources, targets, shapes]: the mean of both directions' log odds of a link against chance."""
        return by_shape(self.forward.log_odds(box.src, box.trg), self.reverse.log_odds(box.trg, box.src))
