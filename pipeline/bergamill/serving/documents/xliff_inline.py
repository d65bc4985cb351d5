"""Carry XLIFF's inline elements through a translation, as markers in the text of a message."""

import copy
import re
from itertools import count

from lxml import etree

from bergamill.messages.elements import tag
from bergamill.messages.xliff import CLOSING_CODES, OPENING_CODES
from bergamill.serving.markup import Leaf, Nodes, Protected, map_leaves

# These hold text. Any other inline element is a code, which is copied whole.
_CONTAINERS = ("g", "pc", "mrk")
# The attributes that can name the pair that a code belongs to.
_PAIR_ATTRIBUTES = ("startRef", "rid", "id")
# Angular writes an HTML tag as an <x> with such an id.
_ANGULAR_TAG = re.compile(r"(?P<side>START|CLOSE)_(?P<name>\w+?)(?:_\d+)?")
_MARKER = re.compile(r"\{xliff_(?P<code>\d+)\}|<(?P<slash>/?)xliff:\w+ (?P<tag>\d+)>")


def _is_container(element: etree._Element) -> bool:
    if tag(element) not in _CONTAINERS:
        return False
    return element.get("translate") != "no" and element.get("mtype") != "protected"


def _code_marker(code: etree._Element, index: int) -> str:
    """Return a tag for a code that opens or closes a pair, and a placeholder for any other."""
    name = tag(code)
    if name in OPENING_CODES or name in CLOSING_CODES:
        pair = next((code.get(attribute) for attribute in _PAIR_ATTRIBUTES if code.get(attribute)), "")
        slash = "/" if name in CLOSING_CODES else ""
        return f"<{slash}xliff:pair{pair.encode().hex()} {index}>"
    angular_tag = _ANGULAR_TAG.fullmatch(code.get("id", "")) if name == "x" else None
    if angular_tag:
        slash = "/" if angular_tag["side"] == "CLOSE" else ""
        return f"<{slash}xliff:{angular_tag['name']} {index}>"
    return f"{{xliff_{index}}}"


def without_marker_stand_ins(nodes: Nodes) -> Nodes:
    """Keep the model from reading a code's marker. Codes keep their order, since they may stand for printf's %s."""

    def change(leaf: Leaf) -> Leaf:
        if isinstance(leaf, Protected) and leaf.text.startswith("{xliff_"):
            return Protected(leaf.text, keeps_order=True, stand_in=leaf.stand_in.replace(leaf.text, ""))
        return leaf

    return map_leaves(nodes, change)


def make_ids_unique(target: etree._Element) -> None:
    """Give a new id to each later copy of an inline element, as in a plural's branches. XLIFF 2 allows an id once."""
    taken = set(target.getparent().getparent().xpath(".//@id"))
    # By each id of the source, that of its latest copy.
    latest: dict[str, str] = {}
    for element in target.iterdescendants(etree.Element):
        original = element.get("id")
        if element.get("startRef") in latest:
            element.set("startRef", latest[element.get("startRef")])
        if original in latest:
            latest[original] = next(name for number in count(2) if (name := f"{original}-{number}") not in taken)
            taken.add(latest[original])
            element.set("id", latest[original])
            # A code with original data shares that instead.
            if tag(element) not in ("mrk", "sm") and not any(name.startswith("dataRef") for name in element.attrib):
                element.set("copyOf", original)
        elif original:
            latest[original] = original


def _append_text(parent: etree._Element, text: str) -> None:
    if len(parent):
        parent[-1].tail = (parent[-1].tail or "") + text
    else:
        parent.text = (parent.text or "") + text


class InlineElements:
    """The inline elements of one source, by the number in their markers."""

    def __init__(self) -> None:
        self._elements: list[etree._Element] = []

    def to_message(self, parent: etree._Element) -> str:
        """Return an element's content as text with markers."""
        parts = [parent.text or ""]
        for child in parent:
            index = len(self._elements)
            self._elements.append(child)
            if _is_container(child):
                parts.append(f"<xliff:g{index} {index}>{self.to_message(child)}</xliff:g{index} {index}>")
            else:
                parts.append(_code_marker(child, index))
            parts.append(child.tail or "")
        return "".join(parts)

    def fill(self, target: etree._Element, message: str) -> None:
        """Put a translated message into an empty element, with a copy of the inline element for each marker."""
        parent = target
        position = 0
        for marker in _MARKER.finditer(message):
            index = int(marker["code"] or marker["tag"])
            if index >= len(self._elements):
                continue
            _append_text(parent, message[position : marker.start()])
            position = marker.end()
            original = self._elements[index]
            if not _is_container(original):
                parent.append(copy.deepcopy(original))
                parent[-1].tail = None
            elif not marker["slash"]:
                parent = etree.SubElement(parent, original.tag, original.attrib)
            elif parent is not target:
                parent = parent.getparent()
        _append_text(parent, message[position:])
