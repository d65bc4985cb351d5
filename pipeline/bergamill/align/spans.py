"""Carry word links through changes of the text, and down to pieces.

Words are held as spans of characters. A change moves the spans and leaves the links alone, so no
modifier has to know about links, and any segmentation can be mapped, sampled ones too.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate

from bergamill.align.links import Link
from bergamill.text.words import Span, word_spans

# Latin, Greek and Cyrillic letters, digits, Arabic, Devanagari, Hiragana, Han, arrows and emoji.
_NOISE_RANGES = (
    (0x41, 0x5A), (0xC0, 0xD6), (0x3B1, 0x3C9), (0x430, 0x44F), (0x30, 0x39), (0x628, 0x63A),
    (0x915, 0x928), (0x3041, 0x3096), (0x4E00, 0x9FA5), (0x2190, 0x2199), (0x1F600, 0x1F64F),
)  # fmt: skip


@dataclass(frozen=True)
class Side:
    text: str
    words: list[Span]

    @classmethod
    def of(cls, text: str) -> "Side":
        return cls(text, word_spans(text))

    def changed_to(self, text: str) -> "Side":
        """The same words, where they stand in `text`. A word that is gone has an empty span."""
        if text == self.text:
            return self
        place = _moved_offsets(self.text, text)
        return Side(text, [(place[start], place[end]) for start, end in self.words])

    def with_word_after(self, word: int, noise: str) -> "Side":
        """The new word gets the last index, so that links keep their meaning."""
        at, added = self.words[word][1], len(noise) + 1
        moved = [(start + added, end + added) if start >= at else (start, end) for start, end in self.words]
        return Side(f"{self.text[:at]} {noise}{self.text[at:]}", [*moved, (at + 1, at + added)])

    def pieces_of_words(self, pieces: Sequence[Span], with_spaces: bool) -> list[list[int]]:
        word_at = [-1] * (len(self.text) + 1)
        for word, (start, end) in enumerate(self.words):
            word_at[start:end] = [word] * (end - start)
        found: list[list[int]] = [[] for _ in self.words]
        for piece, (start, end) in enumerate(pieces):
            # Most pieces lie within one word, but for the space before it.
            if 0 <= start < end and (word := word_at[end - 1]) >= 0 and word == word_at[start + (word_at[start] < 0)]:
                found[word].append(piece)
                continue
            # All but the last byte of a character have an empty span, at that character.
            covered = set(word_at[start : max(end, start + 1)] if start >= 0 else ()) - {-1}
            # A piece that is only a space starts the next word.
            for word in covered or {word_at[end] if with_spaces else -1} - {-1}:
                found[word].append(piece)
        return found


def _moved_offsets(old: str, new: str) -> list[int]:
    """For each offset in `old`, its end included, the matching one in `new`."""
    # Upper case is what both sides share after a change of case, which may turn one letter into two.
    before, after = old.upper(), new.upper()
    if before.startswith(after):
        moved = [*range(len(after)), *[len(after)] * (len(before) - len(after) + 1)]
    else:
        moved = []
        for _, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
            moved += [min(new_start + step, new_end) for step in range(end - start)]
        moved.append(len(after))
    if (len(before), len(after)) == (len(old), len(new)):
        return moved
    new_offset = [index for index, char in enumerate(new) for _ in char.upper()] + [len(new)]
    return [new_offset[moved[offset]] for offset in accumulate((len(char.upper()) for char in old), initial=0)]


@dataclass(frozen=True)
class LinkedPair:
    src: Side
    trg: Side
    links: list[Link]

    @property
    def links_in_range(self) -> bool:
        last = map(max, zip(*self.links, strict=True))
        return all(word < len(side.words) for word, side in zip(last, (self.src, self.trg), strict=False))

    def changed_to(self, src: str, trg: str) -> "LinkedPair":
        return LinkedPair(self.src.changed_to(src), self.trg.changed_to(trg), self.links)

    def with_inline_noise(self, rng: random.Random) -> "LinkedPair":
        """Put the same noise after two words that are linked to each other alone, if there are any."""
        src_uses, trg_uses = Counter(src for src, _ in self.links), Counter(trg for _, trg in self.links)
        places = [
            (src, trg)
            for src, trg in self.links
            if src_uses[src] == trg_uses[trg] == 1
            and all(start < end for start, end in (self.src.words[src], self.trg.words[trg]))
        ]
        if not places:
            return self
        src, trg = rng.choice(places)
        first, last = rng.choice(_NOISE_RANGES)
        noise = "".join(chr(rng.randint(first, last)) for _ in range(rng.randint(1, 5)))
        links = [*self.links, (len(self.src.words), len(self.trg.words))]
        return LinkedPair(self.src.with_word_after(src, noise), self.trg.with_word_after(trg, noise), links)

    def piece_links(self, src_pieces: Sequence[Span], trg_pieces: Sequence[Span]) -> list[Link]:
        """Every piece of a word is linked to every piece of its translation."""
        # The space before a word is outside the word's HTML tags, so attention must not be led to it.
        of_src = self.src.pieces_of_words(src_pieces, with_spaces=False)
        of_trg = self.trg.pieces_of_words(trg_pieces, with_spaces=True)
        return sorted({(i, j) for src, trg in self.links for i in of_src[src] for j in of_trg[trg]})
