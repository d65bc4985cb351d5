"""Parse ICU messages, such as `{count, plural, one {# file} other {# files}}`, and list their variants.

Text keeps its apostrophe quoting in the parsed form, so that a message can be written back as it was. The `{{name}}`
of Angular and i18next counts as an argument.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

MAX_DEPTH = 10
MAX_VARIANTS = 200

_CHOICE_START = re.compile(
    r"\{\s*(?P<name>[^\s{},]+)\s*,\s*(?P<kind>plural|selectordinal|select)\s*,(?:\s*offset\s*:\s*(?P<offset>\d{1,9}))?"
)
_BRANCH_START = re.compile(r"\s*([^\s{}]+)\s*\{")
_CHOICE_END = re.compile(r"\s*\}")
_ARGUMENT = re.compile(r"\{\{[^{}]*\}\}|\{[^{}]*\}")
# An apostrophe before a brace quotes the text up to the next apostrophe. Translators also write l'{name} unescaped,
# so an apostrophe before a whole argument is text, unless another one follows the argument at once.
_QUOTED = r"'(?!\{++[^{}']*\}++(?!'))[{}#](?:[^']|'')*+'"
_TEXT = re.compile(rf"(?:''|{_QUOTED}|[^{{}}])++")
_ESCAPE = re.compile(rf"''|{_QUOTED}")


class Text(NamedTuple):
    # As it is written, with its apostrophe quoting and the # that stands for a plural's number.
    raw: str

    @property
    def unquoted(self) -> str:
        return _ESCAPE.sub(_unquote, self.raw)


class Argument(NamedTuple):
    # With its braces: `{name}` or `{price, number, currency}`.
    raw: str


class Choice(NamedTuple):
    name: str
    # plural, selectordinal or select
    kind: str
    offset: int
    # By key, such as `one`, `=0` or `female`.
    branches: dict[str, list["Part"]]


Part = Text | Argument | Choice


class Variant(NamedTuple):
    """One whole wording of a message."""

    # The key of the branch that was taken, by the name of each choice.
    keys: dict[str, str]
    text: str


def _unquote(escape: re.Match[str]) -> str:
    if escape[0] == "''":
        return "'"
    return escape[0][1:-1].replace("''", "'")


def has_choice(message: str) -> bool:
    """Return whether the text holds the start of a plural or a select."""
    return "{" in message and _CHOICE_START.search(message) is not None


def _parse_choice(message: str, start: re.Match[str], depth: int) -> tuple[Choice, int]:
    if depth >= MAX_DEPTH:
        raise ValueError(f"it nests more than {MAX_DEPTH} choices")
    branches: dict[str, list[Part]] = {}
    position = start.end()
    while branch := _BRANCH_START.match(message, position):
        parts, position = _parse_parts(message, branch.end(), depth + 1)
        if position == len(message):
            raise ValueError(f"the branch {branch[1]} of {start['name']} is not closed")
        branches[branch[1]] = parts
        position += 1
    end = _CHOICE_END.match(message, position)
    if not end or not branches:
        raise ValueError(f"the {start['kind']} of {start['name']} has no branch, or is not closed")
    return Choice(start["name"], start["kind"], int(start["offset"] or 0), branches), end.end()


def _parse_parts(message: str, position: int, depth: int) -> tuple[list[Part], int]:
    """Parse up to a closing brace or the end. Return the parts, and the position after them."""
    parts: list[Part] = []
    while position < len(message) and message[position] != "}":
        if text := _TEXT.match(message, position):
            parts.append(Text(text[0]))
            position = text.end()
        elif start := _CHOICE_START.match(message, position):
            choice, position = _parse_choice(message, start, depth)
            parts.append(choice)
        elif argument := _ARGUMENT.match(message, position):
            parts.append(Argument(argument[0]))
            position = argument.end()
        else:
            raise ValueError(f"the brace at character {position + 1} is not closed")
    return parts, position


def parse_message(message: str) -> list[Part]:
    """Return the parts of a message. Raise ValueError if its braces do not match."""
    parts, position = _parse_parts(message, 0, 0)
    if position < len(message):
        raise ValueError(f"the brace at character {position + 1} closes nothing")
    return parts


def format_message(parts: Iterable[Part]) -> str:
    """Write parsed parts as a message again."""
    return "".join(_format_choice(part) if isinstance(part, Choice) else part.raw for part in parts)


def _format_choice(choice: Choice) -> str:
    offset = f" offset:{choice.offset}" if choice.offset else ""
    branches = " ".join(f"{key} {{{format_message(parts)}}}" for key, parts in choice.branches.items())
    return f"{{{choice.name}, {choice.kind},{offset} {branches}}}"


def list_variants(parts: Iterable[Part]) -> list[Variant]:
    """Return the whole text for each way through the choices. Raise ValueError if there are too many."""
    variants = [Variant({}, "")]
    for part in parts:
        if isinstance(part, Choice):
            endings = [
                Variant({part.name: key} | inner.keys, inner.text)
                for key, branch in part.branches.items()
                for inner in list_variants(branch)
            ]
        else:
            endings = [Variant({}, part.unquoted if isinstance(part, Text) else part.raw)]
        variants = [
            Variant(start.keys | ending.keys, start.text + ending.text)
            for start in variants
            for ending in endings
            # Two choices on one argument take the same branch.
            if all(start.keys.get(name, key) == key for name, key in ending.keys.items())
        ]
        if len(variants) > MAX_VARIANTS:
            raise ValueError(f"it has more than {MAX_VARIANTS} variants")
    return variants


def message_variants(message: str) -> list[Variant]:
    """Return the variants of a message. Text without a plural or a select is its own only variant."""
    if not has_choice(message):
        return [Variant({}, message)]
    return list_variants(parse_message(message))
