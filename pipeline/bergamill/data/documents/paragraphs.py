"""Gather lines into paragraphs, by where they stand on the page."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from bergamill.data.documents.line_breaks import UNSPACED, LineJoiner, ends_in_broken_word

SENTENCE_END = regex.compile(r"(?r)[\p{Sentence_Terminal}…:][\p{Pe}\p{Pf}\p{Pi}\"']*$")
_BULLET = regex.compile(r"(?:[•◦▪▫■□●○‣⁃∙·➢►✓\uf000-\uf0ff]|[-*+](?= ))\s*")
_ITEM_NUMBER = regex.compile(r"\(?(?:\d{1,2}(?:\.\d{1,2})*[.)]|[a-z]\))\s")
# The dots that lead to a page number, in a table of contents.
_LEADER = regex.compile(r"(?r)(?:[.·…] ?){4} ?(?:\d+|[ivxlc]+|(?:\. ?){4})$")
_FIRST_WORD = regex.compile(rf"{UNSPACED}{{1,3}}|[^ ]+?(?={UNSPACED}| |$)")
# In font sizes. A narrower column is one of a table.
_NARROWEST_COLUMN = 11
_LARGEST_INDENT = 4
_SAME_SIZE = 0.07
_PARAGRAPH_GAP = 1.25
_NEIGHBOURS = 6


@dataclass(slots=True)
class Line:
    """A line of text, or the part of one that lies in a cell of a table."""

    text: str
    left: float
    right: float
    # From the top of the page to the baseline.
    depth: float
    # The size of its font, in the same unit.
    size: float
    page: int = 0


def has_same_size(line: Line, size: float) -> bool:
    return abs(line.size - size) <= _SAME_SIZE * size


def usual_spacing(lines: Sequence[Line]) -> float:
    """Return the distance between two lines of a paragraph, in font sizes."""
    steps = [(below.depth - line.depth) / line.size for line, below in pairwise(lines) if below.page == line.page]
    steps = [step for step in steps if step > 0.8]
    return statistics.quantiles(steps, method="inclusive")[0] if len(steps) > 1 else 1.2


def is_full(line: Line, following: Line, margin: float) -> bool:
    """Return whether the next line's first word would not have fitted on this one."""
    word = _FIRST_WORD.match(following.text)
    character_width = (following.right - following.left) / len(following.text)
    # A typesetter may leave a little room, to even out the lines.
    return line.right + (len(word[0] if word else "") + 3) * character_width > margin


def _runs_on(lines: Sequence[Line], index: int, spacing: float) -> bool:
    """Return whether a line's paragraph goes on in the next line."""
    line, following = lines[index : index + 2]
    if not has_same_size(following, line.size) or _BULLET.match(following.text) or _LEADER.match(line.text):
        return False
    step = (following.depth - line.depth) / line.size if following.page == line.page else None
    if step is not None and abs(step) < 0.5:
        return False
    if ends_in_broken_word(line.text):
        return True
    ends_sentence = bool(SENTENCE_END.match(line.text)) and not line.text.endswith(("http:", "https:"))
    is_just_below = step is not None and 0 < step < _PARAGRAPH_GAP * spacing
    # Such a line is in another cell of a table.
    is_aside = following.left > line.left + 2 * _LARGEST_INDENT * line.size or following.right < line.left - line.size
    if is_just_below and is_aside:
        return False
    # What is not just below may be in the next column, on the next page, or past a picture.
    if not is_just_below and (ends_sentence or (step is not None and step > 0)):
        return False
    margin = max(
        other.right
        for other in lines[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS]
        if abs(other.left - line.left) < _LARGEST_INDENT * line.size and has_same_size(other, line.size)
    )
    is_wide = margin - line.left > _NARROWEST_COLUMN * line.size
    share_of_column = (line.right - line.left) / max(margin - line.left, 1)
    if not ends_sentence and is_wide and share_of_column > (0.6 if following.text[0].islower() else 0.9):
        return True
    if ends_sentence and (_ITEM_NUMBER.match(following.text) or following.left > line.left + line.size / 2):
        return False
    goes_on_in_cell = following.text[0].islower() and is_just_below and " " in line.text
    return (is_wide or goes_on_in_cell) and is_full(line, following, margin)


def _groups(lines: Sequence[Line], spacing: float) -> Iterator[list[str]]:
    group: list[str] = []
    for index, line in enumerate(lines):
        group.append(line.text)
        if index + 1 == len(lines) or not _runs_on(lines, index, spacing):
            yield group
            group = []


def paragraphs_of(lines: Sequence[Line], spacing: float | None = None) -> Iterator[str]:
    """Yield the paragraphs of lines that are in reading order, without bullets and tables of contents."""
    joiner = LineJoiner(line.text for line in lines)
    for group in _groups(lines, spacing or usual_spacing(lines)):
        if not _LEADER.match(group[-1]):
            text = joiner.join(group)
            bullet = _BULLET.match(text)
            yield text[bullet.end() :] if bullet else text
