"""Find the numbers of a text and compare them by value, whatever separators and digits their languages use."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from bergamill.text import calendars, myriads
from bergamill.text.locales import find_locale, likely_script
from bergamill.text.placeholders import blank_verbatim

# One way to understand a written number. It has several values if the number is a date, a time or a list.
Reading = tuple[Decimal, ...]


class Number(NamedTuple):
    text: str
    start: int
    end: int
    # The likeliest first. German's 14.35 is a decimal or a time, and English's 5 pm is 5 or 17.
    readings: tuple[Reading, ...]
    # What a word after it, such as `million` or `万`, multiplies it by.
    scale: int = 1


_DIGIT = re.compile(r"\d")
# A space, or the comma of Arabic or Chinese, may group thousands, or stand between two numbers.
_LOOSE_SEPARATORS = "\u00a0\u2009\u202f،，、"
_NUMBER = re.compile(rf"\d+(?:[.,:'’٫٬．：]\d+|[ {_LOOSE_SEPARATORS}]\d{{3}}(?!\d))*")
# What follows the first digits of a numeral such as 1億2000万 or 7천.
_MULTIPLIERS = rf"\s?[多余]?{myriads.MULTIPLIER}{{1,3}}"
_GROUP = r"\s?(?:\d,\d{3}|\d{1,4})(?!\.?\d)"
_MYRIADS = re.compile(rf"{_MULTIPLIERS}(?P<more>(?:{_GROUP}{_MULTIPLIERS}){{0,6}}(?:{_GROUP})?)")
_ONE_WORD = re.compile(r"\s?[^\s,.;]+ ")
_DIGITS = re.compile(r"\d+")
_PLAIN_SEPARATORS = str.maketrans(dict.fromkeys(_LOOSE_SEPARATORS, " ") | {"．": ".", "：": ":"})
_GROUPED = re.compile(
    r"(?P<whole>\d{1,3}(?P<group>[.,'’٬ ])(?:\d{2,3}(?P=group))*\d{3})(?:(?!(?P=group))[.,٫](?P<fraction>\d+))?"
)
_DECIMAL = re.compile(r"(?P<whole>\d+)[.,٫](?P<fraction>\d+)")
_DECIMAL_OR_THOUSANDS = re.compile(r"\d{1,3}[.,．]\d{3}")
_CLOCK = re.compile(r"(?P<hour>\d{1,2})[:.](?P<minute>\d\d)")
_HALF_DAY = re.compile(r"\s?([ap])\.?\s?m\b", re.IGNORECASE)
_HOUR_MARK = re.compile(r"\d\s?h\s?$")
# Languages in which either convention is common, so that 5,000 may be five or five thousand.
_EITHER_DECIMAL_SIGN = {"es", "ar", "km", "lo", "vi"}
# The press writes these, and CLDR does not list them.
_ENGLISH_SCALES = {"k": 10**3, "m": 10**6, "bn": 10**9, "lakh": 10**5, "crore": 10**7}
# How lakh and crore start in the languages of South Asia, of which CLDR has them for a few.
_INDIC_SCALES = {"लाख": 10**5, "लक्ष": 10**5, "लट्च": 10**5, "इलट्च": 10**5, "कोट": 10**7, "करोड": 10**7}
# Unicode gives these scripts a block each, in this order, with the same letters at the same places.
_INDIC_SCRIPTS = ("Deva", "Beng", "Guru", "Gujr", "Orya", "Taml", "Telu", "Knda", "Mlym")
_INDIC_BLOCK = 128
# Where the decimal sign is a comma, 30.9. is a date.
_DAY_AND_MONTH = re.compile(r"([12]?\d|3[01])\.([1-9]|1[0-2])\.(?!\d)")
_MILITARY_TIME = re.compile(r"0\d[0-5]\d")


@cache
def _decimal_sign(language: str) -> str | None:
    """Return the language's decimal sign, or None if it is not known."""
    locale = find_locale(language)
    if locale is None or (locale.language in _EITHER_DECIMAL_SIGN and "_" not in language):
        return None
    return locale.number_symbols["latn"]["decimal"]


