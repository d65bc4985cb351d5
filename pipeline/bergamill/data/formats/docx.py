"""Stream the paragraphs of a Word document."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from bergamill.data.formats.source import Source
from bergamill.data.formats.xml_units import units
from bergamill.messages.elements import attribute, children, tag

# Word Online names it document2.xml.
DOCUMENT = re.compile(r"word/document\d*\.xml")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "nobreakhyphen": "-"}
# Deleted and moved text, a second copy of a text box for older programs, and the readings above Japanese.
_NOT_SHOWN = {"del", "movefrom", "fallback", "rt"}
# The styles of the table of contents and of code. Word names the first in its user's language.
_NOT_PROSE = re.compile(r"(?:TOC|Verzeichnis|TM|TDC|Sumrio|Sommario|Inhopg)\d|.*(?:Code|Preformatted).*")


def _is_struck_or_hidden(run: Element) -> bool:
    marks = [mark for properties in children(run, "rpr") for mark in properties]
    return any(
        tag(mark) in ("strike", "dstrike", "vanish") and attribute(mark, "val") not in ("0", "false", "off")
        for mark in marks
    )


def _is_prose(paragraph: Element) -> bool:
    styles = [style for properties in children(paragraph, "ppr") for style in children(properties, "pstyle")]
    return not any(_NOT_PROSE.fullmatch(attribute(style, "val")) for style in styles)


def _text(element: Element) -> str:
    """Return the text that a paragraph, or a part of one, shows."""
    pieces = []
    for child in element:
        name = tag(child)
        if name == "t":
            pieces.append(child.text or "")
        elif name in _CHARACTERS:
            pieces.append(_CHARACTERS[name])
        # The paragraphs of a text box come by themselves, and a paragraph's properties list its tab stops.
        elif name not in _NOT_SHOWN and name not in ("p", "ppr") and not _is_struck_or_hidden(child):
            pieces.append(_text(child))
    return "".join(pieces)


def docx_paragraphs(document: Source) -> Iterator[str]:
    """Yield each paragraph of the body, its tables and its text boxes, with tracked changes accepted."""
    for paragraph, ancestors in units(document, None, {"p"}):
        if _is_prose(paragraph) and not any(tag(ancestor) in _NOT_SHOWN for ancestor in ancestors):
            yield _text(paragraph)
