"""Which plural forms a language has, and which of the source's forms each is best made from."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import NamedTuple, TypeVar

from bergamill.config.languages import language_code
from bergamill.text.locales import find_locale

Number = int | Decimal
Form = TypeVar("Form")
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
# Zero comes late, since it is seldom a form's typical number. Some forms are only for millions, or for fractions.
WHOLE_NUMBERS = (*range(1, 130), 0, 1_000_000)
_NUMBERS = (*WHOLE_NUMBERS, Decimal("1.5"))


class PluralSource(NamedTuple):
    """What one of the target's forms is translated from."""

    category: str
    # The model reads this number in the place of the count, and so inflects the words for it.
    example: Number


def group_by_form(rule: Callable[..., Form], numbers: tuple[Number, ...]) -> dict[Form, list[Number]]:
    """Return the numbers that take each form."""
    groups: dict[Form, list[Number]] = defaultdict(list)
    for number in numbers:
        groups[rule(number)].append(number)
    return dict(groups)


def _cldr_rule(tag: str, is_ordinal: bool) -> Callable[[Number], str] | None:
    locale = find_locale(language_code(tag))
    if locale is None:
        return None
    return locale.ordinal_form if is_ordinal else locale.plural_form


def one_or_other(number: Number) -> str:
    """Return the category by the rule of English, which gettext's messages follow."""
    return "one" if number == 1 else "other"


def choose_source(
    numbers: list[Number], source_rule: Callable[[Number], str], shows_count: Mapping[str, bool]
) -> PluralSource:
    """Return the source of the form that these numbers take. `shows_count` has each category that the source has."""
    sources = [
        PluralSource(source_rule(number) if source_rule(number) in shows_count else "other", number)
        for number in numbers
    ]
    # Russian's form for 1 is also that for 21, so "One file" is no source for it. Japanese has one form for all.
    is_general = 2 in numbers or not shows_count.get(sources[0].category)
    others = [source for source in sources if source.category == "other" and source.example >= 2]
    return others[0] if is_general and others else sources[0]


def plural_sources(
    source: str, target: str, shows_count: Mapping[str, bool], *, is_ordinal: bool = False
) -> dict[str, PluralSource]:
    """Return the source of each of the target's CLDR categories. A language that CLDR lacks gets the source's."""
    source_rule = _cldr_rule(source, is_ordinal) or one_or_other
    target_rule = _cldr_rule(target, is_ordinal)
    if target_rule is None:
        groups = group_by_form(source_rule, _NUMBERS)
        return {category: PluralSource(category, groups.get(category, [2])[0]) for category in shows_count}
    groups = {"other": [2], **group_by_form(target_rule, _NUMBERS)}
    return {
        category: choose_source(groups[category], source_rule, shows_count)
        for category in CATEGORIES
        if category in groups
    }
