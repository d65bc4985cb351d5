"""The evidence that needs no words: the shapes of links, their lengths, and how their sentences end."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bergamill.data.aligning.lattice import MOST_SENTENCES, SHAPES, Box, Link, run_sums
from bergamill.data.aligning.sides import ENDINGS, NEW_PARAGRAPH, Side

# The usual share of each of SHAPES.
_USUAL_SHAPES = np.array([0.75, 0.08, 0.08, 0.025, 0.015, 0.015, 0.008, 0.008, 0.004, 0.004, 0.003, 0.001, 0.001])
# What is usual counts for as much as this many of the documents' own links.
_PRIOR_LINKS = 20
USUAL_SPREAD = 0.13
# A translation's length strays twice as far, in variance, at this many letters as in a very long sentence.
_SHORT = 60
# Without these log odds, a table's stray cells are joined to their neighbours, and that is then learnt as usual.
_ACROSS_PARAGRAPHS = -2.5


def _both(src: np.ndarray, trg: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn each side's [sentences, MOST_SENTENCES] into arrays that broadcast to [sources, targets, shapes]."""
    return src[:, None, SHAPES[:, 0] - 1], trg[None, :, SHAPES[:, 1] - 1]


def length_stray(src: np.ndarray, trg: np.ndarray) -> np.ndarray:
    """Return how far the log ratio of these lengths strays, relative to that of very long sentences."""
    return np.sqrt(1 + 2 * _SHORT / (src + trg))


def _log_chance(lengths: np.ndarray) -> np.ndarray:
    """Return the log density of each run's log length, among the runs of its size in the same box."""
    single = np.log(lengths[:, 0])
    # A few sentences say little of the variance.
    variance = (single.var() * len(single) + 0.3) / (len(single) + 1)
    sizes = np.arange(1, MOST_SENTENCES + 1)
    variances = np.log1p(np.expm1(variance) / sizes)
    means = single.mean() + np.log(sizes) + (variance - variances) / 2
    surprise = (np.log(lengths) - means) ** 2 / variances
    return -0.5 * (np.log(2 * np.pi * variances) + surprise.clip(max=4))


def _joining_odds(side: Side, runs: Sequence[range]) -> np.ndarray:
    """Return for each kind of ending the log odds that a link goes on after it, against those of any ending."""
    inside = np.bincount(side.endings[[k for run in runs for k in run[:-1]]], minlength=ENDINGS)
    last = np.bincount(side.endings[[run[-1] for run in runs]], minlength=ENDINGS)
    share = (inside.sum() + 2) / (inside.sum() + last.sum() + _PRIOR_LINKS)
    weight = _PRIOR_LINKS / 2
    odds = np.log((inside / share + weight) / (last / (1 - share) + weight))
    # Where each sentence is a paragraph, their ends say nothing.
    if np.mean(side.endings % 2) < 0.9:
        odds[NEW_PARAGRAPH] += _ACROSS_PARAGRAPHS
    return odds


class Form:
    """What the links of these documents look like. Without links to learn from, it is what is usual."""

    def __init__(self, src: Side, trg: Side, links: Sequence[Link]) -> None:
        self._src = src
        self._trg = trg
        shapes = Counter((len(link.src), len(link.trg)) for link in links)
        counts = np.array([shapes[a, b] for a, b in SHAPES.tolist()]) + _PRIOR_LINKS * _USUAL_SHAPES
        self.shapes = np.log(counts / counts.sum())

        src_lengths = np.array([src.lengths[link.src].sum() for link in links])
        trg_lengths = np.array([trg.lengths[link.trg].sum() for link in links])
        self._ratio = (trg_lengths.sum() + 3 * trg.lengths.mean()) / (src_lengths.sum() + 3 * src.lengths.mean())
        errors = np.abs(np.log(trg_lengths / src_lengths / self._ratio)) / length_stray(src_lengths, trg_lengths)
        self._spread = (errors.sum() + _PRIOR_LINKS * USUAL_SPREAD) / (len(links) + _PRIOR_LINKS)

        self._src_joining = _joining_odds(src, [link.src for link in links])
        self._trg_joining = _joining_odds(trg, [link.trg for link in links])
        together = np.zeros((ENDINGS, ENDINGS))
        for link in links:
            together[src.endings[link.src[-1]], trg.endings[link.trg[-1]]] += 1
        expected = np.outer(together.sum(1), together.sum(0)) / max(1, len(links))
        self._ending_odds = np.log((together + 2) / (expected + 2))
        disagreements = sum(src.is_fragment[link.src[-1]] != trg.is_fragment[link.trg[-1]] for link in links)
        # Some writers, and some scripts, leave final marks out.
        self._trust_in_marks = max(0.0, 1 - 8 * disagreements / max(1, len(links)))

    def lengths(self, box: Box) -> np.ndarray:
        """Return [sources, targets, shapes]: the log odds of a link's lengths against chance."""
        src_runs = run_sums(self._src.lengths[box.src])
        trg_runs = run_sums(self._trg.lengths[box.trg])
        src, trg = _both(src_runs, trg_runs)
        scale = self._spread * length_stray(src, trg)
        # Laplace's distribution forgives the odd free translation, as the normal one would not.
        linked = -np.abs(np.log(trg) - np.log(src * self._ratio)) / scale - np.log(2 * scale)
        src_chance, trg_chance = _both(_log_chance(src_runs), _log_chance(trg_runs))
        return linked - (src_chance + trg_chance) / 2

    def endings(self, box: Box) -> np.ndarray:
        """Return [sources, targets, shapes]: the log odds of the endings inside a link, and of its two last ones."""
        inner = []
        last = []
        for side, sentences, joining in (
            (self._src, box.src, self._src_joining),
            (self._trg, box.trg, self._trg_joining),
        ):
            endings = side.endings[np.add.outer(sentences, range(MOST_SENTENCES)).clip(max=len(side) - 1)]
            inner.append(joining[endings].cumsum(1) - joining[endings])
            last.append(endings)
        return np.add(*_both(*inner)) + self._ending_odds[_both(*last)]

    def fragments(self, box: Box) -> np.ndarray:
        """Return [sources, targets, shapes]: how many more captions and the like one side of a link has."""
        src, trg = _both(run_sums(self._src.is_fragment[box.src]), run_sums(self._trg.is_fragment[box.trg]))
        return self._trust_in_marks * np.abs(src - trg)
