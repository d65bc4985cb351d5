"""The probability of each possible link in a box of sentences, summed over all ways to align the box."""

from typing import NamedTuple

import numpy as np

from bergamill.toolchain.jit import compiled

# The numbers of source and target sentences that a link may have.
SHAPES = np.array(
    [(1, 1), (1, 2), (2, 1), (2, 2), (1, 3), (3, 1), (2, 3), (3, 2), (1, 4), (4, 1), (3, 3), (1, 5), (5, 1)]
)
MOST_SENTENCES = int(SHAPES.max())
# The score of what cannot happen. Unlike infinity, it may be subtracted from itself.
NEVER = -1e9


class Box(NamedTuple):
    """Some sentences of each side, by their numbers."""

    src: range
    trg: range


class Link(NamedTuple):
    """Sentences that translate each other."""

    src: range
    trg: range
    probability: float


def run_sums(values: np.ndarray) -> np.ndarray:
    """Return [values, MOST_SENTENCES, ...]: the sum of the run of each size that starts at each value."""
    padded = np.concatenate([values, np.zeros((MOST_SENTENCES, *values.shape[1:]), values.dtype)])
    return np.stack([padded[size : size + len(values)] for size in range(MOST_SENTENCES)], axis=1).cumsum(1)


def by_shape(forward: np.ndarray, reverse: np.ndarray) -> np.ndarray:
    """Return [sources, targets, shapes]: how well a link's sides explain each other's sentences, on average.

    Each direction is [given, predicted, MOST_SENTENCES]: how well each run of given sentences explains one other.
    """
    a, b = (SHAPES - 1).T
    of_targets = run_sums(forward.transpose(1, 2, 0))[:, b, a]
    of_sources = run_sums(reverse.transpose(1, 2, 0))[:, a, b]
    return (of_targets.transpose(2, 0, 1) + of_sources.transpose(0, 2, 1)) / 2


@compiled
def _add(x: float, y: float) -> float:
    """Add two probabilities that are given as logarithms."""
    distance = abs(x - y)
    return max(x, y) + (np.log1p(np.exp(-distance)) if distance < 15 else 0.0)


@compiled
def _forward(scores: np.ndarray, gap: float) -> np.ndarray:
    """Return [n + 1, m + 1]: the summed scores of all paths from the first corner to each point."""
    n, m, _ = scores.shape
    total = np.full((n + 1, m + 1), NEVER)
    # A gap leaves out its sources before its targets, so that it is counted once.
    before_src_gap = np.full(m + 1, NEVER)
    for i in range(n + 1):
        before_trg_gap = NEVER
        for j in range(m + 1):
            linked = NEVER if i or j else 0.0
            for shape in range(len(SHAPES)):
                a, b = SHAPES[shape]
                if a <= i and b <= j:
                    linked = _add(linked, total[i - a, j - b] + scores[i - a, j - b, shape])
            no_trg_gap = _add(linked, before_src_gap[j])
            total[i, j] = _add(no_trg_gap, before_trg_gap)
            before_src_gap[j] = _add(linked + gap, before_src_gap[j])
            before_trg_gap = _add(no_trg_gap + gap, before_trg_gap)
    return total


def link_probabilities(scores: np.ndarray, gap: float) -> tuple[np.ndarray, float]:
    """Return the probability of each link, and the log odds that the box has any.

    `scores` and the probabilities are [sources, targets, shapes], by a link's first sentences. Leaving out a run of
    one side's sentences scores `gap` however long it is, so a box need not start or end where the translation does.
    """
    n, m, _ = scores.shape
    mirrored = np.full_like(scores, NEVER)
    fitting = [(shape, a, b) for shape, (a, b) in enumerate(SHAPES.tolist()) if a <= n and b <= m]
    for shape, a, b in fitting:
        mirrored[: n - a + 1, : m - b + 1, shape] = scores[n - a :: -1, m - b :: -1, shape]
    before = _forward(scores, gap)
    after = _forward(mirrored, gap)[::-1, ::-1]
    through = np.full_like(scores, NEVER)
    for shape, a, b in fitting:
        through[: n - a + 1, : m - b + 1, shape] = before[:-a, :-b] + after[a:, b:]
    return np.exp((through + scores - before[n, m]).clip(-50, 0)), before[n, m] - 2 * gap


def likely_links(probabilities: np.ndarray, box: Box, least: float) -> list[Link]:
    """Return the links that are likelier than `least`, in the order of their sources."""
    links = []
    for i, j, shape in np.argwhere(probabilities > least).tolist():
        a, b = SHAPES[shape].tolist()
        links.append(Link(box.src[i : i + a], box.trg[j : j + b], float(probabilities[i, j, shape])))
    return links


class Claims:
    """Which sentences have a link, so that none gets a second one."""

    def __init__(self, sources: int, targets: int) -> None:
        self.src = bytearray(sources)
        self.trg = bytearray(targets)

    def are_free(self, link: Link) -> bool:
        return not any(self.src[i] for i in link.src) and not any(self.trg[j] for j in link.trg)

    def mark(self, link: Link) -> None:
        self.src[link.src.start : link.src.stop] = b"\1" * len(link.src)
        self.trg[link.trg.start : link.trg.stop] = b"\1" * len(link.trg)

    def take(self, link: Link) -> bool:
        """Claim a link's sentences if all are free, and return whether they were."""
        are_free = self.are_free(link)
        if are_free:
            self.mark(link)
        return are_free
