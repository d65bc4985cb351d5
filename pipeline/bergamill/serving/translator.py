"""Translate text and HTML so that placeholders, tags, URLs and a glossary's terms always come through."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from bergamill.config.languages import language, language_code
from bergamill.serving import html_text
from bergamill.serving.export_folder import Export
from bergamill.serving.markup import (
    Element,
    Leaf,
    Node,
    Nodes,
    Protected,
    TextTranslation,
    has_letters,
    join_text,
    leaves,
    render,
    tokenize_text,
)
from bergamill.serving.sentences import split_edges, split_sentences
from bergamill.serving.stand_ins import translate_protected
from bergamill.serving.tag_placement import place_tags
from bergamill.text.glossary import Glossary

# The engine stops reading at a NUL, and XML allows none of these.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufffe\uffff]")


class Translator:
    """Wrap an engine, whatever its model can copy. Like the engine, it is bound to the thread that made it."""

    def __init__(
        self, translate_plain: Callable[[str], str], source: str, target: str, glossary: Glossary | None = None
    ) -> None:
        """`translate_plain` translates one line with no markup. `source` and `target` are BCP 47 tags."""
        self.source = source
        self.target = target
        self._translate_plain = translate_plain
        self.glossary = glossary or Glossary()
        self._translation = TextTranslation(source, target, self.translate_nodes)
        self._gains_spaces = not _has_spaces(source) and _has_spaces(target)

    @classmethod
    def from_export(
        cls, folder: Path | str, use_shortlist: bool = True, glossary: Glossary | None = None
    ) -> "Translator":
        export = Export.open(Path(folder), require_languages=False, with_shortlist=use_shortlist)
        return cls(export.load_engine().translate, export.source, export.target, glossary)

    def translate_text(self, text: str) -> str:
        """Translate plain text or a program's message. Its line breaks, tabs and indentation stay."""
        return self._translation.translate_text(text)

    def translate_html(self, html: str) -> str:
        """Translate a page or a fragment. Only its text changes."""
        return html_text.translate_html(html, self._translation)

    def translate_nodes(self, nodes: Nodes) -> Nodes:
        """Translate parsed text. The result has each protected piece and each element of the source once."""
        return self._translate_sentences(join_text(self._protect_terms(nodes)))

    def _protect_terms(self, nodes: Nodes) -> Iterator[Node]:
        for node in nodes:
            if isinstance(node, Element):
                yield Element(node.opening, join_text(self._protect_terms(node.children)), node.closing)
            elif isinstance(node, Protected):
                yield node
            else:
                position = 0
                for term in self.glossary.find(node):
                    yield node[position : term.start]
                    yield Protected(term.target, stand_in=node[term.start : term.end], is_term=True)
                    position = term.end
                yield node[position:]

    def _translate_sentences(self, nodes: Nodes) -> Nodes:
        is_plain = all(isinstance(node, str) for node in nodes)
        # The engine splits plain text into sentences by itself.
        sentences = [nodes] if is_plain else split_sentences(nodes)
        translated: list[Node] = []
        for sentence in sentences:
            before, words, after = split_edges(sentence)
            follows_closely = bool(translated) and not render(translated[-1:])[-1:].isspace()
            if self._gains_spaces and follows_closely and words and not before:
                translated.append(" ")
            translated += [*before, *self._translate_sentence(words), *after]
        return join_text(translated)

    def _translate_sentence(self, sentence: Nodes) -> Nodes:
        outside_elements = [node for node in sentence if not isinstance(node, Element)]
        if not has_letters(outside_elements):
            # A row of links is no sentence, and a wholly bold one needs no search for its tags' places.
            return tuple(map(self._translate_inside, sentence))
        translation = self._translate_leaves(list(leaves(sentence)))
        if len(outside_elements) == len(sentence):
            return join_text(translation)
        return place_tags(sentence, translation, self._translate_leaves)

    def _translate_inside(self, node: Node) -> Node:
        if isinstance(node, Element):
            return Element(node.opening, self._translate_sentences(node.children), node.closing)
        return node

    def _translate_leaves(self, text: list[Leaf]) -> list[Leaf]:
        if not has_letters(text):
            return text
        translation = translate_protected(list(leaves(join_text(text))), self._call_engine)
        stray = dict.fromkeys(map(ord, _reserved_characters(text)))
        return [leaf.translate(stray) if isinstance(leaf, str) else leaf for leaf in translation]

    def _call_engine(self, text: str) -> str:
        """Return the engine's translation without the markup that it made up, or the text itself if that is empty."""
        translation = _CONTROL_CHARACTERS.sub("", self._translate_plain(_CONTROL_CHARACTERS.sub(" ", text)))
        for token in tokenize_text(translation, self._translation.languages):
            if not isinstance(token, str) and token.text not in text:
                translation = translation.replace(f" {token.text}", "").replace(token.text, "")
        return translation.strip() or text


def _reserved_characters(source: list[Leaf]) -> set[str]:
    """Return the characters that the model must not add, since they could break the program that shows a message."""
    reserved = set("{}<>")
    if any(isinstance(leaf, Protected) and leaf.text.startswith("%") for leaf in source):
        reserved.add("%")
    return reserved.difference(*(leaf for leaf in source if isinstance(leaf, str)))


def _has_spaces(tag: str) -> bool:
    return language(language_code(tag)).has_spaces
