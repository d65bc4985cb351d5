"""Find the pairs whose target repeats the source, in any language, and measure how much a corpus leaves untranslated.

Names are shared by right, so only words without a capital count.
"""

from collections.abc import Sequence

import regex

from bergamill.config.languages import Language
from bergamill.data.cleaning.identification import are_close
from bergamill.text.placeholders import blank_verbatim
from bergamill.text.streams import Row

_WORD = regex.compile(r"[\p{L}\p{M}'’]+")
# A shorter text may be a term or a command that both languages use.
_FEWEST_WORDS = 5
# Mixed speech and loans reach far over a half in good pairs, so only a near copy is surely wrong.
_COPY_SHARE = 0.9
# Where the usual pair shares this much, the languages are so close that a sentence may be the same in both.
_USUAL_SHARE_WHEN_CLOSE = 0.35
_FEWEST_PAIRS = 50
_PROBE_CHARACTERS = 10


def copied_share(src: str, trg: str) -> float | None:
    """Return the share of the target's letters that are in words of the source, or None if it has too few words."""
    words = [word for word in _WORD.findall(blank_verbatim(trg)) if not word[0].isupper()]
    if len(words) < _FEWEST_WORDS:
        return None
    in_source = set(_WORD.findall(src.lower()))
    return sum(len(word) for word in words if word in in_source) / sum(map(len, words))


def usual_share(sample: Sequence[Row], src: Language, trg: Language) -> float | None:
    """Return the median of `copied_share`, or None if the languages share most of their words anyway."""
    if are_close(src.code, trg.code):
        return None
    shares = sorted(share for row in sample if (share := copied_share(row[0], row[1])) is not None)
    usual = shares[len(shares) // 2] if len(shares) >= _FEWEST_PAIRS else 0
    # A corpus of mere copies shows nothing about its languages.
    return None if _USUAL_SHARE_WHEN_CLOSE <= usual < 1 else usual


def _is_copy(src: str, trg: str) -> bool:
    # Most pairs fail this quick test.
    third = len(trg) // 3
    if trg[third : third + _PROBE_CHARACTERS] not in src and trg[2 * third : 2 * third + _PROBE_CHARACTERS] not in src:
        return False
    return (copied_share(src, trg) or 0) >= _COPY_SHARE


def check(sources: Sequence[str], targets: Sequence[str]) -> list[bool]:
    return [not _is_copy(src, trg) for src, trg in zip(sources, targets, strict=True)]
