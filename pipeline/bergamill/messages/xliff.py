"""The segments of XLIFF 1.2 and 2.0: their texts, their languages, and how far their translation has come."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from bergamill.messages.elements import attribute, children, tag

UNITS = {"trans-unit", "unit"}
# The inline codes that come in pairs. TMX has <bpt> and <ept> too.
OPENING_CODES = {"bx", "bpt", "sc", "sm"}
CLOSING_CODES = {"ex", "ept", "ec", "em"}
_UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
_APPROVED_STATES = ("final", "signed-off", "reviewed")
# The starts of `state`, and of its qualifiers: XLIFF 1.2's, XLIFF 2's, and those of Trados and memoQ.
_UNAPPROVED_STATES = ("new", "needs-", "initial", "rejected", "x-rejected", "x-fuzzy", "x-needs")
_UNAPPROVED_QUALIFIERS = ("fuzzy", "rejected", "needs-", "mt-suggestion", "tm-suggestion", "leveraged-mt")
UNAPPROVED_STATUSES = ("draft", "rejected", "notstarted", "partiallyedited", "machinetranslated")


def _inherited(elements: Sequence[Element], *names: str) -> str:
    """Return the value of one of these attributes on the innermost element that has one."""
    for element in reversed(elements):
        for name in names:
            if value := attribute(element, name):
                return value
    return ""


def _text(elements: list[Element]) -> str:
    return "".join(str(text) for element in elements for text in element.itertext())


def _has_content(elements: list[Element]) -> bool:
    # A segmented target that is still to be translated has empty <mrk> elements.
    has_codes = any(tag(each) != "mrk" for element in elements for child in element for each in child.iter())
    return has_codes or bool(_text(elements).strip())


class Segment:
    """What holds a source and its target: XLIFF 1.2's <trans-unit>, or a <segment> of XLIFF 2's <unit>."""

    def __init__(self, element: Element, ancestors: Sequence[Element]) -> None:
        self.element = element
        self._path = [*ancestors, element]
        # Each has one element, or none.
        self.sources = children(element, "source")
        self.targets = children(element, "target")

    @property
    def texts(self) -> tuple[str, str]:
        """The source and the target, without their markup."""
        return _text(self.sources), _text(self.targets)

    @property
    def source_language(self) -> str:
        return _inherited(self._path, "source-language", "srclang")

    @property
    def target_language(self) -> str:
        return _inherited(self._path, "target-language", "trglang") or _inherited(self.targets, "lang")

    @property
    def is_translatable(self) -> bool:
        return _inherited(self._path, "translate") != "no"

    @property
    def has_source(self) -> bool:
        return _has_content(self.sources)

    @property
    def is_translated(self) -> bool:
        source, target = self.texts
        # Some tools start a target as a copy of its source.
        is_copy = source == target and self._status("state") in _UNTRANSLATED_STATES
        return _has_content(self.targets) and not is_copy

    @property
    def is_approved(self) -> bool:
        """False for a translation that is marked as unfinished, fuzzy or rejected."""
        state = self._status("state")
        qualifier = self._status("state-qualifier", "substate").rpartition(":")[2]
        approved = attribute(self.element, "approved").lower()
        if approved == "no" or state.startswith(_UNAPPROVED_STATES) or qualifier.startswith("rejected"):
            return False
        # A match that began as a fuzzy one keeps that qualifier after a translator has signed it off.
        if approved == "yes" or state in _APPROVED_STATES:
            return True
        status = attribute(self.element, "status").lower()
        return not qualifier.startswith(_UNAPPROVED_QUALIFIERS) and not status.startswith(UNAPPROVED_STATUSES)

    def _status(self, *names: str) -> str:
        return _inherited([self.element, *self.targets], *names).lower()


def segments(unit: Element, ancestors: Sequence[Element]) -> list[Segment]:
    """Return the segments of one of the UNITS. Its ancestors are given outermost first."""
    if tag(unit) == "unit":
        return [Segment(element, [*ancestors, unit]) for element in children(unit, "segment")]
    return [Segment(unit, ancestors)]
