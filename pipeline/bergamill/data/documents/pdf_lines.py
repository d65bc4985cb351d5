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
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._handle, index + len(text) // 2, x, y)
        size, _ = self._size_and_slope(index + len(text) // 2)
        return _Word(
            text, min(first.left, last.left), max(first.right, last.right), self._height - y.value, size, index
        )

    def _without_note_mark(self, word: _Word, usual: _Word) -> str:
        """Return a word without the raised figure that points to a footnote."""
        mark = _NOTE_MARK.search(word.text)
        if not mark:
            return word.text
        _, bottom, _, _ = self._text_page.get_charbox(word.start + mark.start())
        is_raised = 0.2 < (usual.depth - (self._height - bottom)) / usual.size < 0.7
        return word.text[: mark.start()] + word.text[mark.end() :] if is_raised else word.text

    def _line(self, words: list[_Word]) -> Line:
        usual = sorted(words, key=lambda word: word.size)[len(words) // 2]
        text = " ".join(filter(None, (self._without_note_mark(word, usual) for word in words)))
        text = _GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), _FALSE_SPACE.sub("", text))
        # PDFium gives a character beyond the basic plane as two.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace(_HYPHEN_AND_BREAK, "-")
        left = min(word.left for word in words)
        return Line(text.strip(), left, max(word.right for word in words), usual.depth, usual.size, self._number)

    def lines(self) -> Iterator[tuple[Line, bool]]:
        """Yield each line or cell in reading order, and whether it is all in a typewriter's font."""
        for found in _LINE.finditer(self.text):
            words = [self._word(word[0], word.start()) for word in _WORD.finditer(self.text, *found.span())]
            # Slanted text is a watermark.
            if not words or abs(math.sin(2 * self._size_and_slope(words[0].start)[1])) > 0.3:
                continue
            for cell in _cells(words):
                line = self._line(cell)
                if line.text:
                    yield line, all(self._is_typewritten(word.start + len(word.text) // 2) for word in cell)


def _cells(words: list[_Word]) -> Iterator[list[_Word]]:
    """Part a line where a gap is too wide for a space, even in justified text."""
    gaps = [max(after.left - word.right, word.left - after.right) for word, after in pairwise(words)]
    widest_space = max(_GAP_BETWEEN_CELLS * words[0].size, 2.5 * min(gaps) if len(gaps) > 1 else 0)
    start = 0
    for end, gap in enumerate(gaps, 1):
        if gap > widest_space:
            yield words[start:end]
            start = end
    yield words[start:]
