"""Find the faults that no translation may have, whatever its wording: a loop, and a lost or invented token."""

import re
import unicodedata
from collections.abc import Sequence

from bergamill.text.numbers import Number, find_numbers, missing_numbers
from bergamill.text.placeholders import find_verbatim, placeholders_agree

# The same stretch four times in a row. A counted group would take twice as long.
_LOOP = re.compile(r"(\S.{1,40}?) ?\1 ?\1 ?\1")
_LATER_WORD = re.compile(r"(?<=\w )[^\W\d_]{3,}")
# Text in backticks, a name with an underscore, a call, and an emoji.
_CODE_OR_EMOJI = re.compile(
    r"`[^`]{1,100}`|(?<!\w)[A-Za-z]++(?:(?:_[A-Za-z0-9]++)++|\(\))|[\u2600-\u27bf\U0001f300-\U0001faff]", re.ASCII
)
# Translators often write these in digits where the source has a word, such as "two" or "March".
_LARGEST_SPELLED_OUT = 20


def loops(translation: str, *originals: str) -> bool:
    """Say whether a translation has one stretch four times in a row, while its source and reference have none."""
    return _LOOP.search(translation) is not None and not any(map(_LOOP.search, originals))


def _addresses(text: str, src: str, trg: str) -> list[str]:
    return sorted(found.text for found in find_verbatim(text, src, trg) if found.kind != "placeholder")


def _has_other_numerals(text: str) -> bool:
    """Say whether a text has numerals that are no digits, as Chinese and Ethiopic ones are."""
    return any(unicodedata.numeric(char, None) is not None for char in text if not char.isdecimal())


def _is_small(number: Number) -> bool:
    values = number.readings[0]
    return len(values) == 1 and values[0] % 1 == 0 and values[0] * number.scale <= _LARGEST_SPELLED_OUT


def _among(numbers: Sequence[Number], others: Sequence[Number]) -> list[Number]:
    missing = missing_numbers(numbers, others)
    return [number for number in numbers if number not in missing]


def _numbers_are_kept(source: str, translation: str, reference: str | None, src: str, trg: str) -> bool:
    src_numbers = find_numbers(source, src)
    trg_numbers = find_numbers(translation, trg)
    lost = missing_numbers(src_numbers, trg_numbers)
    invented = missing_numbers(trg_numbers, src_numbers)
    if reference is not None and (lost or invented):
        # What the human translator did too, such as spelling a number out or converting a unit, is no fault.
        reference_numbers = find_numbers(reference, trg)
        lost = _among(lost, reference_numbers)
        invented = missing_numbers(invented, reference_numbers)
    if lost and invented:
        return False
    if lost:
        return _has_other_numerals(translation)
    return all(map(_is_small, invented)) or _has_other_numerals(source)


def _copied_names(source: str, reference: str) -> list[str]:
    """Return the capitalised words inside a sentence that its human translator copied. A transliterated one is none."""
    capitalised = [word for word in _LATER_WORD.findall(source) if word.istitle()]
    return [word for word in capitalised if re.search(rf"\b{word}\b", reference)]


def tokens_are_kept(source: str, translation: str, reference: str | None, src: str, trg: str) -> bool:
    """Say whether a translation has its source's placeholders, addresses, code, emoji, numbers and names.

    Numbers count by their value. A name counts only if there is a reference, and that has it as the source spells it.
    """
    to_copy = _CODE_OR_EMOJI.findall(source)
    if reference is not None:
        to_copy = [token for token in to_copy if token in reference] + _copied_names(source, reference)
    return (
        all(token in translation for token in to_copy)
        and placeholders_agree(source, translation, src, trg)
        and _addresses(source, src, trg) == _addresses(translation, src, trg)
        and _numbers_are_kept(source, translation, reference, src, trg)
    )
