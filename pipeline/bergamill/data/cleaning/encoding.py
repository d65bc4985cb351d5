"""Mend text that was decoded with the wrong encoding, and find what cannot be mended."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from bergamill.text.spelling import tidy

_LOST_CHARACTER = "\ufffd"
# For each encoding that UTF-8 is mistaken for, the first bytes of the characters to look for. ftfy is slow, so it
# sees only the lines in which one of these stands before a continuation byte.
_FIRST_BYTES = {
    "latin-1": bytes(range(0xC2, 0xF1)),
    "cp1252": bytes(range(0xC2, 0xF1)),
    "cp1250": b"\xc3\xc4\xc5\xe2",
    "cp1251": b"\xc3\xd0\xd1",
    "mac-roman": b"\xc3\xe2",
}
_CAPITAL_AND_SPACE = re.compile(r"[ÂÃ]\s")
_LONE_CAPITAL = re.compile(r"(?<!\S)[ÂÃ]\s")
_ZAWGYI_CERTAINTY = 0.95


def _suspect_pattern() -> re.Pattern[str]:
    def characters(values: bytes, encoding: str) -> str:
        return re.escape(values.decode(encoding, "ignore"))

    continuation = bytes(range(0x80, 0xC0))
    firsts = {encoding: characters(values, encoding) for encoding, values in _FIRST_BYTES.items()}
    seconds = [f"(?<=[{first}])[{characters(continuation, encoding)}]" for encoding, first in firsts.items()]
    return re.compile(f"[{''.join(firsts.values())}](?:{'|'.join(seconds)})")


_SUSPECT = _suspect_pattern()


def _mend(text: str) -> str:
    import ftfy

    # ftfy also takes `Â` and `Ã` before a space for mojibake. They are words in some languages, so it needs more proof.
    if _CAPITAL_AND_SPACE.search(text):
        probe = _LONE_CAPITAL.sub("A ", text)
        if ftfy.fix_encoding(probe, restore_byte_a0=False) == probe:
            return text
    return tidy(ftfy.fix_encoding(text))


def mend_texts(texts: Sequence[str]) -> list[str]:
    """Return the texts with mojibake undone: `Türen` for `TÃ¼ren`."""
    return [text if text.isascii() or not _SUSPECT.search(text) else _mend(text) for text in texts]


def has_lost_nothing(texts: Sequence[str], _: Sequence[str]) -> list[bool]:
    return [_LOST_CHARACTER not in text for text in texts]


@cache
def _zawgyi_detector() -> Any:
    from myanmartools import ZawgyiDetector

    return ZawgyiDetector()


def is_not_zawgyi(texts: Sequence[str], _: Sequence[str]) -> list[bool]:
    """Pass Burmese in Unicode. The Zawgyi font gives the same code points to other letters."""
    return [_zawgyi_detector().get_zawgyi_probability(text) < _ZAWGYI_CERTAINTY for text in texts]
