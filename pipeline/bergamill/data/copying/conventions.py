"""How two languages write what a translation keeps: digits, separators, quotation marks and names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from babel import Locale
from babel.core import get_global

from bergamill.config.languages import language
from bergamill.text.locales import find_locale

_DIGIT = re.compile(r"\d")
# English shares over half of its cities' names with German, and under a quarter with Latvian, which respells names.
_MIN_SHARE_OF_CITIES = 0.45
QUOTATION_MARK = re.compile('["“”„«»「」]')
_QUOTATION = re.compile('(["“”„«»「])[^"“”„«»「」]+(["“”«»」])')
# Scripts whose words stand in other languages' text, each with a language that writes it and with its usual letters.
FOREIGN_SCRIPTS = {
    "Latn": ("en", "abcdefghijklmnopqrstuvwxyz"),
    "Cyrl": ("ru", "абвгдеёжзийклмнопрстуфхцчшщъыьэюяієї"),
    "Grek": ("el", "αβγδεζηθικλμνξοπρστυφχψωςάέήίόύώ"),
    "Arab": ("ar", "ابتثجحخدذرزسشصضطظعغفقكلمنهويةىءأإآئؤ"),
    "Hani": ("zh", "".join(map(chr, range(0x4E00, 0x9FA6)))),
}


@dataclass(frozen=True)
class NumberStyle:
    """The digits and separators with which one side of a corpus writes numbers."""

    zero: str = "0"
    decimal: str = "."
    group: str = ","

    @classmethod
    def of(cls, code: str, texts: Iterable[str]) -> "NumberStyle":
        """Take the digits that the texts use most, and the separators that the language has for those digits."""
        zeros = Counter(chr(ord(digit) - int(digit)) for text in texts for digit in _DIGIT.findall(text))
        zero = zeros.most_common(1)[0][0] if zeros else "0"
        locale = find_locale(code)
        if locale is None:
            return cls(zero)
        system = "latn" if zero == "0" else locale.other_numbering_systems.get("native", "latn")
        symbols = locale.number_symbols.get(system) or locale.number_symbols["latn"]
        return cls(zero, symbols.get("decimal", "."), symbols.get("group", ","))

    def with_digits(self, text: str) -> str:
        """Return a text with its ASCII digits replaced by this style's."""
        return _DIGIT.sub(lambda digit: chr(ord(self.zero) + int(digit[0])), text)

    def write(self, number: str) -> str:
        """Return a number that is written as `1,234.5` with this style's digits and separators."""
        return self.with_digits(number.translate({ord("."): self.decimal, ord(","): self.group}))


def _script(text: str) -> str:
    return unicodedata.name(text[0], "").partition(" ")[0]


def _cities(locale: Locale | None) -> dict[str, str]:
    """Return the name of each time zone's city. CLDR lists only the names that differ from the zone's own."""
    zones = locale.time_zones if locale else {}
    return {
        zone: zones.get(zone, {}).get("city") or zone.rpartition("/")[2].replace("_", " ")
        for zone in sorted(get_global("zone_territories"))
        if "/" in zone and not zone.startswith("Etc/")
    }


@cache
def shared_names(src: str, trg: str) -> tuple[str, ...]:
    """Return real names that both languages spell alike, or none if the target transliterates or respells names.

    The names are those of the cities in Unicode's CLDR.
    """
    source = language(src)
    if not source.has_case or source.script != language(trg).script:
        return ()
    src_cities = _cities(find_locale(src))
    trg_cities = _cities(find_locale(trg))
    alike = [name for zone, name in src_cities.items() if name == trg_cities[zone]]
    # A language that CLDR knows little of falls back on Latin names, whatever its own script is.
    alike = [name for name in alike if (_script(name) == "LATIN") == (source.script == "Latn")]
    if len(alike) < _MIN_SHARE_OF_CITIES * len(src_cities):
        return ()
    return tuple(sorted({name for name in alike if name.isalpha()}))


def third_scripts(src: str, trg: str) -> list[str]:
    """Return those of FOREIGN_SCRIPTS that neither language is written in."""
    return [script for script in FOREIGN_SCRIPTS if script not in (*language(src).scripts, *language(trg).scripts)]


@cache
def foreign_names(src: str, trg: str) -> list[list[str]]:
    """Return the names of cities in each third script."""
    names = []
    for script in third_scripts(src, trg):
        code, letters = FOREIGN_SCRIPTS[script]
        names.append(
            sorted({name for name in _cities(find_locale(code)).values() if set(name.lower()) <= set(letters)})
        )
    return names


def quotation_marks(texts: Iterable[str]) -> tuple[str, str]:
    """Return the opening and the closing mark that the texts use most."""
    found = Counter(marks for text in texts for marks in _QUOTATION.findall(text))
    return found.most_common(1)[0][0] if found else ('"', '"')
