"""Recognise the markers that corpora, databases and spreadsheets write where a text is missing."""

from bergamill.text.streams import Row


def _in_any_case(*markers: str) -> frozenset[str]:
    return frozenset(form for marker in markers for form in (marker, marker.lower(), marker.upper(), marker.title()))


# Bible corpora write <range> for a verse that the translation joined to the one before it.
_NEVER_TEXT = _in_any_case(
    "<range>", "<null>", "<empty>", "<missing>", "<blank>", "<unk>", "<NA>", "__NULL__", "__EMPTY__", "__MISSING__",
    "[null]", "\\N", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#NULL!", "#ERROR!", "#DIV/0!", "[object Object]",
)  # fmt: skip
# These are also words: "None" labels a button, and "null" is German for zero.
_SOMETIMES_TEXT = _in_any_case("NULL", "(null)", "None", "NaN", "nil", "undefined", "N/A", "NA", "[missing]", "[empty]")
MARKERS = _NEVER_TEXT | _SOMETIMES_TEXT
# No real word of the second kind translates a text of more characters than this.
_LONGEST_COUNTERPART = 25


def _is_sentence(text: str) -> bool:
    if len(text) > _LONGEST_COUNTERPART:
        return True
    # German's "k. A." is an abbreviation, and translates "N/A".
    words = text.split()
    return len(words) > 1 and text.endswith(tuple(".!?")) and not all(word.endswith(".") for word in words)


def lacks_text(row: Row) -> bool:
    """Return whether a whole field is a marker. One that may be a word counts only beside a sentence."""
    if not _NEVER_TEXT.isdisjoint(row):
        return True
    return not _SOMETIMES_TEXT.isdisjoint(row) and any(map(_is_sentence, row))
