"""Cut marked-up text into sentences, without cutting through an element."""

import re
from collections.abc import Iterator

from bergamill.data import sentences
from bergamill.serving.markup import Element, Node, Nodes, Protected, join_text, leaves

_AFTER_STOP = re.compile(r"(?<=\w\. )\w")


def _holds_break(node: Node) -> bool:
    return any(isinstance(leaf, Protected) and leaf.kind == "break" for leaf in leaves([node]))


def _readable_text(node: Node) -> str:
    """Return a node as the splitter should read it, with a name for each protected word."""
    return "".join(leaf if isinstance(leaf, str) else "Name" * (leaf.kind != "tag") for leaf in leaves([node]))


def _sentence_starts(text: str, code: str) -> Iterator[int]:
    """Yield where each sentence but the first starts."""
    # A writer who starts without a capital gives none to later sentences. The splitter needs them.
    if next(filter(str.isalpha, text), "").islower():
        text = _AFTER_STOP.sub(lambda letter: letter[0].upper()[0], text)
    position = 0
    # A model drops a short sentence that is joined to another.
    for sentence in sentences.split_sentences(text, code, shortest=1) if text.strip() else ():
        start = text.index(sentence, position)
        if position:
            yield start
        position = start + len(sentence)


def split_sentences(nodes: Nodes, code: str) -> Iterator[Nodes]:
    """Yield the sentences, which together are the whole. A break, or an element with one, is yielded by itself."""
    line: list[Node] = []
    for node in nodes:
        if _holds_break(node):
            yield from _split_line(line, code)
            yield (node,)
            line = []
        else:
            line.append(node)
    yield from _split_line(line, code)


def _split_line(nodes: list[Node], code: str) -> Iterator[Nodes]:
    texts = [_readable_text(node) for node in nodes]
    boundaries = set(_sentence_starts("".join(texts), code))
    sentence: list[Node] = []
    offset = 0
    for node, text in zip(nodes, texts, strict=True):
        parts = _cut(node, offset, boundaries) if isinstance(node, str) else [node]
        for part in parts:
            sentence.append(part)
            offset += len(part) if isinstance(part, str) else len(text)
            if text and offset in boundaries:
                yield join_text(sentence)
                sentence = []
    if sentence:
        yield join_text(sentence)


def _cut(text: str, offset: int, boundaries: set[int]) -> Iterator[str]:
    """Yield the parts of a text that starts at `offset` of its line."""
    start = 0
    for position in range(1, len(text)):
        if offset + position in boundaries:
            yield text[start:position]
            start = position
    yield text[start:]


def _is_edge_matter(node: Node) -> bool:
    if isinstance(node, Element):
        return all(map(_is_edge_matter, node.children))
    if isinstance(node, Protected):
        return node.kind in ("tag", "break")
    return node.isspace()


def split_edges(sentence: Nodes) -> tuple[Nodes, Nodes, Nodes]:
    """Return the spaces and single tags before a sentence, the sentence itself, and those after it."""
    nodes = [part for node in sentence for part in _split_spaces(node)]
    start = 0
    end = len(nodes)
    while start < end and _is_edge_matter(nodes[start]):
        start += 1
    while start < end and _is_edge_matter(nodes[end - 1]):
        end -= 1
    return join_text(nodes[:start]), join_text(nodes[start:end]), join_text(nodes[end:])


def _split_spaces(node: Node) -> list[Node]:
    """Return a string as its leading spaces, its content and its trailing spaces."""
    if not isinstance(node, str) or node.isspace():
        return [node]
    return [part for part in node.partition(node.strip()) if part]
