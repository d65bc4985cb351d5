"""How fluent a line is, by a model of character sequences that is learnt from the parallel corpus.

As in Monocleaner, the scale is set by real lines, which score about 0.9, and by the same lines with their
characters shuffled, which score about 0.1.
"""

import random
from collections.abc import Sequence

import numpy as np

_ORDER = 5
_BUCKET_BITS = 22
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# How many sightings of a context weigh as much as the shorter context's estimate.
_SMOOTHING = 4.0
_ALPHABET = 10_000


def _sequences(lines: Sequence[str]) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """For each order from 0, the bucket of the sequence that ends at each position; the positions that count;
    and the line of each of those."""
    padding = "\n" * _ORDER
    points = np.frombuffer("".join(f"{padding}{line}\t" for line in lines).encode("utf-32-le"), np.uint32)
    hashes, buckets = np.zeros(len(points), np.uint64), [np.zeros(len(points), np.int64)]
    for back in range(_ORDER):
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ np.roll(points, back)) * _MULTIPLIER
        buckets.append((hashes >> np.uint64(64 - _BUCKET_BITS)).astype(np.int64))
    line_of = np.repeat(np.arange(len(lines)), [len(line) + 1 for line in lines])
    return buckets, np.flatnonzero(points != ord("\n")), line_of


class FluencyModel:
    def __init__(self, lines: Sequence[str], seed: int) -> None:
        rng = random.Random(seed)
        lines = rng.sample(lines, len(lines))
        held = lines[: max(1, min(2000, len(lines) // 10))]
        buckets, counted, _ = _sequences(lines[len(held) :] or held)

        def count(places: np.ndarray) -> np.ndarray:
            return np.bincount(places, minlength=1 << _BUCKET_BITS).astype(np.float32)

        self._whole = [count(each[counted]) for each in buckets[1:]]
        self._contexts = [count(each[counted - 1]) for each in buckets[:-1]]
        real, shuffled = (
            float(np.median(self._log_probabilities(each)))
            for each in (held, ["".join(rng.sample(line, len(line))) for line in held])
        )
        self._real, self._shuffled = real, min(shuffled, real - 0.1)

    def _log_probabilities(self, lines: Sequence[str]) -> np.ndarray:
        """Per character."""
        buckets, counted, line_of = _sequences(lines)
        probability = np.full(len(counted), 1 / _ALPHABET)
        for order, (whole, contexts) in enumerate(zip(self._whole, self._contexts, strict=True)):
            seen = contexts[buckets[order][counted - 1]]
            followed = np.minimum(whole[buckets[order + 1][counted]], seen)
            probability = (followed + _SMOOTHING * probability) / (seen + _SMOOTHING)
        return np.bincount(line_of, np.log(probability)) / np.bincount(line_of)

    def score(self, lines: Sequence[str]) -> list[float]:
        place = (self._log_probabilities(lines) - self._shuffled) / (self._real - self._shuffled)
        return (0.1 + 0.8 * place).clip(0, 1).tolist()
