"""Read text as people save it: with a BOM, in UTF-16, with CRLF, or with some invalid bytes."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from bergamill.data.formats.source import Source, remedy
from bergamill.errors import UserError

MAX_LINE_CHARACTERS = 1_000_000
# A JSON record or an XML unit may be a whole document.
MAX_RECORD_CHARACTERS = 20_000_000
# Stands for invalid bytes, so that no line goes missing. Unicode keeps it for a program's own use.
UNDECODED = "\ufdd0"
codecs.register_error("bergamill-mark", lambda error: (UNDECODED, error.end))
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# An escape in JSON can spell half a character.
_GARBAGE = re.compile(f"[{UNDECODED}\ud800-\udfff]")
_LINES_TO_JUDGE_ENCODING = 1000


def is_undecoded(text: str) -> bool:
    return not text.isascii() and bool(_GARBAGE.search(text))


def marked_encoding(head: bytes) -> str | None:
    """By a byte order mark, or by the zeros that UTF-16 has in every other byte of spaces, digits and Latin."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 50 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


@contextmanager
def open_text(source: Source, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    with source.open() as stream:
        head = stream.peek(1 << 16)
        encoding = marked_encoding(head) or encoding or "utf-8"
        text = head.decode(encoding, "replace")
        if text.count("\0") > len(text) / 500:
            raise UserError(f"{source.name} is not text. Save it as UTF-8 text, such as TSV or CSV.")
        # A CR ends a line only in a file that has no LF, as old Mac programs write them.
        yield io.TextIOWrapper(stream, encoding, "bergamill-mark", "\n" if "\n" in text or "\r" not in text else "\r")


class EncodingJudge:
    """A few invalid lines are damage. Where most lines beyond ASCII are invalid, the encoding is another one."""

    def __init__(self, name: str) -> None:
        self._name, self._beyond_ascii, self._undecoded = name, 0, 0

    @property
    def undecided(self) -> bool:
        return self._beyond_ascii < _LINES_TO_JUDGE_ENCODING

    def see(self, text: str) -> None:
        if self.undecided and not text.isascii():
            self._beyond_ascii += 1
            self._undecoded += UNDECODED in text
            if not self.undecided:
                self.decide()

    def decide(self) -> None:
        if self._undecoded > self._beyond_ascii / 2:
            raise UserError(
                f"{self._name} is not UTF-8: {self._undecoded} of its first {self._beyond_ascii} lines with letters"
                " beyond ASCII are invalid. It is probably in a legacy encoding. Save it as UTF-8, or"
                f" {remedy('encoding: windows-1252')}."
            )


def user_lines(source: Source, encoding: str | None = None, limit: int = MAX_LINE_CHARACTERS) -> Iterator[str]:
    """Lines without their ends."""
    with open_text(source, encoding) as text:
        lines = _bounded(iter(partial(text.readline, limit + 1), ""), source.name, limit)
        # The verdict on the encoding comes before the first lines do, where it can.
        judge, held = EncodingJudge(source.name), []
        for line in lines:
            judge.see(line)
            held.append(line)
            if not judge.undecided or len(held) > 10 * _LINES_TO_JUDGE_ENCODING:
                break
        else:
            judge.decide()
        yield from held
        for line in lines:
            judge.see(line)
            yield line
            if not judge.undecided:
                break
        yield from lines
    judge.decide()


def _bounded(lines: Iterator[str], name: str, limit: int) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) > limit:
            raise UserError(
                f"{name}, line {number}, is longer than {limit:,} characters. Put one sentence or record on each line."
            )
        # Joined files have a byte order mark at the start of each part, and DOS ended files with Ctrl-Z.
        yield line.rstrip("\r\n\x1a").removeprefix("\ufeff")
