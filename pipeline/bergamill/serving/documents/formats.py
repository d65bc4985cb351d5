"""The file formats that can be translated, and how each is recognised."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bergamill.errors import UserError
from bergamill.messages.po import SIGNATURE as PO_SIGNATURE
from bergamill.messages.subtitles import SIGNATURE as SRT_SIGNATURE
from bergamill.serving.documents import json_messages, po, subtitles, xliff
from bergamill.serving.documents.document import Document, Translated
from bergamill.serving.html_text import translate_html
from bergamill.serving.markup import TextTranslation

_WHOLE_PAGE = r"(?is:\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype\s+html|html[\s>]))"
_LEGACY_CHARSET = re.compile(r"""(?i)(<meta[^>]*charset\s*+=\s*+["']?+)(?!utf-?8)[\w-]+""")
# These would come out as garbage if they were taken for plain text.
_UNSUPPORTED_SUFFIXES = {
    ".adoc", ".asciidoc", ".ass", ".csv", ".docx", ".ftl", ".ipynb", ".jsonl", ".markdown", ".md", ".mdx", ".mo",
    ".odt", ".org", ".pdf", ".properties", ".qmd", ".resx", ".rmd", ".rst", ".rtf", ".ssa", ".strings", ".tex", ".tmx",
    ".toml", ".ts", ".vtt", ".xlsx", ".xml", ".yaml", ".yml",
}  # fmt: skip


@dataclass(frozen=True)
class Format:
    # As --format takes it.
    name: str
    suffixes: tuple[str, ...]
    # What the start of such a file matches.
    signature: re.Pattern[str] | str
    translate: Callable[[Document, TextTranslation], Translated]
    # Whether the translations that the output file has already must stay.
    keeps_translations: bool = False
    # Only a bilingual format has this. It returns each message's key, and whether a person has approved a translation.
    reviews: Callable[[Document], dict[str, bool]] | None = None
    # It returns the text of the second document, with what it lacks from the first.
    merge: Callable[[Document, Document, TextTranslation], Translated] | None = None


def _translate_page(document: Document, translation: TextTranslation, keeps_lines: bool = False) -> Translated:
    page = translate_html(document.text, translation, keeps_lines=keeps_lines)
    if document.text.isascii() and _LEGACY_CHARSET.search(document.text):
        return Translated(page.encode("ascii", "xmlcharrefreplace").decode())
    # The output is UTF-8, whatever the page was.
    return Translated(_LEGACY_CHARSET.sub(r"\1utf-8", page, count=1))


def _translate_html_lines(document: Document, translation: TextTranslation) -> Translated:
    return _translate_page(document, translation, keeps_lines=not re.match(_WHOLE_PAGE, document.text))


PO = Format(
    "po", (".po", ".pot"), PO_SIGNATURE, po.translate_po, keeps_translations=True, reviews=po.reviews, merge=po.merge
)
XLIFF = Format(
    "xliff",
    (".xlf", ".xliff"),
    r"\s*(?:<[?!][^>]*>\s*)*+<(?:\w+:)?xliff\b",
    xliff.translate_xliff,
    keeps_translations=True,
    reviews=xliff.reviews,
    merge=xliff.merge,
)
JSON = Format(
    "json", (".json", ".arb"), r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:', json_messages.translate_json, keeps_translations=True
)
SRT = Format("srt", (".srt",), SRT_SIGNATURE, subtitles.translate_srt)
HTML = Format("html", (".html", ".htm", ".xhtml"), _WHOLE_PAGE, _translate_page)
# What --html reads from stdin: a fragment on each line, or a whole page.
HTML_LINES = Format("html", (), _WHOLE_PAGE, _translate_html_lines)
FORMATS = {each.name: each for each in (PO, XLIFF, JSON, SRT, HTML)}


def format_by_content(head: str) -> Format | None:
    """Return the format that a text starts like, or None for plain text."""
    return next((each for each in FORMATS.values() if re.match(each.signature, head)), None)


def format_of_file(path: Path, head: str) -> Format | None:
    """Return a file's format by its suffix, or else by its start. None is plain text."""
    suffix = path.suffix.lower()
    by_suffix = next((each for each in FORMATS.values() if suffix in each.suffixes), None)
    by_content = format_by_content(head)
    if not by_suffix and suffix in _UNSUPPORTED_SUFFIXES and by_content not in (XLIFF, HTML):
        raise UserError(
            f"{path} is in a format that cannot be translated. Convert it to PO, XLIFF, JSON, SRT or HTML, or add"
            " `--format text` to translate it line for line."
        )
    return by_suffix or by_content
