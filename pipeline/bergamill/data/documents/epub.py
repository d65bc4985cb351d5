"""Read the paragraphs of an EPUB, in the order of its spine."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from bergamill.data.documents.web_pages import html_paragraphs
from bergamill.data.formats.source import Source
from bergamill.data.formats.xml_units import units
from bergamill.errors import UserError
from bergamill.messages.elements import attribute, tag

_CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"


def _member(members: dict[str, Source], path: str, name: str) -> Source:
    if path not in members:
        raise UserError(f"{name} lacks its part {path}. Save or download it again.")
    return members[path]


def _chapter_paths(members: dict[str, Source], name: str) -> list[str]:
    roots = units(_member(members, _CONTAINER, name), None, {"rootfile"})
    package = next((attribute(root, "full-path") for root, _ in roots), "content.opf")
    paths = {}
    spine = []
    for element, _ in units(_member(members, package, name), None, {"item", "itemref"}):
        if tag(element) == "itemref":
            spine.append(attribute(element, "idref"))
        elif "html" in attribute(element, "media-type") and "nav" not in attribute(element, "properties").split():
            path = posixpath.join(posixpath.dirname(package), unquote(attribute(element, "href")))
            paths[attribute(element, "id")] = posixpath.normpath(path)
    return [paths[item] for item in dict.fromkeys(spine) if item in paths]


def epub_paragraphs(members: dict[str, Source], name: str) -> Iterator[str]:
    paths = _chapter_paths(members, name)
    if _ENCRYPTION in members:
        # Most books encrypt only their fonts.
        references = units(members[_ENCRYPTION], None, {"cipherreference"})
        if any(unquote(attribute(reference, "uri")) in paths for reference, _ in references):
            raise UserError(f"{name} is locked with DRM, and cannot be read. Ask its publisher for an open copy.")
    for path in paths:
        yield from html_paragraphs(_member(members, path, name), None)
