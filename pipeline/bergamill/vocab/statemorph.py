"""StateMorph (Nouri and Yangarber, 2017): a word is a path through states that each emit a morph, and the best
segmentation is the one that describes the word list in the fewest bits. It is found by simulated annealing."""

import logging
import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy.special import gammaln

from bergamill.vocab.morphs import Cuts, MorphSegmenter
from bergamill.vocab.statemorph_search import LONGEST_MORPH, STATES, count_path, one_pass

log = logging.getLogger(__name__)
# Much hotter or longer, and every word melts into single letters for good.
_TEMPERATURES = np.concatenate([1.3 * 0.99 ** np.arange(40), 0.87 * 0.85 ** np.arange(1, 9)])
# A morph pays for itself only over many words, and they move one at a time. So spelling one starts cheap.
_LEXICON_WEIGHTS = np.linspace(0.05, 1.2, len(_TEMPERATURES)).clip(max=1)
_MOST_COLD_PASSES = 10
_FIRST_CUT_CHANCE = 0.4


def _prequential(counts: np.ndarray, choices: int) -> float:
    """The nats of a sequence with these counts, under a prior of 1/2 for each choice."""
    return gammaln(counts.sum() + choices / 2) - gammaln(choices / 2) - (gammaln(counts + 0.5) - gammaln(0.5)).sum()


class StateMorph(MorphSegmenter):
    def __init__(self, words: Counter[str], seed: int) -> None:
        super().__init__(words)
        self._list, self._rng = sorted(words), np.random.default_rng(seed)
        starts = np.cumsum([0, *map(len, self._list)])
        # Each stretch of a word that could be a morph gets a number, filed by its last letter and its length.
        self._ids: dict[str, int] = {}
        morph_at = np.zeros((starts[-1], LONGEST_MORPH), np.int32)
        for word, first in zip(self._list, starts.tolist(), strict=False):
            for end in range(1, len(word) + 1):
                stretches = (word[start:end] for start in range(end - 1, max(-1, end - LONGEST_MORPH - 1), -1))
                morph_at[first + end - 1, : min(end, LONGEST_MORPH)] = [
                    self._ids.setdefault(each, len(self._ids)) for each in stretches
                ]
        self._sizes = np.fromiter(map(len, self._ids), np.int32, len(self._ids))
        self._letter_cost = math.log(int((self._sizes == 1).sum()) + 1)
        weights = np.array(list(map(self.weight, self._list)))
        self._paths = starts, morph_at, self._random_lengths(), self._rng.integers(STATES, size=starts[-1]), weights
        shapes = (len(self._ids), STATES), (len(self._ids),), (STATES,), (STATES,), (STATES + 1, STATES + 1)
        self._model = tuple(np.zeros(shape, np.int32) for shape in shapes)
        self._barred = np.zeros(len(self._ids), bool)
        for number in range(len(self._list)):
            count_path(number, 1, self._paths, self._model)
        self._anneal()

    def _random_lengths(self) -> np.ndarray:
        """A path is read from its word's end, so any length that fits at each letter makes one."""
        room = np.concatenate([np.arange(1, len(word) + 1) for word in self._list])
        return np.minimum(self._rng.geometric(_FIRST_CUT_CHANCE, len(room)), room).clip(max=LONGEST_MORPH)

    def _pass(self, temperature: float, lexicon_weight: float = 1) -> int:
        noise = -temperature * self._rng.gumbel(size=100_003)
        return one_pass(
            self._rng.permutation(len(self._list)),
            self._paths,
            self._model,
            self._barred,
            lexicon_weight * self._letter_cost,
            noise,
        )

    def _anneal(self) -> None:
        for temperature, weight in zip(_TEMPERATURES, _LEXICON_WEIGHTS, strict=True):
            self._pass(temperature, weight)
        cost = math.inf
        for _ in range(_MOST_COLD_PASSES):
            self._pass(0)
            before, cost = cost, sum(self.cost().values())
            if cost > before * 0.9999:
                break
        log.info("StateMorph has %d morphs, at %d bits.", np.count_nonzero(self._model[1]), cost)

    def cost(self) -> dict[str, float]:
        """In bits."""
        emitted, uses, _, entries, moves = self._model
        used, sizes = emitted[uses > 0], self._sizes[uses > 0]
        nats = {
            "lexicon": ((used > 0).sum(1) * (sizes + 1)).sum() * self._letter_cost - gammaln(entries + 1).sum(),
            "emissions": sum(
                _prequential(each[each > 0], count) for each, count in zip(used.T, entries, strict=True) if count
            ),
            "transitions": sum(_prequential(row, STATES + 1) for row in moves),
        }
        return {part: float(value) / math.log(2) for part, value in nats.items()}

    def cuts(self) -> Cuts:
        starts, lengths, found = self._paths[0].tolist(), self._paths[2].tolist(), {}
        for word, first in zip(self._list, starts, strict=False):
            morphs, end = [], len(word)
            while end:
                morphs.append(word[end - lengths[first + end - 1] : end])
                end -= len(morphs[-1])
            found[word] = morphs[::-1]
        return found

    def drop(self, morphs: Iterable[str]) -> None:
        self._barred |= self._model[1] == 0
        self._barred[[self._ids[morph] for morph in morphs]] = True
        self._barred &= self._sizes > 1
        self._pass(0)
