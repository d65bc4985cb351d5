"""What the aligner knows of one language's sentences: their words, lengths and endings."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

import numpy as np
from anyascii import anyascii

from bergamill.data.aligning.word_links import STEM_CHARACTERS, Tokens
from bergamill.text.words import words

# The words of a longer sentence would add little, and their cost grows with the square of their number.
MOST_WORDS = 150
_ALIKE_LETTERS = str.maketrans("cqzyjw", "kksiiv", "h'`")
_DOUBLED = re.compile(r"([a-z])\1")
_FINAL_MARKS = (".", "?", "!", ":", ";,")
# A kind of ending is its mark or none, whether a small letter follows, and whether a paragraph ends.
ENDINGS = (len(_FINAL_MARKS) + 1) * 4
# The kinds that end a paragraph, with no small letter after them.
NEW_PARAGRAPH = slice(1, None, 4)

Paragraph = Sequence[str]


def _spelling(word: str) -> str:
    """Return what a word has in common with its cognates and transliterations: how it starts, in Latin letters."""
    latin = anyascii(word).lower()
    if not latin.isalpha():
        return latin
    return _DOUBLED.sub(r"\1", latin.replace("ph", "f").translate(_ALIKE_LETTERS))[:STEM_CHARACTERS]


def _ending(latin: str, following: str, ends_paragraph: bool) -> int:
    last = latin.rstrip("\"'<>)]")[-1:] or " "
    mark = next((number for number, marks in enumerate(_FINAL_MARKS, 1) if last in marks), 0)
    return 4 * mark + 2 * following[:1].islower() + ends_paragraph


class Vocabulary:
    """The ids of one language's stems."""

    def __init__(self) -> None:
        self.stems: dict[str, int] = {}
        # The spellings of each stem's words, with its id.
        self.spellings: set[tuple[str, int]] = set()
        self._words: dict[str, int] = {}

    def _add(self, word: str) -> int:
        stem = word if word[0].isdigit() else word[:STEM_CHARACTERS]
        number = self._words[word] = self.stems.setdefault(stem, len(self.stems))
        self.spellings.add((_spelling(word), number))
        return number

    def encode(self, text: str) -> list[int]:
        found = words(text[: 20 * MOST_WORDS].casefold())[:MOST_WORDS]
        return [self._words[word] if word in self._words else self._add(word) for word in found if word]


class Side:
    """The sentences of all the documents of one language, numbered from 0."""

    def __init__(self, documents: Sequence[Sequence[Paragraph]]) -> None:
        paragraphs = list(chain.from_iterable(documents))
        self.texts = list(chain.from_iterable(paragraphs))
        self._starts = [0, *accumulate(sum(map(len, document)) for document in documents)]
        self.documents = [range(start, stop) for start, stop in pairwise(self._starts)]
        self.vocabulary = Vocabulary()
        self.tokens = Tokens.of([self.vocabulary.encode(text) for text in self.texts])
        # In Latin letters, lengths compare between scripts, and in text that mixes scripts.
        latin = [anyascii(text).replace(" ", "") for text in self.texts]
        self.lengths = np.array([len(text) + 1 for text in latin])
        stops = set(accumulate(map(len, paragraphs)))
        following = [*self.texts[1:], ""]
        self.endings = np.array([_ending(text, following[k], k + 1 in stops) for k, text in enumerate(latin)])
        # It ends in no mark.
        self.is_fragment = self.endings < 4

    def __len__(self) -> int:
        return len(self.texts)

    def document_number(self, sentence: int) -> int:
        return bisect_right(self._starts, sentence) - 1

    def document_of(self, sentence: int) -> range:
        return self.documents[self.document_number(sentence)]

    def text(self, sentences: range, space: str = " ") -> str:
        return space.join(self.texts[sentences.start : sentences.stop])
