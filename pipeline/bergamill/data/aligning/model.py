"""Weigh all the evidence for a link."""

from collections.abc import Sequence

import numpy as np

from bergamill.data.aligning.form import Form
from bergamill.data.aligning.lattice import SHAPES, Box, Gaps, Link
from bergamill.data.aligning.lexicon import Lexicon
from bergamill.data.aligning.sides import Side
from bergamill.text.streams import Row

_WEIGHTS = {"link": 0.0, "joined": 0.0, "shapes": 1.0, "lengths": 1.0, "endings": 1.0, "words": 0.6}
GAPS = Gaps(first=-4.0, further=-0.5)


class Model:
    """Scores the possible links between two sides, and learns from the links that are found."""

    def __init__(self, src: Side, trg: Side, known_pairs: Sequence[Row]) -> None:
        self.src = src
        self.trg = trg
        self.lexicon = Lexicon(src, trg, known_pairs)
        self._form = Form(src, trg, [])

    def learn(self, links: Sequence[Link]) -> None:
        self.lexicon.learn(links)
        self._form = Form(self.src, self.trg, links)

    def features(self, box: Box) -> dict[str, np.ndarray]:
        """Return each kind of evidence, in an array that broadcasts to [sources, targets, shapes]."""
        return {
            "link": np.ones(1),
            "joined": SHAPES.sum(1) - 2,
            "shapes": self._form.shapes,
            "lengths": self._form.lengths(box),
            "endings": self._form.endings(box),
            "words": self.lexicon.log_odds(box),
        }

    def scores(self, box: Box) -> np.ndarray:
        """Return [sources, targets, shapes]: the log odds of each link against chance."""
        return np.asarray(sum(_WEIGHTS[name] * values for name, values in self.features(box).items()))
