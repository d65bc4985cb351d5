"""Read plain text whose paragraphs are broken over lines of a fixed width."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

import regex

from bergamill.data.documents.paragraphs import SENTENCE_END, Line, is_full, paragraphs_of
from bergamill.data.documents.running_heads import without_running_heads

# A character is half as wide as a line is high.
_SIZE = 2
_NARROWEST = 30
_WIDEST = 135
_FEWEST_BREAKS = 3
_LINES_AT_ONCE = 50_000
_INNER_SENTENCE_END = regex.compile(r"\w\w\p{Sentence_Terminal}(?: +\p{L}|(?<![.!?])\p{L})")
# A rule under a heading, a row of a drawn table, or a shell's prompt.
_NOT_PROSE = re.compile(r"[-=_~*+#| ]{3,}$|[|│].*[|│]$|\$ [a-z.]")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    shown = (character for character in text if unicodedata.category(character) != "Mn")
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in shown)


def _lines(texts: Iterable[str]) -> list[Line]:
    lines = []
    page = 0
    row = 0
    for text in texts:
        if "\f" in text:
            page += 1
            row = 0
        row += 1
        text = text.replace("\f", "").expandtabs().rstrip()
        if (stripped := text.lstrip()) and not _NOT_PROSE.match(stripped):
            lines.append(Line(stripped, len(text) - len(stripped), _width(text), row * _SIZE, _SIZE, page))
    return lines


def is_wrapped(texts: list[str]) -> bool:
    """Return whether lines end where the next word would not have fitted, and not where a sentence does."""
    lines = _lines(texts)
    breaks = [(line, below) for line, below in pairwise(lines) if below.depth - line.depth == _SIZE]
    if len(breaks) < _FEWEST_BREAKS or any("\t" in text.strip() for text in texts[:20]):
        return False
    widths = sorted(line.right for line, _ in breaks)
    margin = widths[int(0.95 * len(widths))]
    has_edge = _NARROWEST <= margin <= _WIDEST and widths[int(0.75 * len(widths))] > 0.85 * margin
    forced = [line for line, below in breaks if is_full(line, below, margin) and not SENTENCE_END.match(line.text)]
    # Lines of a corpus that are equally long and have no marks are still a sentence each.
    with_inner_end = sum(bool(_INNER_SENTENCE_END.search(line.text)) for line in lines)
    has_paragraphs = len(breaks) < 0.9 * (len(lines) - 1) and any(SENTENCE_END.match(line.text) for line in lines)
    is_prose = has_paragraphs or 0.1 * len(forced) < with_inner_end < 0.95 * len(lines)
    return has_edge and is_prose and len(forced) > len(breaks) / 3


def wrapped_paragraphs(texts: Iterable[str]) -> Iterator[str]:
    """Yield the paragraphs. Where form feeds part the pages, their running heads are left out."""
    texts = iter(texts)
    while block := list(islice(texts, _LINES_AT_ONCE)):
        # A block goes on to the end of its last paragraph.
        for text in islice(texts, _LINES_AT_ONCE):
            if not text.strip():
                break
            block.append(text)
        lines = _lines(block)
        if lines and lines[-1].page:
            pages: list[list[Line]] = [[] for _ in range(lines[-1].page + 1)]
            for line in lines:
                pages[line.page].append(line)
            lines = [line for page in without_running_heads(pages, _SIZE) for line in page]
        yield from paragraphs_of(lines, spacing=1)
