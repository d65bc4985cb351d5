"""Read the verses of USFM and USX, without notes, headings and markers."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from usfmtc import USX
from usfmtc.usfmparser import Grammar

from bergamill.data.documents.line_breaks import unbroken
from bergamill.data.formats.lines import whole_text
from bergamill.data.formats.opening import File
from bergamill.data.formats.query import Query
from bergamill.data.formats.xml_units import units
from bergamill.errors import UserError
from bergamill.text.spelling import tidy

_ASIDES = {"note", "figure", "sidebar", "book"}
# Other numbers of a verse or a chapter, references, and the marks of notes.
_ASIDE_STYLES = {"va", "vp", "ca", "cp", "rq", "fm", "cat", "pro"}
_VERSE_CATEGORIES = ("versepara", "list", None)
_BOOK_START = re.compile(r"(?=\\id\s)")
# It parts the chunks of unfoldingWord's texts. The parser would nest all that follows in it.
_CHUNK_MARKER = re.compile(r"\\s5\b")
# A word processor may put a no-break space after a marker or its number, and the parser would lose the verse.
_MARKER = re.compile(r"\\[a-z]+\d?\s+(?:\d[\w,-]*\s)?")
_NUMBER = re.compile(r"\d{1,3}")


class Verse(NamedTuple):
    book: str
    chapter: int
    # A translation may merge several verses.
    first: int
    last: int
    text: str


def _marks_and_texts(element: Element, is_verse_text: bool) -> Iterator[Element | str]:
    """Yield the marks of books, chapters and verses, and the verses' text between them."""
    style = element.get("style", "")
    if element.tag in ("book", "chapter", "verse"):
        yield element
    if element.tag in _ASIDES or style in _ASIDE_STYLES:
        return
    if element.tag == "para":
        # The title of a psalm is verse text where it has a number.
        is_verse_text = Grammar.marker_categories.get(style) in _VERSE_CATEGORIES and style not in ("d", "rem")
    if is_verse_text:
        yield element.text or ""
    for child in element:
        yield from _marks_and_texts(child, is_verse_text)
        is_verse_text = is_verse_text or (child.tag == "verse" and bool(child.get("number")))
        if is_verse_text:
            yield child.tail or ""
    if element.tag in ("para", "cell"):
        yield "\n"


def _verses(root: Element) -> Iterator[Verse]:
    book = ""
    chapter = 1
    found: list[tuple[Verse, list[str]]] = []
    pieces: list[str] = []
    for item in _marks_and_texts(root, False):
        if isinstance(item, str):
            pieces.append(item)
            continue
        # What lies between the end of a verse and the start of the next is in neither.
        pieces = []
        numbers = list(map(int, _NUMBER.findall(item.get("number", ""))))
        if item.tag == "book":
            book = item.get("code", "").upper()
        elif numbers and item.tag == "chapter":
            chapter = numbers[0]
        elif numbers:
            found.append((Verse(book, chapter, min(numbers), max(numbers), ""), pieces))
    for verse, pieces in found:
        yield verse._replace(text=tidy(unbroken("".join(pieces))))


def _parse_usfm(text: str, name: str) -> Element:
    text = _MARKER.sub(lambda marker: marker[0].replace("\u00a0", " "), _CHUNK_MARKER.sub("", text))
    try:
        return USX.fromUsfm(io.StringIO(text)).xml
    except Exception as error:  # The parser has no errors of its own.
        raise UserError(f"{name} is not sound USFM ({error}). Check its markers, or export it again.") from error


def read_verses(file: File, query: Query) -> Iterator[Verse]:
    """Yield the verses of a file's books. One that is not translated yet has no text."""
    if file.format == "usx":
        for root, _ in units(file.source, query.reading.encoding, {"usx"}):
            yield from _verses(root)
    elif file.format == "usfm":
        for book in _BOOK_START.split(whole_text(file.source, query.reading.encoding)):
            if book.strip():
                yield from _verses(_parse_usfm(book, file.name))
    else:
        raise UserError(f"{file.name} is not USFM or USX, as the files beside it are.")
