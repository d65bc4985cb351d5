"""Put quotation marks around words and their translation. Many corpora have too few to show that they come in pairs."""

import random

from bergamill.align.spans import LinkedPair, Side
from bergamill.data.copying.conventions import QUOTATION_MARK
from bergamill.text.words import Span

_SOURCE_MARKS = ('""', '""', "“”", "“”", "«»", "„“")
_MOST_WORDS = 6
_TRIES = 4
_SHARE_OF_WHOLE_SENTENCES = 0.25


def _covering(side: Side, words: set[int]) -> Span | None:
    spans = [side.words[word] for word in words if side.word(word)]
    return (min(start for start, _ in spans), max(end for _, end in spans)) if spans else None


def _words_within(side: Side, span: Span) -> set[int]:
    return {index for index, (start, end) in enumerate(side.words) if span[0] <= start < end <= span[1]}


def _phrase(pair: LinkedPair, rng: random.Random) -> tuple[Span, Span] | None:
    """Return a stretch of the source and one of the target whose words are linked to each other alone."""
    spans = sorted(span for span in pair.src.words if span[0] < span[1])
    for _ in range(_TRIES if spans else 0):
        chosen = spans[rng.randrange(len(spans)) :][: rng.randint(1, _MOST_WORDS)]
        src_span = chosen[0][0], chosen[-1][1]
        src_words = _words_within(pair.src, src_span)
        trg_span = _covering(pair.trg, {trg for src, trg in pair.links if src in src_words})
        if not trg_span or not pair.src.text[src_span[0]].isalnum():
            continue
        trg_words = _words_within(pair.trg, trg_span)
        if all(src in src_words for src, trg in pair.links if trg in trg_words):
            return src_span, trg_span
    return None


def with_quotation(pair: LinkedPair, trg_marks: tuple[str, str], rng: random.Random) -> LinkedPair:
    """Return the pair with a phrase or the whole in quotation marks, unless it has such marks."""
    if QUOTATION_MARK.search(pair.src.text + pair.trg.text):
        return pair
    phrase = None if rng.random() < _SHARE_OF_WHOLE_SENTENCES else _phrase(pair, rng)
    src_span, trg_span = phrase or ((0, len(pair.src.text)), (0, len(pair.trg.text)))
    src_marks = rng.choice(_SOURCE_MARKS)
    # The closing marks go in first, since they move no opening one's place.
    for end in (1, 0):
        pair = pair.with_linked_words(
            pair.src.with_new_word((src_span[end], src_span[end]), src_marks[end]),
            pair.trg.with_new_word((trg_span[end], trg_span[end]), trg_marks[end]),
        )
    return pair
