"""The rule that the two sides of a pair have the same numbers, allowing for what translators do to them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from icu4py.messageformat import MessageFormat

from bergamill.config.languages import Language
from bergamill.text import calendars, myriads, units
from bergamill.text.locales import base_language, find_locale
from bergamill.text.numbers import Number, find_numbers, missing_numbers, plainly_agree
from bergamill.text.streams import Row

_MOST_SPELLED_OUT = 3
# Each missing number is compared with all of the other side's, so a table of figures would take long.
_MOST_EXPLAINED = 40
_CLOCK_TIME = re.compile(r"\d:\d\d|\d\s?[ap]\.?m\b", re.IGNORECASE)
# These languages of East Africa count the hours from dawn, so that 7 am is one o'clock.
_HOURS_FROM_DAWN = {"am", "lg", "om", "rn", "rw", "so", "sw", "ti"}
_DECIMAL_OR_THOUSANDS = re.compile(r"\d{1,3}[.,]\d{3}")
# As tokenizers and hurried typists write them: 80, 000.
_SPACE_IN_NUMBER = re.compile(r"(?<=\d[.,]) (?=\d)")
_MARKS = ".,;:!?()\"'“”«»$€£"
_LONGEST_WORD = 40
# A shorter one is a unit: English `5m` may be five million, but German `5 m` is not.
_SHORTEST_SCALE_WORD = 3
_SCALES = {Decimal(10**exponent) for exponent in range(3, 13)}
# Ethiopian, Persian and Nepali months start at least this many days from a Gregorian one, and may have 32.
_LEAST_DAY_SHIFT = 5
_LAST_DAY = 32
# A habit counts as the corpus's if the sample shows it this often, and in this share of the pairs that could show it.
_FEWEST_CASES = 3
_HABIT_SHARE = 0.1
_SCALE_WORD_SHARE = 0.7
# Words take more room than digits. A side that is shorter than this share of the usual has left the number out.
_SPELLED_OUT_LENGTH = 0.8


class _Side(NamedTuple):
    text: str
    numbers: list[Number]
    language: Language
    measures: units.Measures


def _value(number: Number) -> Decimal:
    return number.readings[0][0] * number.scale


def _is_short(number: Number) -> bool:
    """Say whether a number takes few words to say, as 12 and 4,500 do. Translators often spell those out."""
    return any(all(len(value.normalize().as_tuple().digits) <= 2 for value in reading) for reading in number.readings)


@cache
def _speller(language: str) -> MessageFormat | None:
    locale = find_locale(language)
    return MessageFormat("{number, spellout}", locale.language) if locale else None


@lru_cache(maxsize=4096)
def _spelled_out(value: Decimal, language: str) -> list[str]:
    """Return the words for a whole number by ICU's rules, which cover about 90 languages."""
    speller = _speller(language)
    if speller is None or not 0 < value < 10**12 or value % 1:
        return []
    return speller.format({"number": int(value)}).replace("\u00ad", " ").replace("-", " ").split()


def _is_spelled_out(value: Decimal, side: _Side) -> bool:
    if "Hani" in side.language.scripts and value in myriads.spelled_out_values(side.text) | calendars.spelled_out_years(
        side.text
    ):
        return True
    if value <= 12:
        return value in calendars.named_months(side.text, side.language.code)
    # A short number needs no proof, and its word would be found inside many others.
    words = _spelled_out(value, side.language.code) if value > 100 else []
    return bool(words) and re.search(r".{0,8}?".join(map(re.escape, words)), side.text, re.IGNORECASE) is not None


