"""Translate a text as a localisation tool sends it: it may be an ICU message, or hold Weblate's markers."""

import re
from collections.abc import Iterator

from bergamill.messages.icu import has_choice
from bergamill.serving.documents.messages import MessageError, translate_message
from bergamill.serving.markup import Element, Node, Nodes, Protected, TextTranslation, join_text
from bergamill.serving.translator import Translator

# Weblate sends these in place of placeholders and tags, and turns them back afterwards.
_WEBLATE_MARKER = re.compile(r"(\[X\d+X\])")


def _protect_markers(nodes: Nodes) -> Iterator[Node]:
    for node in nodes:
        if isinstance(node, Element):
            yield Element(node.opening, join_text(_protect_markers(node.children)), node.closing)
        elif isinstance(node, Protected):
            yield node
        else:
            for piece in _WEBLATE_MARKER.split(node):
                # A marker may stand for %s or for a tag, whose order matters.
                yield Protected(piece, keeps_order=True) if _WEBLATE_MARKER.fullmatch(piece) else piece


def translate_text(translator: Translator, text: str) -> str:
    """Return the translation. An ICU message that cannot be parsed comes back as it is, as in a file."""

    def translate_nodes(nodes: Nodes) -> Nodes:
        return translator.translate_nodes(join_text(_protect_markers(nodes)))

    translation = TextTranslation(translator.source, translator.target, translate_nodes)
    if not has_choice(text):
        return translation.translate_text(text)
    try:
        return translate_message(text, translation)
    except MessageError:
        return text
