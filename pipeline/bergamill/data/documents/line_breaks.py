"""Join the lines of a paragraph, and mend the words and addresses that were broken across them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, starmap

import regex

SOFT_HYPHEN = "\u00ad"
UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\u3001-\u303f\u30fb\u30fc"
    r"\uff01-\uff60]"
)
_BREAK_IN_UNSPACED_TEXT = regex.compile(rf"(?<={UNSPACED})[ \t]*\n[ \t\n]*(?={UNSPACED})")
_WORD = r"[\p{L}\p{M}]+"
_BROKEN_WORD = regex.compile(rf"(?r)({_WORD})[-\u2010]$")
_FIRST_WORD = regex.compile(_WORD)
_WHOLE_WORD = regex.compile(rf"{_WORD}(?:[-\u2010]{_WORD})*")
# As the "und" of "Ein- und Ausgang".
_AFTER_SUSPENDED_HYPHEN = regex.compile(rf"(?<=\p{{L}}- ){_WORD}")
# Where words are not broken, fewer lines than this end in a hyphen.
_HYPHENATED = 0.05
_OPEN_ADDRESS = regex.compile(r"(?:https?:|www\.)(?:\S*[-/._=#?&])?$")
_REST_OF_ADDRESS = regex.compile(r"[^\s\p{Lu}(]\S*?(?:[/_=)]|\.\w)|[^\s(]*(?:/|\.html)")


def unbroken(text: str) -> str:
    """Return text without the line breaks that stand for no space, as in Chinese, and without soft hyphens."""
    if text.isascii():
        return text
    return _BREAK_IN_UNSPACED_TEXT.sub("", text).replace(SOFT_HYPHEN, "")


def ends_in_broken_word(line: str) -> bool:
    return line.endswith(SOFT_HYPHEN) or bool(_BROKEN_WORD.match(line))


def ends_in_open_address(line: str) -> bool:
    return bool(_OPEN_ADDRESS.search(line.rpartition(" ")[2]))


class LineJoiner:
    """Tells a hyphen that breaks a word from one that belongs to it, by how the same text spells its words."""

    def __init__(self, lines: Iterable[str]) -> None:
        lines = list(lines)
        text = "\n".join(lines).lower().replace("\u2010", "-")
        self._words = Counter(_WHOLE_WORD.findall(text))
        self._compounds: Counter[tuple[str, str]] = Counter()
        for word, count in self._words.items():
            for parts in pairwise(word.split("-")):
                self._compounds[parts] += count
        self._first_parts = {first for first, _ in self._compounds}
        self._conjunctions = {word for word, n in Counter(_AFTER_SUSPENDED_HYPHEN.findall(text)).items() if n > 1}
        breaks = filter(None, starmap(_broken_parts, pairwise(lines)))
        leads = [self._lead_of_one_word(*parts) for parts in breaks]
        # Some typesetters break lines only at the hyphens that words have anyway.
        whole_words = sum(lead > 0 for lead in leads)
        compounds = sum(lead < 0 for lead in leads)
        self._is_hyphenated = whole_words > compounds / 4 or (not compounds and len(leads) > _HYPHENATED * len(lines))

    def _lead_of_one_word(self, first: str, second: str) -> int:
        """Return how much more often the text has the parts as one word than with a hyphen between them."""
        return self._words[(first + second).lower()] - self._compounds[first.lower(), second.lower()]

    def _between_parts(self, first: str, second: str) -> str:
        if lead := self._lead_of_one_word(first, second):
            return "" if lead > 0 else "-"
        if second in self._conjunctions:
            return "- "
        changes_case = first.isupper() != second[0].isupper() and not second.isupper()
        # The broken part itself is one of its occurrences.
        is_likely_compound = first.lower() in self._first_parts and self._words[second.lower()] > 1
        return "-" if changes_case or is_likely_compound or not self._is_hyphenated else ""

    def _with_break_mended(self, line: str, following: str) -> str:
        if line.endswith(SOFT_HYPHEN):
            return line
        if ends_in_open_address(line) and (line[-1] == "-" or _REST_OF_ADDRESS.match(following)):
            return line
        if parts := _broken_parts(line, following):
            return line[:-1] + self._between_parts(*parts)
        is_inside_word = line[-1] in "-/—–" and line[-2:-1].strip()
        return line if is_inside_word else f"{line}\n"

    def join(self, lines: Sequence[str]) -> str:
        """Return the lines of a paragraph as one text."""
        mended = [self._with_break_mended(line, following) for line, following in pairwise(lines)]
        return unbroken("".join([*mended, lines[-1]])).replace("\n", " ")


def _broken_parts(line: str, following: str) -> tuple[str, str] | None:
    first = _BROKEN_WORD.match(line)
    second = first and _FIRST_WORD.match(following)
    return (first[1], second[0]) if second else None
