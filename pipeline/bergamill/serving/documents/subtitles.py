"""Translate SubRip subtitles, and keep their numbers and times."""

import re

import srt

from bergamill.messages.subtitles import parse_srt
from bergamill.serving.documents.document import Document, Translated
from bergamill.serving.markup import (
    Element,
    Leaf,
    Node,
    Nodes,
    TextTranslation,
    join_text,
    leaves,
    map_leaves,
    parse_text,
    render,
)

# A dash at the start of a line, perhaps after tags, marks another speaker.
_SPEAKER = re.compile(r"^((?:<[^<>]*>|\{\\[^{}]*\})*[-–—] *)", re.MULTILINE)


def _break_lines(nodes: Nodes, line_count: int) -> Nodes:
    """Turn spaces into line breaks, so that the lines are about equally long. Tags and URLs are never broken."""
    text = "".join(leaf for leaf in leaves(nodes) if isinstance(leaf, str))
    spaces = [position for position, character in enumerate(text.rstrip()) if character == " " and position]
    characters = list(text)
    for line in range(1, line_count):
        ideal = line * len(text) / line_count
        if spaces:
            characters[min((abs(position - ideal), position) for position in spaces)[1]] = "\n"
    remaining = iter(characters)

    def rewrite(leaf: Leaf) -> Leaf:
        return "".join(next(remaining) for _ in leaf) if isinstance(leaf, str) else leaf

    return map_leaves(nodes, rewrite)


def _join_lines(nodes: Nodes) -> Nodes:
    """Make one element of two alike that only a space parts, as when each line has its own <i>."""
    joined: list[Node] = []
    for node in nodes:
        last = joined[-2] if len(joined) > 1 and joined[-1] == " " else None
        if isinstance(node, Element) and isinstance(last, Element) and last.opening == node.opening:
            children = _join_lines(join_text([*last.children, " ", *node.children]))
            joined[-2:] = [Element(node.opening, children, node.closing)]
        else:
            joined.append(node)
    return tuple(joined)


def _close_at_line_ends(nodes: Nodes) -> str:
    """Return the text with each line in its own tags."""
    parts = []
    for node in nodes:
        if isinstance(node, Element):
            lines = _close_at_line_ends(node.children).split("\n")
            parts.append("\n".join(line and node.opening + line + node.closing for line in lines))
        else:
            parts.append(render([node]))
    return "".join(parts)


def _translate_speech(speech: str, translation: TextTranslation) -> str:
    """Translate one speaker's lines as running text, and break it into as many lines again."""
    lines = [line.strip() for line in speech.split("\n") if line.strip()]
    if not lines:
        return speech
    nodes = _join_lines(parse_text(" ".join(lines), translation.languages))
    translated = _break_lines(translation.translate(nodes), len(lines))
    spans_lines = any(line.count("</") * 2 != line.count("<") for line in lines)
    text = render(translated) if spans_lines else _close_at_line_ends(translated)
    return text + ("\n" if speech.endswith("\n") else "")


def _translate_cue(content: str, translation: TextTranslation) -> str:
    # The split gives speech and speakers' marks by turns.
    parts = _SPEAKER.split(content)
    parts[::2] = [_translate_speech(speech, translation) for speech in parts[::2]]
    return "".join(parts)


def translate_srt(document: Document, translation: TextTranslation) -> Translated:
    """Return the subtitles with each cue translated by itself."""
    cues = parse_srt(document.text, document.name)
    for cue in cues:
        cue.content = _translate_cue(cue.content, translation)
    return Translated(srt.compose(cues, reindex=False), new=len(cues))
