"""Read the paragraphs of a PDF that has a text layer."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pypdfium2
import regex

from bergamill.data.documents.line_breaks import ends_in_open_address
from bergamill.data.documents.paragraphs import SENTENCE_END, Line, paragraphs_of
from bergamill.data.documents.pdf_lines import PageReader
from bergamill.data.documents.running_heads import without_running_heads
from bergamill.data.formats.source import Source
from bergamill.errors import UserError

log = logging.getLogger(__name__)
MAX_PAGES = 10_000
_OCR = "Give it a text layer with an OCR program such as OCRmyPDF, or find the file that it was made from."
# A scanner may stamp its name or a number on each page.
_FEWEST_CHARACTERS = 60
_UNMAPPED = regex.compile(r"[\p{Co}\ufffd\x01\x03-\x08\x0e-\x1f]")
_SIGN_WITHOUT_LETTER = regex.compile(r" \p{M}")
_NOTE_SIZE = 0.93


def _is_scanned(page: pypdfium2.PdfPage, text: str) -> bool:
    """Return whether a page is a picture with next to no text."""
    if len(text.strip()) >= _FEWEST_CHARACTERS:
        return False
    for image in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = image.get_bounds()
        if not text.strip() or (right - left) * (top - bottom) > page.get_width() * page.get_height() / 2:
            return True
    return False


def _read_pages(path: Path, name: str) -> list[list[tuple[Line, bool]]]:
    pages = []
    scanned = 0
    with pypdfium2.PdfDocument(path) as document:
        if len(document) > MAX_PAGES:
            raise UserError(f"{name} has more than {MAX_PAGES:,} pages. Split it.")
        for number in range(len(document)):
            with closing(document[number]) as page:
                reader = PageReader(page, number)
                is_scanned = _is_scanned(page, reader.text)
                scanned += is_scanned
                pages.append([] if is_scanned else list(reader.lines()))
    if not any(pages) or scanned > 0.9 * len(pages):
        raise UserError(f"{name} has no text layer: it is scanned, or its letters are drawn as pictures. {_OCR}")
    # A cover or a few plates are no loss.
    if scanned > max(2, 0.1 * len(pages)):
        log.warning("%s: %d of its %d pages are scanned, and are left out. %s", name, scanned, len(pages), _OCR)
    return pages


def _without_code(pages: list[list[tuple[Line, bool]]]) -> list[list[Line]]:
    """Drop the lines in a typewriter's font, unless they end a sentence of prose or most of the text is such."""
    lengths: Counter[bool] = Counter()
    for page in pages:
        for line, is_typewritten in page:
            lengths[is_typewritten] += len(line.text)
    if lengths[True] > 4 * lengths[False]:
        return [[line for line, _ in page] for page in pages]
    kept: list[list[Line]] = []
    for page in pages:
        kept.append([])
        for line, is_typewritten in page:
            if not is_typewritten or (kept[-1] and _ends_prose(line, kept[-1][-1])):
                kept[-1].append(line)
    return kept


def _ends_prose(line: Line, before: Line) -> bool:
    """Return whether a line is the end of a sentence, such as a long address."""
    is_just_below = 0.5 < (line.depth - before.depth) / line.size < 1.5
    is_open = ends_in_open_address(before.text) or not SENTENCE_END.match(before.text)
    return is_just_below and is_open and line.text.endswith((".", ")", ","))


def _with_footnotes_last(pages: list[list[Line]], body_size: float) -> list[Line]:
    """Return all lines, with the small print at the foot of pages after the rest, where it cuts no sentence."""
    body: list[Line] = []
    notes: list[Line] = []
    for page in pages:
        end = max((line.depth for line in page if line.size > _NOTE_SIZE * body_size), default=float("inf"))
        for line in page:
            (notes if line.depth > end + line.size else body).append(line)
    return body + notes


def _check_letters(text: str, name: str) -> None:
    """Refuse text that has many characters of no script, or vowel signs in the order in which they are drawn."""
    has_loose_signs = len(_SIGN_WITHOUT_LETTER.findall(text)) > max(5, 0.02 * text.count(" "))
    if has_loose_signs or len(_UNMAPPED.findall(text)) > 0.03 * len(text):
        raise UserError(f"{name} has fonts that do not say which letters they draw, so its text is garbled. {_OCR}")


def pdf_paragraphs(source: Source) -> Iterator[str]:
    """Yield the paragraphs without running heads, page numbers, code and the table of contents."""
    try:
        with source.seekable() as path:
            pages = _without_code(_read_pages(path, source.name))
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise UserError(f"{source.name} has a password. Save it without one.") from error
        raise UserError(f"{source.name} is cut off or is not a sound PDF. Save or download it again.") from error
    sizes: Counter[float] = Counter()
    for page in pages:
        for line in page:
            sizes[round(line.size, 1)] += len(line.text)
    _check_letters(" ".join(line.text for page in pages for line in page), source.name)
    if not sizes:
        return
    body_size = max(sizes, key=sizes.__getitem__)
    yield from paragraphs_of(_with_footnotes_last(without_running_heads(pages, body_size), body_size))