def _are_one_period(first: Decimal, second: Decimal) -> bool:
    """Say whether one value is a year and the other its short form or century: the 1960s, the 60s, the 20th."""
    short, year = (first, second) if first < second else (second, first)
    if not 1000 <= year < 2100:
        return False
    return short == year % 100 or (year % 10 == 0 and short == year // 100 + 1)


def _may_convert(side: _Side, other: _Side) -> bool:
    return calendars.has_own_years(other.language.code, other.language.script) or side.measures.has_imperial(side.text)


def _converts_to(number: Number, side: _Side, converted: Number, other: _Side) -> bool:
    """Say whether `converted` is the number in the other side's own calendar, or in metric units."""
    code = other.language.code
    if calendars.is_same_year(_value(number), _value(converted), code, other.language.script):
        return True
    first, second = sorted((_value(number), _value(converted)))
    may_be_days = first + _LEAST_DAY_SHIFT <= second <= _LAST_DAY and calendars.has_own_months(code)
    if may_be_days and calendars.named_months(side.text, side.language.code):
        return True
    unit = side.measures.unit_of(side.text, number.start, number.end)
    return unit is not None and units.is_conversion(_value(number), unit, _value(converted))


def _is_same_time(number: Number, others: Sequence[Number], hour_step: int) -> bool:
    """Say whether another clock has the time. `hour_step` is what two ways to name an hour differ by."""
    hour, *minutes = number.readings[-1]
    if not {value for other in others for value in other.readings[-1]}.issuperset(minutes):
        return False
    hours = {reading[0] for other in others for reading in other.readings}
    return any(max(hour, other) <= 24 and (hour - other) % hour_step == 0 for other in hours)


def _is_written_otherwise(number: Number, other: _Side, hour_step: int) -> bool:
    value = _value(number)
    if any(_are_one_period(value, each.readings[0][0]) for each in other.numbers):
        return True
    return (hour_step > 0 and _is_same_time(number, other.numbers, hour_step)) or _is_spelled_out(value, other)


def _unexplained(missing: Sequence[Number], converted: set[Number], other: _Side, hour_step: int) -> list[Number]:
    """Return the missing numbers, each once, but for those that the other side has in another form."""
    by_value = {_value(number): number for number in missing if number not in converted}
    return [number for number in by_value.values() if not _is_written_otherwise(number, other, hour_step)]


def _conversions(lost: list[Number], src: _Side, added: list[Number], trg: _Side) -> tuple[set[Number], set[Number]]:
    """Return those of the lost and of the added numbers that are conversions of each other."""
    if not lost or not added:
        return set(), set()
    found = []
    if _may_convert(src, trg):
        found += [pair for pair in product(lost, added) if _converts_to(pair[0], src, pair[1], trg)]
    if _may_convert(trg, src):
        found += [pair for pair in product(lost, added) if _converts_to(pair[1], trg, pair[0], src)]
    return {first for first, _ in found}, {second for _, second in found}


def _has_stand_in(side: _Side, other: _Side) -> bool:
    """Say whether the other side repeats a number in the place of one that it lacks: `2 of 7` as `7 of 7`."""
    return len(side.numbers) == len(other.numbers) > len(set(map(_value, other.numbers)))


def _words_beside(number: Number, text: str) -> Iterator[str]:
    """Yield the words after and before a number, with a space on the number's side."""
    for word in text[number.end : number.end + _LONGEST_WORD].split()[:1]:
        yield " " + word.strip(_MARKS).casefold()
    for word in text[max(0, number.start - _LONGEST_WORD) : number.start].split()[-1:]:
        yield word.strip(_MARKS).casefold() + " "


def _learn_scale_words(pairs: Sequence[tuple[_Side, _Side]]) -> dict[str, int]:
    """Return the words that multiply a number on the first side, such as Swahili's `milioni`, which CLDR lacks."""
    uses: Counter[str] = Counter()
    votes: Counter[tuple[str, int]] = Counter()
    for side, other in pairs:
        for number in side.numbers[:_MOST_EXPLAINED]:
            if number.scale > 1 or not _value(number):
                continue
            scales = _SCALES.intersection(_value(each) / _value(number) for each in other.numbers)
            words = [word for word in _words_beside(number, side.text) if len(word.strip()) >= _SHORTEST_SCALE_WORD]
            uses.update(words)
            votes.update((word, int(scale)) for word in words for scale in scales)
    return {
        word: scale
        for (word, scale), count in votes.items()
        if count >= max(_FEWEST_CASES, _SCALE_WORD_SHARE * uses[word])
    }


def _is_habit(cases: Sequence[bool]) -> bool:
    return sum(cases) >= max(_FEWEST_CASES, _HABIT_SHARE * len(cases))


def _copies_separators(pairs: Sequence[tuple[_Side, _Side]]) -> bool:
    """Say whether the translators leave 7,000 as it is, whatever their language's standard."""
    return _is_habit(
        [
            number.text in trg.text
            for src, trg in pairs
            for number in src.numbers
            if _DECIMAL_OR_THOUSANDS.fullmatch(number.text)
        ]
    )


class NumberRule:
    """Judges pairs, by their languages and by the habits that a sample of their corpus shows."""

    def __init__(self, src: Language, trg: Language, sample: Sequence[Row], usual_ratio: float) -> None:
        self._languages = (src, trg)
        self._measures = (units.Measures(src.code), units.Measures(trg.code))
        self._hour_step = 12 if _HOURS_FROM_DAWN.isdisjoint(map(base_language, (src.code, trg.code))) else 6
        self._usual_ratios = (usual_ratio, 1 / usual_ratio)
        self._scale_words: list[dict[str, int]] = [{}, {}]

        pairs = [(self._read(row[0], 0), self._read(row[1], 1)) for row in sample]
        both_ways = (pairs, [(second, first) for first, second in pairs])
        self._scale_words = list(map(_learn_scale_words, both_ways))
        self._copies_separators = _copies_separators(pairs)
        # Wolof's translators spell out even long numbers. Misaligned pairs look like that too, but in both directions.
        first, second = (self._lacks_digits(each, column) for column, each in enumerate(both_ways))
        self._spells_out = [
            _is_habit(own) and sum(own) > 2 * sum(other) for own, other in ((first, second), (second, first))
        ]

    def _has_scale_word(self, text: str, column: int) -> bool:
        words = self._scale_words[column]
        return bool(words) and any(map(text.casefold().__contains__, map(str.strip, words)))

    def _read(self, text: str, column: int) -> _Side:
        language = self._languages[column]
        numbers = find_numbers(text, language.code)
        if self._has_scale_word(text, column):
            scale_words = self._scale_words[column]
            for index, number in enumerate(numbers):
                scales = [scale_words[word] for word in _words_beside(number, text) if word in scale_words]
                if scales and number.scale == 1:
                    numbers[index] = number._replace(scale=scales[0])
        return _Side(text, numbers, language, self._measures[column])

    def _has_room_for_words(self, side: _Side, other: _Side, column: int) -> bool:
        return len(side.text) >= _SPELLED_OUT_LENGTH * self._usual_ratios[column] * len(other.text)

    def _lacks_digits(self, pairs: Sequence[tuple[_Side, _Side]], column: int) -> list[bool]:
        """Return for each pair with a long number on its second side, whether the first may have it in words."""
        return [
            not side.numbers and self._has_room_for_words(side, other, column)
            for side, other in pairs
            if not all(map(_is_short, other.numbers))
        ]

    def _has_relabelled_unit(self, src: str, trg: str) -> bool:
        if not self._measures[0].has_imperial(src) and not self._measures[1].has_imperial(trg):
            return False
        in_src = self._measures[0].amounts(src)
        in_trg = self._measures[1].amounts(trg)
        return units.is_relabelled(in_src, in_trg) or units.is_relabelled(in_trg, in_src)

    def _missing(self, side: _Side, other: _Side) -> list[Number]:
        missing = missing_numbers(side.numbers, other.numbers)
        if self._copies_separators:
            copied = {number.text for number in other.numbers if number.scale == 1}
            return [number for number in missing if number.scale > 1 or number.text not in copied]
        return missing

    def __call__(self, src_text: str, trg_text: str) -> bool:
        return self._have_same_values(src_text, trg_text) and not self._has_relabelled_unit(src_text, trg_text)

    def _have_same_values(self, src_text: str, trg_text: str) -> bool:
        if plainly_agree(src_text, trg_text, self._languages[0].code) and not self._has_scale_word(src_text, 0):
            return True
        if self._agree(src_text, trg_text):
            return True
        joined = (_SPACE_IN_NUMBER.sub("", src_text), _SPACE_IN_NUMBER.sub("", trg_text))
        return joined != (src_text, trg_text) and self._agree(*joined)

    def _agree(self, src_text: str, trg_text: str) -> bool:
        src = self._read(src_text, 0)
        trg = self._read(trg_text, 1)
        lost = self._missing(src, trg)
        added = self._missing(trg, src)
        if not lost and not added:
            return True
        matched = len(src.numbers) - len(lost)
        is_one_sided = not lost or not added
        if max(len(src.numbers), len(trg.numbers)) <= _MOST_EXPLAINED:
            hour_step = self._hour_step if _CLOCK_TIME.search(f"{src_text} {trg_text}") else 0
            converted_in_src, converted_in_trg = _conversions(lost, src, added, trg)
            lost = _unexplained(lost, converted_in_src, trg, hour_step)
            added = _unexplained(added, converted_in_trg, src, hour_step)
        if lost and added:
            return False
        if (lost or added) and is_one_sided and _has_stand_in(*((src, trg) if lost else (trg, src))):
            return False
        unmatched = lost or added
        # Beside a number that is kept, another may be the same measure in other units.
        if len(unmatched) <= matched or (len(unmatched) <= _MOST_SPELLED_OUT and all(map(_is_short, unmatched))):
            return True
        if lost:
            return self._spells_out[1] and self._has_room_for_words(trg, src, 1)
        return self._spells_out[0] and self._has_room_for_words(src, trg, 0)
