"""Strip the numbers that count the lines or verses of a corpus, and are no part of their text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bergamill.text.streams import Row

_LEADING = re.compile(r"(?P<open>[(\[] ?)?(?P<number>\d{1,9}(?::\d{1,3})?)(?P<mark> ?[-–—.:)\]] ?| )(?=\D)")
_DIGITS = re.compile(r"\d+")
_FEWEST_NUMBERS = 3
# A sentence may well start with `3 men` or `3. Mai`, so those forms need a larger share of the lines to count.
_AMBIGUOUS_FORMS = ("", ".")
_SHARE_IF_AMBIGUOUS = 0.3
_SHARE = 0.02


class RunningNumbers(NamedTuple):
    """How one column numbers its lines."""

    column: int
    # The marks around the number, such as `-` or `()`.
    form: str
    example: str


def _form(leading: re.Match[str]) -> str:
    return f"{leading['open'] or ''}{leading['mark']}".replace(" ", "")


def _unshared_number(text: str, other: str) -> re.Match[str] | None:
    """Return the number that starts a text, unless the other side has it too, or starts with one of its own."""
    leading = _LEADING.match(text)
    if not leading:
        return None
    number = leading["number"].partition(":")[0]
    if _DIGITS.findall(text).count(number) <= _DIGITS.findall(other).count(number):
        return None
    others = _LEADING.match(other)
    is_numbered_too = others and _form(others) == _form(leading) and others["number"] not in text[leading.end() :]
    return None if is_numbered_too else leading


def learn(sample: Sequence[Row]) -> list[RunningNumbers]:
    """Return the forms of running numbers that many of the rows have on one side."""
    found = defaultdict(list)
    for row in sample:
        for column, text in enumerate(row):
            if leading := _unshared_number(text, row[1 - column] if len(row) == 2 else ""):
                found[column, _form(leading)].append(leading[0].strip())
    learnt = []
    for (column, form), numbers in found.items():
        # Mono text has no other side to show that a number is not part of the sentence.
        is_ambiguous = form in _AMBIGUOUS_FORMS or len(sample[0]) == 1
        share = _SHARE_IF_AMBIGUOUS if is_ambiguous else _SHARE
        if len(set(numbers)) >= _FEWEST_NUMBERS and len(numbers) >= share * len(sample):
            learnt.append(RunningNumbers(column, form, numbers[0]))
    return learnt


def strip(numbers: RunningNumbers, texts: list[str], others: Sequence[str]) -> None:
    """Remove a column's running numbers, in place."""
    for index, (text, other) in enumerate(zip(texts, others, strict=True)):
        leading = _unshared_number(text, other)
        if leading and _form(leading) == numbers.form:
            texts[index] = text[leading.end() :].lstrip()
