"""Read years and months: the eras of Japan, Taiwan and Thailand, and the other calendars that countries keep."""

import re
from decimal import Decimal
from functools import cache
from itertools import product

from bergamill.text import myriads
from bergamill.text.locales import find_locale, likely_country

# What is added to a year of each era to give the Gregorian one.
_ERAS = {
    "明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018, "民國": 1911, "民国": 1911,
    "พ.ศ.": -543, "ພ.ສ.": -543, "ព.ស.": -543,
}  # fmt: skip
_ERA = re.compile("|".join(map(re.escape, _ERAS)))
_ERA_BEFORE = re.compile(rf"({_ERA.pattern})\s?$")
_ERA_WITH_CHARACTERS = re.compile(rf"({_ERA.pattern})(元|[一二三四五六七八九十百]{{1,5}})年")
# How far a country's own count is ahead. A year that starts in another month overlaps two Gregorian ones.
_YEARS_AHEAD = {
    "ET": (-7, -8), "ER": (-7, -8), "IR": (-621, -622), "AF": (-621, -622), "NP": (56, 57), "BD": (-593, -594),
    "TH": (543,), "LA": (543,), "KH": (543, 544), "MM": (-638, -639), "TW": (-1911,),
}  # fmt: skip
# Their months start on other days too.
_OWN_MONTHS = {"ET", "ER", "IR", "AF", "NP", "BD"}
_HIJRI_EPOCH = 621.57
_HIJRI_YEAR = 0.970224
_SHORTEST_MONTH_NAME = 3


def has_era(text: str) -> bool:
    return not text.isascii() and _ERA.search(text) is not None


def era_year(year: Decimal, text: str, start: int) -> Decimal | None:
    """Return the Gregorian year if an era's name stands before the number at `start`: 2009 for 平成21年."""
    era = _ERA_BEFORE.search(text, max(0, start - 5), start)
    return year + _ERAS[era[1]] if era else None


def spelled_out_years(text: str) -> set[Decimal]:
    """Return the Gregorian years of those that have no digits, such as 令和元年 and 昭和二十年."""
    return {
        _ERAS[era] + myriads.value_of(numeral.replace("元", "一"))
        for era, numeral in _ERA_WITH_CHARACTERS.findall(text)
    }


def is_same_year(gregorian: Decimal, local: Decimal, language: str, script: str) -> bool:
    """Say whether `local` is that year in a calendar that speakers of the language use."""
    if not 1000 <= gregorian < 2200 or not 0 < local < 3000 or gregorian % 1 or local % 1:
        return False
    if local - gregorian in _YEARS_AHEAD.get(likely_country(language), ()):
        return True
    hijri_start = _HIJRI_EPOCH + _HIJRI_YEAR * float(local)
    return script == "Arab" and int(hijri_start) <= gregorian <= hijri_start + _HIJRI_YEAR


def has_own_years(language: str, script: str) -> bool:
    return script == "Arab" or likely_country(language) in _YEARS_AHEAD


def has_own_months(language: str) -> bool:
    return likely_country(language) in _OWN_MONTHS


@cache
def _months_by_name(language: str) -> dict[str, int]:
    locale = find_locale(language)
    if locale is None:
        return {}
    return {
        name.rstrip(".").casefold(): number
        for context, width in product(("format", "stand-alone"), ("wide", "abbreviated"))
        for number, name in locale.months[context][width].items()
        if len(name) >= _SHORTEST_MONTH_NAME
    }


def named_months(text: str, language: str) -> set[int]:
    """Return the numbers of the Gregorian months that a text names."""
    months = _months_by_name(language)
    return {months[name] for name in months.keys() & text.casefold().replace(",", " ").replace(".", " ").split()}
