"""Turn TMX and XLIFF segments into text: placeholders stay, and the codes of formatting go."""

import html
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lxml.html import defs as html_definitions

from bergamill.messages.elements import attribute, tag
from bergamill.messages.icu import has_choice
from bergamill.messages.xliff import CLOSING_CODES, OPENING_CODES

_PLACEHOLDER_TAGS = {"ph", "x"}
_FORMATTING_TAGS = {"it", "ut", *OPENING_CODES, *CLOSING_CODES}
_LINE_BREAK = re.compile(r"<br\b|\\(?:par|line|tab|n)\b|^(?:x-|xlf:)?(?:lb|br|tab)$", re.IGNORECASE)
_MARKUP = re.compile(r"<[^<>]*>|\{?\\[a-z*].*|\{\\.*", re.DOTALL)
# memoQ wraps a placeholder in a tag of its own.
_MEMOQ_VALUE = re.compile(r'<mq:\w+ [^<>]*?\bval="([^"]*)"')


class _Placeholder(NamedTuple):
    id: str
    # Empty if the file does not say what it stands for.
    text: str


_Part = str | _Placeholder


def _code_spellings(code: Element, original_data: Mapping[str, str]) -> list[str]:
    """Return what a file says of a code's original text, the most exact first. A <sub> inside is another text."""
    content = (code.text or "") + "".join(child.tail or "" for child in code)
    if wrapped := _MEMOQ_VALUE.search(content):
        content = html.unescape(wrapped[1])
    referenced = original_data.get(attribute(code, "dataref"), "")
    return [content, referenced, *(attribute(code, name) for name in ("equiv-text", "equiv", "disp"))]


def _placeholder_text(spellings: list[str]) -> str:
    """Return the first spelling that is more than formatting, or an empty string."""
    for spelling in spellings:
        # <name> is a placeholder, and <b> is formatting.
        if re.fullmatch(r"<[^\W\d]\w*>", spelling) and spelling[1:-1].lower() not in html_definitions.tags:
            return spelling
        text = _MARKUP.sub("", spelling)
        # Angular shows a nested message in the source's language on both sides, and has a unit for it.
        if text.strip() and not has_choice(text):
            return text
    return ""


def _is_deleted(mark: Element) -> bool:
    """Say whether a mark holds text that a reviewer deleted, as Trados and memoQ track it."""
    return attribute(mark, "mtype").endswith("-deleted") or attribute(mark, "tctype") == "del"


def _add_parts(element: Element, parts: list[_Part], original_data: Mapping[str, str]) -> None:
    """Append an element's texts and placeholders to `parts`, in order."""
    parts.append(element.text or "")
    for child in element:
        name = tag(child)
        if name in _PLACEHOLDER_TAGS or name in _FORMATTING_TAGS:
            spellings = _code_spellings(child, original_data) if name in _PLACEHOLDER_TAGS else [child.text or ""]
            text = _placeholder_text(spellings) if name in _PLACEHOLDER_TAGS else ""
            hints = [*spellings, *child.attrib.values()]
            if not text and any(hint.isspace() or _LINE_BREAK.search(hint) for hint in hints):
                parts.append(" ")
            elif name in _PLACEHOLDER_TAGS:
                number = sum(isinstance(part, _Placeholder) for part in parts[:1000]) + 1
                parts.append(_Placeholder(attribute(child, "x") or attribute(child, "id") or str(number), text))
        elif name in ("cp", "br"):
            parts.append(" ")
        elif not _is_deleted(child):
            _add_parts(child, parts, original_data)
        parts.append(child.tail or "")


def _ids_that_stand_as_words(parts: list[_Part]) -> set[str]:
    """Return the ids of the placeholders that have a space or nothing before them, and no letter after them."""
    parts = [part for part in parts if part]
    ids = set()
    for before, part, after in zip([" ", *parts], parts, [*parts[1:], " "], strict=False):
        if isinstance(part, _Placeholder) and isinstance(before, str) and isinstance(after, str):
            starts_a_word = before[-1].isspace() or before[-1] in "([\"'“„«‘"
            if starts_a_word and not after[0].isalnum():
                ids.add(part.id)
    return ids


def segment_texts(sides: Sequence[Sequence[Element]], original_data: Mapping[str, str]) -> list[str]:
    """Return the text of each side of a unit, from the elements that make it up.

    A placeholder without a text takes the one that another side gives it. If none does, it becomes `{ID}` where it
    stands for a word on both sides, and is otherwise taken for formatting.
    """
    if not any(len(element) for side in sides for element in side):
        return [" ".join([element.text or "" for element in side]) for side in sides]
    side_parts: list[list[_Part]] = []
    for side in sides:
        parts: list[_Part] = []
        for element in side:
            if parts:
                parts.append(" ")
            _add_parts(element, parts, original_data)
        side_parts.append(parts)
    placeholders = [[part for part in parts if isinstance(part, _Placeholder)] for parts in side_parts]
    sides_with_id = Counter(each for side in placeholders for each in {placeholder.id for placeholder in side})
    needed = min(2, sum(1 for parts in side_parts if any(parts)))
    words = {each for parts in side_parts for each in _ids_that_stand_as_words(parts)}
    known = {each: f"{{{each}}}" for each in words if sides_with_id[each] >= needed}
    known |= {placeholder.id: placeholder.text for side in placeholders for placeholder in side if placeholder.text}
    return [
        "".join(part if isinstance(part, str) else part.text or known.get(part.id, "") for part in parts)
        for parts in side_parts
    ]
