"""Cut text into words by ICU's rules, which also work in scripts without spaces."""

import re

from icu4py.breakers import WordBreaker

Span = tuple[int, int]
# The span of the space that a tokenizer puts before a text.
LEADING_SPACE = (-1, 0)
# Latin, Greek and Cyrillic text in which no mark can join two words, but for an apostrophe between letters.
# A pattern cuts it as ICU does, and faster.
_PLAIN = re.compile(r"""(?:[0-9A-Za-zÀ-ÖØ-öø-ʯḀ-ỿΑ-ΡΣ-ώЀ-ѿ !?()"/“”„«»–—-]++|[.,:;](?!\w)|(?<!\d)['’](?!\d))*+""")
_WORD = re.compile(r"\w++(?:['’]\w++)*+|\S")


def word_spans(text: str) -> list[Span]:
    """Return where each word or punctuation mark starts and ends."""
    if _PLAIN.fullmatch(text):
        return list(map(re.Match.span, _WORD.finditer(text)))
    return icu_spans(text)


def icu_spans(text: str) -> list[Span]:
    """Return what `word_spans` does, always by asking ICU."""
    # ICU's own offsets count UTF-16 units, so they are wrong for Python after an emoji.
    spans = []
    start = 0
    for segment in WordBreaker(text, ""):
        if not segment.isspace():
            spans.append((start + len(segment) - len(segment.lstrip()), start + len(segment)))
        start += len(segment)
    return spans


def words(text: str) -> list[str]:
    """Return the text of each of `word_spans`, with no white space inside it."""
    return ["".join(text[start:end].split()) for start, end in word_spans(text)]


def count_words(text: str, has_spaces: bool) -> int:
    """Count the words between spaces, or by ICU's rules in a script that has no spaces."""
    return len(text.split()) if has_spaces else len(word_spans(text))
