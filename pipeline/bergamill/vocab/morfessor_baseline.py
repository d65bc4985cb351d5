"""Morfessor 2.0's Baseline model, pruned by frequency."""

import logging
import math
import random
from collections import Counter
from collections.abc import Iterable

import morfessor

from bergamill.vocab.morphs import Cuts, MorphSegmenter

# Its search recurses over all halves of a word.
_LONGEST_WORD = 60


def cheapest_cut(word: str, costs: dict[str, float], letter_cost: float) -> list[str]:
    best: list[tuple[float, int]] = [(0, 0)]
    for end in range(1, len(word) + 1):
        starts = range(max(0, end - _LONGEST_WORD), end)
        known = ((start, costs.get(word[start:end], letter_cost if end - start == 1 else math.inf)) for start in starts)
        best.append(min((best[start][0] + cost, start) for start, cost in known))
    morphs, end = [], len(word)
    while end:
        morphs.append(word[best[end][1] : end])
        end = best[end][1]
    return morphs[::-1]


class Morfessor(MorphSegmenter):
    def __init__(self, words: Counter[str], seed: int) -> None:
        super().__init__(words)
        logging.getLogger("morfessor").setLevel(logging.WARNING)
        morfessor.utils.show_progress_bar = False
        random.seed(seed)
        model, learnt = morfessor.BaselineModel(), [word for word in sorted(words) if len(word) <= _LONGEST_WORD]
        if learnt:
            model.load_data((self.weight(word), word) for word in learnt)
            model.train_batch()
        self._cuts = {word: list(model.segment(word) if len(word) <= _LONGEST_WORD else word) for word in words}

    def cuts(self) -> Cuts:
        return self._cuts

    def drop(self, morphs: Iterable[str]) -> None:
        dropped = set(morphs)
        counts = Counter(morph for cut in self._cuts.values() for morph in cut if morph not in dropped)
        total = math.log(counts.total() + 1)
        costs = {morph: total - math.log(count) for morph, count in counts.items()}
        for word, cut in self._cuts.items():
            if not dropped.isdisjoint(cut):
                self._cuts[word] = cheapest_cut(word, costs, total + 1)
