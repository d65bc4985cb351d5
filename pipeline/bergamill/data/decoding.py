"""Read lines from a text file as people save it: any compression, BOM, UTF-16, CRLF."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

from bergamill.errors import UserError
from bergamill.text.compression import open_bytes

MAX_LINE_CHARACTERS = 1_000_000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNDECODED = re.compile("[\udc80-\udcff]")
_LINES_TO_JUDGE_ENCODING = 1000


def is_undecoded(text: str) -> bool:
    """Whether `text` holds bytes that were not UTF-8."""
    return not text.isascii() and bool(_UNDECODED.search(text))


def _encoding(head: bytes, name: str) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if head.startswith(b"PK\x03\x04"):
        raise UserError(f"{name} is a zip archive or a spreadsheet. Unpack it, or save it as tab-separated text.")
    if head.count(0) > len(head) / 50:
        raise UserError(f"{name} is not text, or is UTF-16 without a byte order mark. Save it as UTF-8 text.")
    return "utf-8"


def user_lines(path: Path, name: str) -> Iterator[str]:
    """Lines without their ends. Invalid bytes stay as marks for `is_undecoded`, so that no line goes missing."""
    beyond_ascii = undecoded = 0

    def check_encoding() -> None:
        if undecoded > beyond_ascii / 2:
            raise UserError(
                f"{name} is not UTF-8: {undecoded} of its first {beyond_ascii} lines with letters beyond ASCII are"
                " invalid. It is probably in a legacy encoding such as Windows-1252. Save it as UTF-8."
            )

    with open_bytes(path, name) as stream:
        head = stream.peek(1 << 16)
        # A CR ends a line only in a file that has no LF, as old Mac programs write them.
        newline = "\r" if b"\n" not in head and head.count(b"\r") > 1 else "\n"
        text = io.TextIOWrapper(stream, _encoding(head, name), "surrogateescape", newline)
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise UserError(
                        f"{name}, line {number}, is longer than {MAX_LINE_CHARACTERS:,} characters."
                        " Put one sentence on each line."
                    )
                # Joined files have a byte order mark at the start of each part.
                line = line.rstrip("\r\n").removeprefix("\ufeff")
                if beyond_ascii < _LINES_TO_JUDGE_ENCODING and not line.isascii():
                    beyond_ascii += 1
                    undecoded += is_undecoded(line)
                    if beyond_ascii == _LINES_TO_JUDGE_ENCODING:
                        check_encoding()
                yield line
        except UnicodeError as error:
            raise UserError(f"{name} is damaged ({error}). Save it again as UTF-8.") from error
    check_encoding()