@cache
def _scale_words(language: str) -> tuple[re.Pattern[str], list[int]]:
    """Return a pattern with a group for each word such as `million` or `Mio`, and each group's value."""
    locale = find_locale(language)
    scales: dict[str, int] = {}
    for length in ("long", "short"):
        forms = locale.compact_decimal_formats.get(length, {}) if locale else {}
        for patterns in forms.values():
            for magnitude, pattern in patterns.items():
                if match := re.fullmatch(r"(0+)\s?([^0;]+)", pattern.pattern.replace("'", "")):
                    word = match[2].rstrip(".").translate(_PLAIN_SEPARATORS)
                    scales.setdefault(word, int(magnitude) // 10 ** (len(match[1]) - 1))
    if locale and locale.language == "en":
        scales |= _ENGLISH_SCALES
    if (script := likely_script(language)) in _INDIC_SCRIPTS:
        shift = _INDIC_BLOCK * _INDIC_SCRIPTS.index(script)
        scales |= {"".join(chr(ord(letter) + shift) for letter in word): scale for word, scale in _INDIC_SCALES.items()}
    words = sorted(scales, key=len, reverse=True)
    # A long word may have an ending, but a short one such as `M` must not be the start of another word.
    groups = [
        f"({re.escape(word)})(?![A-Za-zÀ-ӿḀ-ỿ])" if len(word) <= 3 else f"((?i:{re.escape(word)}))" for word in words
    ]
    return re.compile(rf"\s?(?:{'|'.join(groups) or '(?!)'})"), [scales[word] for word in words]


def _decimal(whole: str, fraction: str | None) -> Decimal:
    return Decimal(f"{''.join(_DIGITS.findall(whole))}.{fraction or 0}")


@lru_cache(maxsize=4096)
def _readings(written: str, decimal_sign: str | None) -> tuple[Reading, ...]:
    """Return the ways to understand digits with separators between them."""
    written = written.translate(_PLAIN_SEPARATORS)
    parts = _DIGITS.findall(written)
    separate = tuple(map(Decimal, parts))
    grouped = _GROUPED.fullmatch(written)
    decimal = _DECIMAL.fullmatch(written)
    if grouped and decimal:
        # As in 5,000: only the language can tell.
        if grouped["group"] == decimal_sign or int(parts[0][0]) == 0:
            grouped = None
        elif decimal_sign:
            decimal = None

    readings: list[Reading] = []
    if grouped:
        readings.append((_decimal(grouped["whole"], grouped["fraction"]),))
        if grouped["group"] == " " and all(int(part[0]) for part in parts):
            # As in "in room 12 300 people".
            readings.append(separate)
    if decimal:
        readings.append((_decimal(decimal["whole"], decimal["fraction"]),))
    clock = _CLOCK.fullmatch(written)
    if clock and int(clock["hour"]) <= 24 and int(clock["minute"]) < 60:
        readings.append(separate if int(clock["minute"]) else separate[:1])
    elif _MILITARY_TIME.fullmatch(written):
        readings += [separate, (Decimal(written[:2]), Decimal(written[2:]))]
    return tuple(readings) or (separate,)


def _on_24_hour_clock(time: Reading, half_day: str) -> Reading:
    hour, *minutes = time
    return (hour % 12 + (12 if half_day in "pP" else 0), *minutes)


def _in_myriads(first: re.Match[str], rest: re.Match[str], readings: tuple[Reading, ...]) -> Number:
    """Return the number that starts with digits of these readings, and goes on with an East Asian multiplier."""
    if not rest["more"]:
        return Number(first[0], first.start(), first.end(), readings, int(myriads.value_of(rest[0])))
    numeral = first[0] + rest[0]
    # With a space before a later digit, it may be two numbers.
    separate = tuple(map(myriads.value_of, re.split(r"\s(?=\d)", numeral)))
    return Number(numeral, first.start(), rest.end(), ((myriads.value_of(numeral),), separate))


def _scale_after(text: str, end: int, language: str) -> int:
    """Return what the words after a number multiply it by. There are two in `3 lakh crore`."""
    scale_word, scales = _scale_words(language)
    word = scale_word.match(text, end)
    if not word or not word.lastindex:
        return 1
    scale = scales[word.lastindex - 1]
    second = scale_word.match(text, word.end())
    if second and second.lastindex and scales[second.lastindex - 1] > scale and len(second[0]) > 3:
        return scale * scales[second.lastindex - 1]
    return scale


def _join_parts(first: Number, second: Number, text: str) -> Number | None:
    """Return the one number that two make, as in `2 crore 50 lakh`."""
    part = second.readings[0][0] * second.scale
    if second.scale == 1 or part >= first.scale or not _ONE_WORD.fullmatch(text, first.end, second.start):
        return None
    total = first.readings[0][0] * first.scale + part
    readings = ((total / second.scale,), (first.readings[0][0], *second.readings[0]))
    return Number(text[first.start : second.end], first.start, second.end, readings, second.scale)


def find_numbers(text: str, language: str = "") -> list[Number]:
    """Return the numbers that a text writes in digits, outside its placeholders, URLs and e-mail addresses."""
    if not _DIGIT.search(text):
        return []
    text = blank_verbatim(text, language)
    has_era = calendars.has_era(text)
    decimal_sign = _decimal_sign(language)
    numbers: list[Number] = []
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        if numbers and start < numbers[-1].end:
            continue
        if match[0] == "00" and _HOUR_MARK.search(text, max(0, start - 4), start):
            # The minutes of French's 14h00.
            continue
        if match[0] == "\u1040":
            # Burmese's zero is often typed for the letter that looks the same.
            continue
        readings = _readings(match[0], decimal_sign)
        if decimal_sign == "," and "." in match[0] and (date := _DAY_AND_MONTH.match(text, start)):
            readings = (*readings, tuple(map(Decimal, date.groups())))
        if has_era and (year := calendars.era_year(readings[0][0], text, start)):
            # A translation may keep the era, as in `Heisei 21`. But พ.ศ. 2016 is a year that was not converted.
            readings = ((year,),) if 1900 <= readings[0][0] < 2100 else ((year,), *readings)
        if not text[end : end + 2].lstrip()[:1].isalpha():
            numbers.append(Number(match[0], start, end, readings))
            continue
        if (half_day := _HALF_DAY.match(text, end)) and readings[-1][0] <= 12:
            readings = (*readings, _on_24_hour_clock(readings[-1], half_day[1]))
        if rest := _MYRIADS.match(text, end):
            numbers.append(_in_myriads(match, rest, readings))
            continue
        number = Number(match[0], start, end, readings, _scale_after(text, end, language))
        if numbers and numbers[-1].scale > 1 and (whole := _join_parts(numbers[-1], number, text)):
            numbers[-1] = whole
        else:
            numbers.append(number)
    return numbers


def missing_numbers(numbers: Sequence[Number], others: Sequence[Number]) -> list[Number]:
    """Return those of `numbers` whose value is not among `others`."""
    full_values = set()
    values_before_a_scale = set()
    unscaled_values = set()
    for other in others:
        values = [value for reading in other.readings for value in reading]
        if other.scale == 1:
            unscaled_values.update(values)
            full_values.update(values)
        else:
            values_before_a_scale.update(values)
            full_values.update(value * other.scale for value in values)

    # A scale word on one side only proves nothing: the other side's may be one that CLDR does not list.
    missing = []
    for number in numbers:
        if number.scale == 1:
            known = full_values | values_before_a_scale if values_before_a_scale else full_values
            is_found = any(map(known.issuperset, number.readings))
        else:
            is_found = any(
                reading[-1] * number.scale in full_values or unscaled_values.issuperset(reading)
                for reading in number.readings
            )
        if not is_found:
            missing.append(number)
    return missing


def plainly_agree(source: str, target: str, src_language: str) -> bool:
    """Say quickly whether two texts have the same numbers, written alike. If not, they may still agree."""
    scale_word, _ = _scale_words(src_language)
    written = set()
    for number in _NUMBER.finditer(source):
        if _DECIMAL_OR_THOUSANDS.fullmatch(number[0]) or scale_word.match(source, number.end()):
            return False
        written.add(number[0])
    return written == set(_NUMBER.findall(target)) and not calendars.has_era(source + target)


def numbers_agree(source: str, target: str, src_language: str = "", trg_language: str = "") -> bool:
    """Say whether each side has all the numbers of the other. A number that is spelled out counts as missing."""
    src_numbers = find_numbers(source, src_language)
    trg_numbers = find_numbers(target, trg_language)
    return not missing_numbers(src_numbers, trg_numbers) and not missing_numbers(trg_numbers, src_numbers)
