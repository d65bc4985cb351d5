"""Stream the paragraphs of a Word document."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from bergamill.data.formats.source import Source
from bergamill.data.formats.xml_units import units
from bergamill.messages.elements import tag

# Word Online names it document2.xml.
DOCUMENT = re.compile(r"word/document\d*\.xml")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "nobreakhyphen": "-"}
# Deleted and moved text, a second copy of a text box for older programs, and the readings above Japanese.
_NOT_SHOWN = {"del", "movefrom", "fallback", "rt"}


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
        elif name not in _NOT_SHOWN and name not in ("p", "ppr"):
            pieces.append(_text(child))
    return "".join(pieces)


def docx_paragraphs(document: Source) -> Iterator[str]:
    """Yield each paragraph of the body, its tables and its text boxes, with tracked changes accepted."""
    for paragraph, ancestors in units(document, None, {"p"}):
        if not any(tag(ancestor) in _NOT_SHOWN for ancestor in ancestors):
            yield _text(paragraph)
