"""Mend the marks that crawling and tokenizing leave in text."""

import re
from collections.abc import Callable

import regex

from bergamill.text.streams import Row, one_line

_ESCAPES = {
    "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&#91;": "[", "&#93;": "]", "&#124;": "|",
}  # fmt: skip
_ESCAPE = re.compile("|".join(_ESCAPES))
# Joiners spell words in Persian and Indic scripts, so they stay. A soft hyphen goes without splitting its word.
_INVISIBLE = re.compile("[\u00ad\u2060\ufeff]")
_CONTROL = regex.compile(r"[\p{Cc}\p{Co}\u200b]")
_LIST_MARK = re.compile(r"^(?:[-–—*] |[•·▪►●] ?)+")
_WIKI_FOOTNOTE = re.compile(r"\[\d{1,3}\]")
_WIKI_LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]|]*)\]\]")
_WIKI_HEADING = re.compile(r"^={2,6} ?([^=]+?) ?={2,6}$")
_MARKUP: tuple[tuple[re.Pattern[str], str, Callable[[list[str]], object]], ...] = (
    (_LIST_MARK, "", bool),
    (_WIKI_FOOTNOTE, "", sorted),
    (_WIKI_LINK, r"\1", len),
    (_WIKI_HEADING, r"\1", bool),
)
_MARKUP_STARTS = "-–—*•·▪►●="


def repair_text(text: str) -> str:
    """Imported text has single spaces already, and most of it needs nothing."""
    if "&" in text:
        text = _ESCAPE.sub(lambda match: _ESCAPES[match[0]], text)
    return text if text.isprintable() else one_line(_CONTROL.sub(" ", _INVISIBLE.sub("", text)))


def repair_row(row: Row) -> Row:
    """From a pair, also strip bullets, subtitle dashes and wiki markup where the sides disagree on them."""
    if len(row) == 1:
        return (repair_text(row[0]),)
    src, trg = repair_text(row[0]), repair_text(row[1])
    if "[" in src or "[" in trg or src[:1] in _MARKUP_STARTS or trg[:1] in _MARKUP_STARTS:
        for pattern, replacement, aspect in _MARKUP:
            if aspect(pattern.findall(src)) != aspect(pattern.findall(trg)):
                src, trg = one_line(pattern.sub(replacement, src)), one_line(pattern.sub(replacement, trg))
    return src, trg
