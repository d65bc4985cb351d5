"""Read the lines of a PDF's page with PDFium, each with its place and its font."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import pypdfium2
import regex
from pypdfium2 import raw

from bergamill.data.documents.paragraphs import Line
from bergamill.data.documents.pdf_scripts import SHAPED_SCRIPT, ShapedText, is_right_to_left

# PDFium puts this in the place of a hyphen and the line break after it.
_HYPHEN_AND_BREAK = "\x02"
_LINE = re.compile(r"[^\r\n\x02]+\x02?")
_WORD = re.compile(r"[^ ]+")
_TYPEWRITER_FONT = re.compile(rb"mono(?!type)|courier|consol|menlo|typewriter|cursor|code|(?:cm|sf|ec|tx)s?i?tt", re.I)
# Ligatures, the joined forms of Arabic letters, and the radicals that fonts use for Chinese characters.
_GLYPH_FORMS = re.compile("[\u2f00-\u2fdf\ufb00-\ufdef\ufe70-\ufefc]+")
_MARK = "[0-9⁰¹²³⁴-⁹]{1,3}"
# At the start of a note, or at the end of a word that is longer than the unit in m².
_NOTE_MARK = re.compile(rf"^{_MARK}(?=[^\W\d]{{2}}|$)|(?:(?<=[^\W\d]{{3}})|(?<=[.,;:)”»])){_MARK}(?=[.,;:)]?$)")
# Justified Chinese and Japanese have room between their characters, and no spaces.
_FALSE_SPACE = regex.compile(r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}ー、。，]) (?=[\p{Han}\p{Hiragana}\p{Katakana}ー])")
# In font sizes.
_GAP_BETWEEN_CELLS = 1.2


class _Word(NamedTuple):
    text: str
    left: float
    right: float
    depth: float
    size: float
    # The index of its first character, on the page.
    start: int


class PageReader:
    """The text of one page."""

    def __init__(self, page: pypdfium2.PdfPage, number: int) -> None:
        self._text_page = page.get_textpage()
        self._handle = self._text_page.raw
        self._number = number
        self._height = page.get_height()
        points = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(self._text_page.count_chars()))
        self.text = "".join(chr(point) if 0 < point <= 0x10FFFF else "\ufffd" for point in points)
        # PDFium may take a lone narrow column for vertical text, and put each letter on a line of its own.
        self._is_spelt_out = self.text.count("\n") > len(self.text) / 5
        if self._is_spelt_out:
            self.text = self.text.replace("\r\n", "  ")
        needs_glyphs = self._is_spelt_out or SHAPED_SCRIPT.search(self.text)
        self._shaped = ShapedText(page, self._text_page, self.text) if needs_glyphs else None
        self._runs_leftwards = bool(self._shaped) and is_right_to_left(self.text)

    def _depth(self, index: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        return self._height - y.value

    def _line_spans(self) -> list[tuple[int, int]]:
        if not self._is_spelt_out:
            return [found.span() for found in _LINE.finditer(self.text)]
        starts = [word.start() for word in _WORD.finditer(self.text)]
        breaks = [start for before, start in pairwise(starts) if abs(self._depth(before) - self._depth(start)) > 3]
        return list(pairwise([0, *breaks, len(self.text)]))

    def _size_and_slope(self, index: int) -> tuple[float, float]:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        size = raw.FPDFText_GetFontSize(self._handle, index) * math.hypot(matrix.c, matrix.d)
        return max(abs(size), 1), math.atan2(matrix.b, matrix.a)

    def _is_typewritten(self, index: int) -> bool:
        name = ctypes.create_string_buffer(256)
        raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        return bool(_TYPEWRITER_FONT.search(name.value.lower().replace(b"unicode", b"")))

    def _word(self, text: str, index: int) -> _Word:
        first, last = raw.FS_RECTF(), raw.FS_RECTF()
        raw.FPDFText_GetLooseCharBox(self._handle, index, first)
        raw.FPDFText_GetLooseCharBox(self._handle, index + len(text) - 1, last)
        middle = index + len(text) // 2
        size, _ = self._size_and_slope(middle)
        return _Word(text, min(first.left, last.left), max(first.right, last.right), self._depth(middle), size, index)

    def _without_note_mark(self, word: _Word, usual: _Word) -> str:
        """Return a word without the raised figure that points to a footnote."""
        mark = _NOTE_MARK.search(word.text)
        if not mark:
            return word.text
        _, bottom, _, _ = self._text_page.get_charbox(word.start + mark.start())
        is_raised = 0.2 < (usual.depth - (self._height - bottom)) / usual.size < 0.7
        return word.text[: mark.start()] + word.text[mark.end() :] if is_raised else word.text

    def _line(self, words: list[_Word]) -> Line:
        usual = _usual(words)
        text = " ".join(filter(None, (self._without_note_mark(word, usual) for word in words)))
        text = _GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), _FALSE_SPACE.sub("", text))
        # PDFium gives a character beyond the basic plane as two.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace(_HYPHEN_AND_BREAK, "-")
        left = min(word.left for word in words)
        right = max(word.right for word in words)
        if self._runs_leftwards:
            # Seen in a mirror, its paragraphs look like any others.
            left, right = -right, -left
        return Line(text.strip(), left, right, usual.depth, usual.size, self._number)

    def _words(self, start: int, stop: int) -> list[_Word]:
        words = [self._word(word[0], word.start()) for word in _WORD.finditer(self.text, start, stop)]
        if not (words and self._shaped and (self._is_spelt_out or SHAPED_SCRIPT.search(self.text, start, stop))):
            return words
        usual = _usual(words)
        shaped = self._shaped.words(range(start, stop), usual.size)
        return [_Word(word.text, word.left, word.right, usual.depth, usual.size, word.start) for word in shaped]

    def lines(self) -> Iterator[tuple[Line, bool]]:
        """Yield each line or cell in reading order, and whether it is all in a typewriter's font."""
        for start, stop in self._line_spans():
            words = self._words(start, stop)
            # Slanted text is a watermark.
            if not words or abs(math.sin(2 * self._size_and_slope(words[0].start)[1])) > 0.3:
                continue
            for cell in _cells(words):
                line = self._line(cell)
                # A browser also draws a tall letter on the page before its own, where it is hidden.
                if line.text and not SHAPED_SCRIPT.fullmatch(line.text):
                    yield (
                        line,
                        all(self._is_typewritten(min(word.start + len(word.text) // 2, stop - 1)) for word in cell),
                    )


def _usual(words: list[_Word]) -> _Word:
    """Return a word of the line's own size and height, which a raised or a lowered one is not."""
    return sorted(words, key=lambda word: (word.size, word.depth))[len(words) // 2]


def _has_word_between(words: list[_Word], one: _Word, other: _Word) -> bool:
    """Return whether two words that follow each other stand apart only because the text changes direction."""
    return any(min(one.left, other.left) < word.left < max(one.left, other.left) for word in words)


def _cells(words: list[_Word]) -> Iterator[list[_Word]]:
    """Part a line where a gap is too wide for a space, even in justified text."""
    gaps = [max(after.left - word.right, word.left - after.right) for word, after in pairwise(words)]
    widest_space = max(_GAP_BETWEEN_CELLS * words[0].size, 2.5 * min(gaps) if len(gaps) > 1 else 0)
    start = 0
    for end, gap in enumerate(gaps, 1):
        if gap > widest_space and not _has_word_between(words, words[end - 1], words[end]):
            yield words[start:end]
            start = end
    yield words[start:]
