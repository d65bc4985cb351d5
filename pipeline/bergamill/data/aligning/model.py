"""Weigh all the evidence for a link."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bergamill.data.aligning.form import Form
from bergamill.data.aligning.lattice import SHAPES, Box, Link, link_probabilities
from bergamill.data.aligning.lexicon import Lexicon
from bergamill.data.aligning.meaning import Meaning
from bergamill.data.aligning.sides import Side
from bergamill.text.streams import Row


class Weights(NamedTuple):
    """What a gap, a link and each further sentence in it score, and how much each kind of evidence counts."""

    gap: float
    link: float
    joined: float
    shapes: float
    lengths: float
    endings: float
    fragments: float
    words: float
    sentences: float = 0
    pieces: float = 0
    wholes: float = 0


# A search goes by plain log odds, which unrelated text seldom reaches.
SEARCH = Weights(gap=-4, link=0, joined=0, shapes=1, lengths=1, endings=1, fragments=0, words=0.6, sentences=12)
# These make known links likeliest: those of Text+Berg's dev set, as it is and with its captions strewn about, and
# those of made documents in other languages.
_BUILT_IN = Weights(gap=-2.1, link=0.2, joined=0.2, shapes=1.15, lengths=0.78, endings=0.7, fragments=-2.2, words=0.43)
_ENCODER = Weights(
    gap=-1.9, link=-0.75, joined=-1.3, shapes=1.15, lengths=0.41, endings=0.9, fragments=-3.8, words=0.18, pieces=10.4
)
# These are added once the likely links' sides have been encoded as wholes.
_WHOLES = Weights(
    gap=-1.3, link=4, joined=-1, shapes=0, lengths=0, endings=0, fragments=0, words=0, pieces=3.4, wholes=20
)


class Model:
    """Scores the possible links between two sides, and learns from the links that are found."""

    def __init__(self, src: Side, trg: Side, known_pairs: Sequence[Row], meaning: Meaning | None) -> None:
        self.src = src
        self.trg = trg
        self.meaning = meaning
        self.lexicon = Lexicon(src, trg, known_pairs)
        self._form = Form(src, trg, [])
        # Those of the last alignment.
        self.weights = _BUILT_IN
        # How well the encoder knows the languages.
        self.trust = 0.0

    def learn(self, links: Sequence[Link]) -> None:
        self.lexicon.learn(links)
        self._form = Form(self.src, self.trg, links)
        self.trust = self.meaning.trust(links) if self.meaning and links else 0
        weights = Weights(*(1 - self.trust) * np.array(_BUILT_IN) + self.trust * np.array(_ENCODER))
        # Shapes say much where nearly all links are one to one, and little in a free translation.
        one_to_one = np.exp(self._form.shapes[0])
        self.weights = weights._replace(shapes=np.interp(one_to_one, (0.62, 0.93), (0.15, weights.shapes)))

    def choose_among(self, links: Sequence[Link]) -> None:
        """From now on, make only these links, and judge them also by their sides' whole texts."""
        assert self.meaning
        self.meaning.compare_wholes(links)
        self.weights = Weights(*np.array(self.weights) + self.trust * np.array(_WHOLES))

    def probabilities(self, box: Box, weights: Weights) -> tuple[np.ndarray, float]:
        """Return [sources, targets, shapes] for each link of a box, and the log odds that it has any."""
        scores = (
            weights.link
            + weights.joined * (SHAPES.sum(1) - 2)
            + weights.shapes * self._form.shapes
            + weights.lengths * self._form.lengths(box)
            + weights.endings * self._form.endings(box)
            + weights.fragments * self._form.fragments(box)
            + weights.words * self.lexicon.log_odds(box)
        )
        if self.meaning and weights.sentences:
            scores += weights.sentences * self.meaning.sentences(box)
        if self.meaning and weights.pieces:
            scores += weights.pieces * self.meaning.pieces(box)
        if self.meaning and weights.wholes:
            scores += weights.wholes * self.meaning.wholes(box)
        return link_probabilities(scores, float(weights.gap))
