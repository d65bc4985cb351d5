"""Find the running heads, feet and page numbers of a document's pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bergamill.data.documents.paragraphs import SENTENCE_END, Line, usual_spacing

_MOST_ROWS = 2
# A margin is parted from the text by more than this many lines' spacing.
_GAP = 1.4
_PAGE_NUMBER = re.compile(r"\W*(?:\d{1,4}(?:\W+\d{1,4})?|[ivx]{1,6})\W*")
_NUMBER = re.compile(r"\d{1,9}")
_OUTER_NUMBER = re.compile(r"^\d{1,4}\b|\b\d{1,4}$")
_CHARACTERS_COMPARED = 16


class _Margin(NamedTuple):
    """The lines at one edge of a page, the outermost first."""

    lines: list[Line]
    stands_apart: bool


def _margin(page: Sequence[Line], from_top: bool, spacing: float) -> _Margin:
    """Return the rows that a gap parts from the rest of the page, or else the outermost row."""
    lines = sorted(page, key=lambda line: line.depth, reverse=not from_top)
    rows = 1
    for index in range(1, len(lines)):
        step = abs(lines[index].depth - lines[index - 1].depth) / lines[index - 1].size
        if step > _GAP * spacing:
            return _Margin(lines[:index], True)
        rows += step > 0.5
        if rows > _MOST_ROWS:
            break
    return _Margin([line for line in lines if abs(line.depth - lines[0].depth) < line.size / 2], False)


def _traits(margin: _Margin) -> set[object]:
    """Return what a running head shares with others: its first words, or a number that goes with the page's."""
    text = " ".join(line.text for line in margin.lines)
    traits: set[object] = {text}
    # A sentence is the page's own text, unless all of it comes again.
    if not SENTENCE_END.match(text) or text.isupper():
        traits.update(int(number) - margin.lines[0].page for number in _OUTER_NUMBER.findall(text))
        if margin.stands_apart:
            traits.add(_NUMBER.sub("", text)[:_CHARACTERS_COMPARED])
    return traits


def _recurring(margins: list[_Margin], body_size: float) -> Iterator[_Margin]:
    """Yield the margins that stand at a height where most of them have something in common with another."""
    by_height = defaultdict(list)
    for margin in margins:
        by_height[round(2 * margin.lines[0].depth / body_size)].append(margin)
    for group in by_height.values():
        traits = list(map(_traits, group))
        counts = Counter(trait for own in traits for trait in own)
        if sum(any(counts[trait] > 1 for trait in own) for own in traits) > len(group) / 2:
            yield from group


def _small_print(margins: list[_Margin], body_size: float) -> Iterator[_Margin]:
    """Yield the margins that look like a head by themselves, for a page that has none to compare with."""
    for margin in margins:
        is_small = all(line.size < 0.93 * body_size and not SENTENCE_END.match(line.text) for line in margin.lines)
        if is_small and margin.stands_apart:
            yield margin


def without_running_heads(pages: Sequence[list[Line]], body_size: float) -> list[list[Line]]:
    """Return the lines of each page without those of its head and its foot."""
    spacing = usual_spacing([line for page in pages for line in page])
    left_out: set[int] = set()
    for from_top in (True, False):
        margins = [_margin(page, from_top, spacing) for page in pages if page]
        # Chapters' titles stand at one height too.
        margins = [margin for margin in margins if margin.lines[0].size < 1.3 * body_size]
        heads = (_recurring if len(pages) > 1 else _small_print)(margins, body_size)
        left_out.update(id(line) for margin in heads for line in margin.lines)
        left_out.update(id(margin.lines[0]) for margin in margins if _PAGE_NUMBER.fullmatch(margin.lines[0].text))
    return [[line for line in page if id(line) not in left_out] for page in pages]
