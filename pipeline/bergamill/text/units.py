"""Tell a right conversion of miles, pounds or degrees Fahrenheit from a wrong one. CLDR names the units."""

import math
import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from babel.units import format_unit

from bergamill.text.locales import find_locale


class Unit(NamedTuple):
    # CLDR's name, which starts with what it measures.
    name: str
    symbols: tuple[str, ...] = ()
    # An imperial unit's size in metric ones, but for a power of ten.
    factors: tuple[float, ...] = ()

    @property
    def dimension(self) -> str:
        return self.name.partition("-")[0]


_IMPERIAL = (
    Unit("length-inch", (), (2.54,)),
    Unit("length-foot", ("ft",), (3.048,)),
    Unit("length-yard", ("yd",), (9.144,)),
    # Miles an hour also become metres a second.
    Unit("length-mile", ("mi", "mph"), (1.609, 4.47)),
    Unit("mass-ounce", ("oz",), (2.835, 2.957)),
    Unit("mass-pound", ("lb", "lbs"), (4.536,)),
    Unit("mass-stone", (), (6.35,)),
    Unit("volume-pint", (), (4.732, 5.683)),
    Unit("volume-gallon", ("gal",), (3.785, 4.546)),
    Unit("area-acre", (), (4.047,)),
    Unit("area-square-foot", ("sq ft",), (9.29,)),
    Unit("area-square-mile", ("sq mi",), (2.59,)),
    Unit("temperature-fahrenheit", ("°f", "° f")),
    Unit("angle-degree", ("°",)),
)
_METRIC = (
    Unit("length-centimeter", ("cm",)),
    Unit("length-meter"),
    Unit("length-kilometer", ("km",)),
    Unit("mass-gram"),
    Unit("mass-kilogram", ("kg",)),
    Unit("volume-liter"),
    Unit("area-hectare"),
    Unit("area-square-meter", ("m²",)),
    Unit("area-square-kilometer", ("km²",)),
    Unit("temperature-celsius", ("°c", "° c")),
)
# Translators round, and take a yard for a metre.
_TOLERANCE = 0.08
_ABOUT_METRIC = "length-yard"
# The most characters from a number to its unit, as in `3 to 6 inches`.
_NEAR = 16


@cache
def _units_by_name(units: tuple[Unit, ...], language: str) -> dict[str, Unit]:
    locale = find_locale(language)
    by_name = {symbol: unit for unit in units for symbol in unit.symbols}
    for unit in units if locale else ():
        # These amounts take the plural forms of most languages.
        for amount in (1, 2, 5, 11, 1.5):
            written = format_unit(amount, unit.name, "long", locale=locale)
            # A language without a name of its own gets a symbol, and `in` or `st` may be one of its words.
            name = re.fullmatch(r"[\d.,]+\s?(\D+)", written.casefold())
            if name and not (name[1].isascii() and len(name[1]) < 4):
                by_name.setdefault(name[1], unit)
    return by_name


@cache
def _pattern(units: tuple[Unit, ...], language: str) -> re.Pattern[str]:
    """Return a pattern for a number and its unit. A long name may have an ending."""
    names = sorted(_units_by_name(units, language), key=len, reverse=True)
    choices = [re.escape(name) + ("(?![a-zà-ӿ])" if len(name) <= 4 else "") for name in names]
    return re.compile(rf"(\d[\d.,]{{0,15}}+)[\s-]?(?i:({'|'.join(choices)}))")


class Measures:
    """Finds the numbers with units in the texts of one language."""

    def __init__(self, language: str) -> None:
        self._imperial = _pattern(_IMPERIAL, language)
        self._any = _pattern(_IMPERIAL + _METRIC, language)
        self._units = _units_by_name(_IMPERIAL + _METRIC, language)

    def has_imperial(self, text: str) -> bool:
        return self._imperial.search(text) is not None

    def find(self, text: str, start: int = 0) -> list[tuple[re.Match[str], Unit]]:
        found = ((match, self._units.get(match[2].casefold())) for match in self._any.finditer(text, start))
        return [(match, unit) for match, unit in found if unit]

    def unit_of(self, text: str, start: int, end: int) -> Unit | None:
        """Return the unit of the number at this span, which may be the first of a range."""
        return next((unit for match, unit in self.find(text, start) if match.start(2) - end <= _NEAR), None)

    def amounts(self, text: str) -> set[tuple[str, Unit]]:
        return {(match[1].replace(",", "").replace(".", ""), unit) for match, unit in self.find(text)}


def is_conversion(value: Decimal, unit: Unit, metric: Decimal) -> bool:
    """Say whether `metric` is about that much of an imperial unit, in any metric unit."""
    amount = float(value)
    result = float(metric)
    if unit in _METRIC or not 0 < amount < 1e15 or not 0 <= result < 1e15:
        return False
    if not unit.factors:
        # A temperature, perhaps below zero, or a difference of two.
        return any(abs(abs(degrees) / 1.8 - result) <= 1.5 for degrees in (amount - 32, amount + 32, amount))
    for factor in unit.factors if result else ():
        exact = amount * factor
        exact *= 10 ** round(math.log10(result / exact))
        if abs(exact - result) <= _TOLERANCE * exact or (result >= 3 and round(exact) == result):
            return True
    return False


def is_relabelled(amounts: set[tuple[str, Unit]], others: set[tuple[str, Unit]]) -> bool:
    """Say whether an imperial amount has its number and a metric unit on the other side: 30 miles, 30 km."""
    return any(
        digits == other_digits and unit.dimension == other.dimension and other in _METRIC
        for digits, unit in amounts - others
        if unit in _IMPERIAL and unit.name != _ABOUT_METRIC
        for other_digits, other in others - amounts
    )
