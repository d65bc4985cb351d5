"""Make longer pairs by joining a block's own.

A model that has seen a small corpus many times recites it. It answers a new sentence with the nearest one that it
knows, and stops where those stop. These pairs can be translated only by reading the source to its end.
"""

import random
from collections.abc import Sequence

from bergamill.align.spans import LinkedPair, Side
from bergamill.config.languages import language
from bergamill.config.settings import Languages

_MAX_JOINED = 4
# Joining is for a corpus of short sentences. Longer lines would only be dropped for their length.
_MAX_JOINED_WORDS = 48
_SHARE_AS_CLAUSES = 0.5
_COMMAS = {".": ",", "।": ","}


class _SideJoiner:
    """Joins two sentences of one language."""

    def __init__(self, sides: Sequence[Side], code: str) -> None:
        self._gap = " " if language(code).has_spaces else ""
        self._written_words = {word for side in sides for word in side.text.split()}

    def _continuing(self, text: str) -> str:
        """Return a sentence without the capital that its place gave it. A name is never seen without its capital."""
        lowered = text[0].lower() + text[1:]
        if len(lowered) == len(text) and lowered.partition(" ")[0] in self._written_words:
            return lowered
        return text

    def __call__(self, first: Side, second: Side, as_clauses: bool) -> Side:
        start = first.text + self._gap
        rest = second.text
        if as_clauses:
            start = first.text[:-1] + _COMMAS[first.text[-1]] + self._gap
            rest = self._continuing(rest)
        moved = [(word_start + len(start), word_end + len(start)) for word_start, word_end in second.words]
        return Side(start + rest, first.words + moved)


def _has_room(first: LinkedPair, second: LinkedPair) -> bool:
    sides = ((first.src, second.src), (first.trg, second.trg))
    return all(a.words and b.words and len(a.words) + len(b.words) <= _MAX_JOINED_WORDS for a, b in sides)


def join_pairs(pairs: Sequence[LinkedPair], rate: float, languages: Languages, rng: random.Random) -> list[LinkedPair]:
    """Append each pair to the one before it with the probability `rate`. Half of the statements become clauses."""
    join_src = _SideJoiner([pair.src for pair in pairs], languages.src)
    join_trg = _SideJoiner([pair.trg for pair in pairs], languages.trg)
    joined: list[LinkedPair] = []
    parts = _MAX_JOINED
    for pair in pairs:
        if parts == _MAX_JOINED or rng.random() >= rate or not _has_room(joined[-1], pair):
            joined.append(pair)
            parts = 1
            continue
        first = joined[-1]
        as_clauses = first.src.text[-1] in _COMMAS and first.trg.text[-1] in _COMMAS
        as_clauses = as_clauses and rng.random() < _SHARE_AS_CLAUSES
        links = [(src + len(first.src.words), trg + len(first.trg.words)) for src, trg in pair.links]
        joined[-1] = LinkedPair(
            join_src(first.src, pair.src, as_clauses), join_trg(first.trg, pair.trg, as_clauses), first.links + links
        )
        parts += 1
    return joined
