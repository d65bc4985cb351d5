"""Translate SubRip subtitles, and keep their numbers and times."""

import re

import srt

from bergamill.messages.subtitles import parse_srt
from bergamill.serving.documents.document import Document, Translated
from bergamill.serving.markup import Leaf, Nodes, TextTranslation, leaves, map_leaves, parse_text, render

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


def _translate_speech(speech: str, translation: TextTranslation) -> str:
    """Translate one speaker's lines as running text, and break it into as many lines again."""
    lines = [line for line in speech.split("\n") if line.strip()]
    if not lines:
        return speech
    translated = translation.translate(parse_text(" ".join(lines), translation.languages))
    return render(_break_lines(translated, len(lines))) + ("\n" if speech.endswith("\n") else "")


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
