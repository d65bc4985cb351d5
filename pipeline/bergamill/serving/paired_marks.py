"""Check that a translation has its source's quotation marks and brackets, and place them as tags if it does not."""

from collections.abc import Iterator, Sequence

import regex

from bergamill.serving.markup import Element, Leaf, Node, Nodes, Protected, Tag, join_text, leaves, nest

_QUOTES = '"“”„‟«»‹›「」『』'
_MARK = regex.compile(
    # A single mark is an apostrophe unless it has a partner.
    rf"(?P<quote>[{_QUOTES}]|(?<!\w)['‘‚`](?=\S(?:.{{0,200}}?\S)??['’‘](?!\w))"
    r"|(?<=(?<!\w)['‘‚`](?:[^'’‘]|(?<=\w)['’](?=\w)){1,200})['’‘](?!\w))"
    r"|(?P<round>[()（）])|(?P<square>[\[\]［］【】])"
)
_PUNCTUATION = " .,!?。！？¿¡"


def _flat(text: Sequence[Leaf]) -> str:
    return "".join(leaf if isinstance(leaf, str) else "x" for leaf in text)


def _brackets_close(marks: list[str]) -> bool:
    depth = 0
    for mark in marks:
        depth += (mark in "([（［【") - (mark in ")]）］】")
        if depth < 0:
            return False
    return depth == 0


def _shape(text: Sequence[Leaf]) -> tuple[list[str], bool, set[str]]:
    """Return the kinds of the marks, whether the brackets close, and whether they only start or end the text."""
    flat = _flat(text).strip(_PUNCTUATION)
    marks = list(_MARK.finditer(flat))
    places = {"start" if mark.start() == 0 else "end" if mark.end() == len(flat) else "inside" for mark in marks}
    edges = set() if "inside" in places else places
    return sorted(mark.lastgroup for mark in marks), _brackets_close([mark[0] for mark in marks]), edges


def has_marks(text: Sequence[Leaf]) -> bool:
    return bool(_MARK.search(_flat(text)))


def keeps_marks(source: Sequence[Leaf], translation: Sequence[Leaf]) -> bool:
    """Say whether the translation has the same marks, in any language's style."""
    return _shape(source) == _shape(translation)


def without_marks(text: Sequence[Leaf]) -> list[Leaf]:
    kept: list[Node] = []
    for token in _tokens(text):
        if not isinstance(token, Tag):
            kept.append(token)
        elif token.is_closing and kept[-1:] == [" "]:
            kept.pop()
    return list(leaves(join_text(kept)))


def without_unpaired_marks(text: Sequence[Leaf]) -> list[Leaf]:
    kinds, brackets_close, _ = _shape(text)
    return list(text) if brackets_close and kinds.count("quote") % 2 == 0 else without_marks(text)


def _tokens(nodes: Sequence[Node]) -> Iterator[Node | Tag]:
    flat = "".join(node if isinstance(node, str) else "x" for node in nodes)
    marks = {mark.start(): mark.lastgroup for mark in _MARK.finditer(flat)}
    offset = 0
    for node in nodes:
        if not isinstance(node, str):
            yield node
            offset += 1
            continue
        for character in node:
            kind = marks.get(offset)
            if kind == "quote":
                opens = character in "「『„‚" or (character not in "」』" and _starts_quotation(flat, offset))
                yield Tag(kind, character, is_closing=not opens)
            else:
                yield Tag(kind, character, is_closing=character in ")]）］】") if kind else character
            offset += 1


def _starts_quotation(text: str, offset: int) -> bool:
    """Go by the spaces around the mark, or where they tell nothing, by how many came before it."""
    follows_space = offset == 0 or text[offset - 1] in " (["
    if offset == len(text) - 1:
        return False
    precedes_space = text[offset + 1] in " )]"
    if follows_space != precedes_space:
        return follows_space
    return sum(map(text[:offset].count, _QUOTES)) % 2 == 0


def _as_text(node: Node, originals: set[int]) -> Node:
    """Make a mark that has no partner a piece that turns into text again."""
    if id(node) in originals or isinstance(node, str):
        return node
    if isinstance(node, Element):
        return Element(node.opening, tuple(_as_text(child, originals) for child in node.children), node.closing)
    return Protected(node.text, "tag", stand_in=node.text, holds=(node.text,))


def marks_as_elements(nodes: Nodes) -> Nodes:
    """Return the nodes with an element for each pair of marks, and a protected piece for each single one."""
    inner = [
        Element(node.opening, marks_as_elements(node.children), node.closing) if isinstance(node, Element) else node
        for node in nodes
    ]
    originals = set(map(id, inner))
    return tuple(_as_text(node, originals) for node in nest(_tokens(inner)))


def marks_as_text(nodes: Nodes) -> Nodes:
    """Undo `marks_as_elements`, for the pairs."""
    flat: list[Node] = []
    for node in nodes:
        if not isinstance(node, Element):
            flat.append(node)
        elif len(node.opening) == 1:
            flat += [node.opening, *marks_as_text(node.children), node.closing]
        else:
            flat.append(Element(node.opening, marks_as_text(node.children), node.closing))
    return join_text(flat)
