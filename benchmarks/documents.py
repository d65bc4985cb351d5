"""Measure how many of a book's sentences come whole out of its PDF, beside PDFium's plain text.

python -m benchmarks.documents LANGUAGE BOOK.pdf REFERENCE

The reference is the same book in a format with paragraphs: an EPUB, or a folder of its web pages.
"""

import argparse
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import pypdfium2

from bergamill.data.documents.dataset import read_dataset
from bergamill.data.formats.query import Query
from bergamill.data.formats.source import Source
from bergamill.data.sentences import split_sentences
from bergamill.text.spelling import tidy

_SHORTEST_BYTES = 60
# The editions differ in their quotation marks, and in print a link is followed by its address.
_DIFFERENCES = re.compile(r"""\s*\((?:https?|ftp|mailto):\S*\)|["“”„'’‘«»`]""")


def _ours(path: Path, code: str) -> list[str]:
    return [text for (text,) in read_dataset([Source.of(path)], Query((code,)), None)]


def _plain(path: Path, _: str) -> list[str]:
    pages = (page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))
    return [tidy(" ".join(pages).replace("\ufffe", ""))]


def _sentences(paragraphs: Iterable[str], code: str) -> list[str]:
    texts = (_DIFFERENCES.sub("", paragraph).replace("\u00a0", " ") for paragraph in paragraphs)
    return [sentence for text in texts for sentence in split_sentences(text, code)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("language")
    parser.add_argument("pdf", type=Path)
    parser.add_argument("reference", type=Path)
    arguments = parser.parse_args()
    code = arguments.language
    reference = _sentences(_ours(arguments.reference, code), code)
    wanted = [text for text in reference if len(text.encode()) > _SHORTEST_BYTES and text.endswith((".", "。"))]
    readers: dict[str, Callable[[Path, str], list[str]]] = {"Bergamill": _ours, "PDFium's plain text": _plain}
    for name, read in readers.items():
        start = time.process_time()
        paragraphs = read(arguments.pdf, code)
        seconds = time.process_time() - start
        found = set(_sentences(paragraphs, code))
        share = sum(text in found for text in wanted) / len(wanted)
        print(f"{name}: {share:.1%} of {len(wanted):,} sentences, in {seconds:.1f} CPU seconds")


if __name__ == "__main__":
    main()
