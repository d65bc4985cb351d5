"""Read years and months: the eras of Japan, Taiwan and Thailand, and the other calendars that countries keep."""

import re
from decimal import Decimal
from functools import cache

from bergamill.text import myriads
from bergamill.text.locales import find_locale, likely_country

# What is added to a year of each era to give the Gregorian one.
_ERAS = {
    "明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018, "民國": 1911, "民国": 1911,
    "พ.ศ.": -543, "ພ.ສ.": -543, "ព.ស.": -543,
}  # fmt: skip
ERA = re.compile("|".join(map(re.escape, _ERAS)))
_ERA_BEFORE = re.compile(rf"({ERA.pattern})\s?$")
_ERA_WITH_CHARACTERS = re.compile(rf"({ERA.pattern})(元|[一二三四五六七八九十百]{{1,5}})年")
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
    if not 1000 <= gregorian < 2200 or gregorian % 1 or local % 1:
        return False
    if local - gregorian in _YEARS_AHEAD.get(likely_country(language), ()):
        return True
    return script == "Arab" and -1 < _HIJRI_EPOCH + _HIJRI_YEAR * float(local) - float(gregorian) + 0.97 < 2


def has_own_months(language: str) -> bool:
    return likely_country(language) in _OWN_MONTHS


@cache
def _month_pattern(language: str) -> tuple[re.Pattern[str], dict[str, int]]:
    locale = find_locale(language)
    numbers = {}
    for context in ("format", "stand-alone") if locale else ():
        for width in ("wide", "abbreviated"):
            for number, name in locale.months[context][width].items() if locale else ():
                if len(name) >= _SHORTEST_MONTH_NAME and not re.search(r"\d", name):
                    numbers[name.rstrip(".").casefold()] = number
    names = "|".join(map(re.escape, sorted(numbers, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![a-zà-ӿ])({names})(?![a-zà-ӿ])"), numbers


def named_months(text: str, language: str) -> set[int]:
    """Return the numbers of the Gregorian months that a text names."""
    pattern, numbers = _month_pattern(language)
    return {numbers[name] for name in pattern.findall(text.casefold())}
