"""Look into XML elements, ElementTree's or lxml's, whatever their namespace and their case."""

from functools import lru_cache
from xml.etree.ElementTree import Element


@lru_cache(1000)
def _local_name(name: object) -> str:
    # lxml's comments and entities have a function in the place of a name.
    return name.rpartition("}")[2].lower() if isinstance(name, str) else ""


def tag(element: Element) -> str:
    """Return an element's name without its namespace, in lower case."""
    return _local_name(element.tag)


def attribute(element: Element, name: str) -> str:
    """Return the attribute that has this lower-case name in any namespace and any case, or an empty string."""
    for key, value in element.items():
        if _local_name(key) == name:
            return value
    return ""


def children(element: Element, name: str) -> list[Element]:
    return [child for child in element if _local_name(child.tag) == name]
