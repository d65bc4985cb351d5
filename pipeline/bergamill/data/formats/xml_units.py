"""Stream the units of an XML file, with bounded memory and bounded entities."""

import html.entities
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from bergamill.data.formats.lines import MAX_RECORD_CHARACTERS, text_blocks
from bergamill.data.formats.source import Source
from bergamill.errors import UserError
from bergamill.messages.elements import tag

MAX_ENTITIES = 100
MAX_DEPTH = 200
_DECLARATION = re.compile(r"\A[\s\ufeff]*<\?xml[^>]*\?>")
_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_PLAIN_ENTITY = re.compile(r"""<!ENTITY\s+[\w.-]+\s+("|')(?:(?!\1)[^&%<]|&#\w+;){0,1000}\1\s*>""")
# XML forbids these, and translation tools write them all the same.
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_REFERENCE = re.compile(r"&#(?:x0*1?[0-9a-fA-F]|0*(?:[12]?\d|3[01])|x[fF]{3}[eEfF]);")
_HTML_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(\w+);")
_LONGEST_ENTITY = 12


def _declared_encoding(source: Source) -> str | None:
    """Return the encoding that a file declares. One whose declaration reads as ASCII is not in UTF-16."""
    declared = _ENCODING.match(source.head())
    with suppress(LookupError):
        if declared and "<".encode(declared[1].decode()) == b"<":
            return declared[1].decode()
    return None


def _as_reference(entity: re.Match[str]) -> str:
    point = html.entities.name2codepoint.get(entity[1])
    return f"&#{point};" if point else entity[0]


def _mend(text: str) -> str:
    """Return the text without control characters, and with references in the place of HTML's entities."""
    return _HTML_ENTITY.sub(_as_reference, _CONTROL_REFERENCE.sub(" ", _CONTROL_CHARACTER.sub(" ", text)))


def _chunks(source: Source, encoding: str | None) -> Iterator[str]:
    """Yield the text in mended chunks, without the declaration, whose encoding no longer applies."""
    unfinished_entity = ""
    for number, block in enumerate(text_blocks(source, encoding or _declared_encoding(source))):
        if number == 0:
            block = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), block)
        chunk = unfinished_entity + block
        cut = chunk.rfind("&", max(0, len(chunk) - _LONGEST_ENTITY))
        if cut < 0 or ";" in chunk[cut:]:
            cut = len(chunk)
        unfinished_entity = chunk[cut:]
        yield _mend(chunk[:cut])
    yield unfinished_entity


def _check_entities(prolog: str, name: str) -> None:
    """Refuse a document type whose entities could name a file or grow without bound."""
    declared = prolog.count("<!ENTITY")
    if declared > MAX_ENTITIES or declared > len(_PLAIN_ENTITY.findall(prolog)):
        raise UserError(
            f"{name} declares XML entities that name files or other entities, or more than {MAX_ENTITIES}, or one"
            " of over 1,000 characters. Export it without them."
        )


def units(source: Source, encoding: str | None, names: set[str]) -> Iterator[tuple[Element, list[Element]]]:
    """Yield each element that has one of these names, with its ancestors, outermost first."""
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    ancestors: list[Element] = []
    open_units = 0
    characters_held = 0
    # The text before the root element, until that has started.
    prolog: str | None = ""
    try:
        for chunk in _chunks(source, encoding):
            if prolog is not None:
                prolog += chunk
                _check_entities(prolog, source.name)
            characters_held += len(chunk)
            if characters_held > MAX_RECORD_CHARACTERS:
                raise UserError(f"{source.name} has no unit of text in {MAX_RECORD_CHARACTERS:,} characters. Check it.")
            parser.feed(chunk)
            for event, element in parser.read_events():  # type: ignore[misc]
                assert isinstance(element, Element)
                is_unit = tag(element) in names
                if event == "start":
                    prolog = None
                    ancestors.append(element)
                    if is_unit:
                        open_units += 1
                    if len(ancestors) > MAX_DEPTH:
                        raise UserError(f"{source.name} nests more than {MAX_DEPTH} elements. Export it again.")
                    continue
                ancestors.pop()
                if is_unit:
                    yield element, ancestors
                    open_units -= 1
                if ancestors and not open_units:
                    ancestors[-1].remove(element)
                    characters_held = 0
        parser.close()
    except ParseError as error:
        raise UserError(
            f"{source.name} is cut off or is not sound XML ({error}). Mend it, or export it again."
        ) from error
