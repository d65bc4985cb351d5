"""The evidence of a sentence encoder.

Sentences' vectors find the passages. Where a link ends is decided by pieces: each gets its likeness to the most
alike piece on the other side, as in BERTScore. Only the few runs of sentences that this leaves in question are
encoded as wholes.
"""

import tempfile
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bergamill.data.aligning.lattice import MOST_SENTENCES, NEVER, SHAPES, Box, Link, by_shape
from bergamill.data.aligning.sides import Side
from bergamill.data.scoring.encoder import Encoder
from bergamill.text.streams import batched
from bergamill.text.tally import with_progress

# Sentences that are not translations are seldom more alike than this.
_CHANCE_COSINE = 0.5
# Translations are at least this alike in languages that the encoder knows well.
_TRUSTED_COSINE = 0.8
# A piece speaks for a link if it is this much more alike than is usual.
_PIECE_MARGIN = 0.075
_LINKS_AT_ONCE = 2000


class _Vectors:
    """A side's vectors. Those of its pieces take 50 kB a sentence, and are kept on disk."""

    def __init__(self, side: Side, encoder: Encoder) -> None:
        self._side = side
        self._encoder = encoder
        self._counts = np.zeros(len(side), int)
        self._starts = np.zeros(len(side), int)
        sentences = {}
        written = 0
        with tempfile.TemporaryFile() as file:
            for index, sentence, pieces in with_progress(encoder.encode_pieces(side.texts), len(side)):
                sentences[index] = sentence
                self._starts[index] = written
                self._counts[index] = len(pieces)
                written += len(pieces)
                file.write(pieces.astype(np.float16).tobytes())
            file.flush()
            self._pieces = np.memmap(file, np.float16, "r").reshape(written, -1)
        self.sentences = np.array([sentences[index] for index in range(len(side))])

    def wholes(self, runs: Sequence[range]) -> np.ndarray:
        """Return [runs, width]: the vector of each run's text."""
        joined = list(dict.fromkeys(run for run in runs if len(run) > 1))
        vectors = (
            dict(zip(joined, self._encoder.encode(list(map(self._side.text, joined))), strict=True)) if joined else {}
        )
        return np.array([vectors.get(run, self.sentences[run.start]) for run in runs])

    def pieces(self, sentences: range) -> tuple[np.ndarray, np.ndarray]:
        """Return [pieces, width], and where each sentence starts in it."""
        counts = self._counts[sentences]
        parts = [
            self._pieces[start : start + count] for start, count in zip(self._starts[sentences], counts, strict=True)
        ]
        return np.concatenate(parts, dtype=np.float32), counts.cumsum() - counts


def _explained(likeness: np.ndarray, given_starts: np.ndarray, predicted_starts: np.ndarray) -> np.ndarray:
    """Return [given, predicted, MOST_SENTENCES]: how alike a sentence's pieces are to those of each run."""
    best = np.maximum.reduceat(likeness, given_starts)
    # Most of the sentences in a box are not translations of each other.
    best -= np.median(best) + _PIECE_MARGIN
    padded = np.pad(best, ((0, MOST_SENTENCES), (0, 0)), "edge")
    runs = np.stack([padded[size : size + len(best)] for size in range(MOST_SENTENCES)], axis=2)
    summed = np.add.reduceat(np.maximum.accumulate(runs, axis=2), predicted_starts, axis=1)
    # By the plain sum, a short sentence would have no say in where it belongs.
    return summed / np.sqrt(np.diff(predicted_starts, append=best.shape[1]))[:, None]


class Meaning:
    """Compares the sentences of two sides by an encoder's vectors."""

    def __init__(self, src: Side, trg: Side, encoder: Encoder) -> None:
        self.src = _Vectors(src, encoder)
        self.trg = _Vectors(trg, encoder)
        # In a language that the encoder hardly knows, all sentences are alike.
        sources, targets = (side.sentences[:: 1 + len(side.sentences) // 300] for side in (self.src, self.trg))
        # The lower half has no translations in it, however few the sentences are.
        low, middle = np.quantile(sources @ targets.T, (0.16, 0.5))
        self.chance = max(_CHANCE_COSINE, float(middle + 3 * (middle - low)))
        # The links that `compare_wholes` was given, by their first source, each with its cosine.
        self._candidates: dict[int, list[tuple[Link, float]]] = defaultdict(list)

    def trust(self, links: Sequence[Link]) -> float:
        """Return how well the encoder knows the languages, from 0 to 1, by how alike it finds the linked sentences."""
        cosines = [(self.src.sentences[link.src] @ self.trg.sentences[link.trg].T).max() for link in links]
        return float(np.interp(np.median(cosines), (_CHANCE_COSINE, _TRUSTED_COSINE), (0, 1)))

    def confirms(self, link: Link) -> bool:
        """Tell whether a link joins two single sentences that are as alike as translations are."""
        if len(link.src) > 1 or len(link.trg) > 1:
            return False
        return self.src.sentences[link.src[0]] @ self.trg.sentences[link.trg[0]] > max(_TRUSTED_COSINE, self.chance)

    def sentences(self, box: Box) -> np.ndarray:
        """Return [sources, targets, shapes]: how much more alike than by chance two single sentences are."""
        cosines = self.src.sentences[box.src] @ self.trg.sentences[box.trg].T
        return (cosines - self.chance).clip(min=0)[:, :, None] * (SHAPES.sum(1) == 2)

    def pieces(self, box: Box) -> np.ndarray:
        """Return [sources, targets, shapes]: the likeness of a link's pieces."""
        src, src_starts = self.src.pieces(box.src)
        trg, trg_starts = self.trg.pieces(box.trg)
        likeness = src @ trg.T
        return by_shape(_explained(likeness, src_starts, trg_starts), _explained(likeness.T, trg_starts, src_starts))

    def compare_wholes(self, links: Sequence[Link]) -> None:
        for batch in batched(links, _LINKS_AT_ONCE):
            products = self.src.wholes([link.src for link in batch]) * self.trg.wholes([link.trg for link in batch])
            for link, cosine in zip(batch, products.sum(1).tolist(), strict=True):
                self._candidates[link.src.start].append((link, cosine))

    def wholes(self, box: Box) -> np.ndarray:
        """Return [sources, targets, shapes]: how alike the sides of each compared link are. No other can be made."""
        likeness = np.full((len(box.src), len(box.trg), len(SHAPES)), NEVER)
        shapes = SHAPES.tolist()
        for i, source in enumerate(box.src):
            for link, cosine in self._candidates[source]:
                if link.trg.start in box.trg:
                    shape = [len(link.src), len(link.trg)]
                    place = (i, link.trg.start - box.trg.start, shapes.index(shape))
                    likeness[place] = (cosine - _TRUSTED_COSINE) * sum(shape) / 2
        return likeness
