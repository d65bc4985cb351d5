"""The cleaning rules. Each judges one row: a pair, or a line of mono text."""

import logging
import re
import unicodedata
from collections.abc import Callable

import regex

from bergamill.config.languages import Language, language
from bergamill.config.schema import Cleaning
from bergamill.data import identification
from bergamill.text.streams import Row
from bergamill.text.words import count_words

log = logging.getLogger(__name__)
_MONO_WORDS = range(2, 201)
_MAX_WORD_CHARACTERS = 150
_MIN_LETTER_WORDS = 0.4
_MIN_LETTERS = 0.5
_WIKI_CSS = ".mw-parser-output"
_NUMBER = re.compile(r"\d+(?:(?:[.,:'’]|\s(?=\d{3}\b))\d+)*")
_URL = re.compile(r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[\w/]", re.ASCII)
_CURRENCIES = {"$": ("usd", "dol", "dól"), "€": ("eur",), "£": ("gbp", "pound", "pfund", "libr", "livre", "punt")}


def numbers(text: str) -> set[str]:
    """In ASCII digits, without separators or leading zeros."""
    spelled = ("".join(str(unicodedata.digit(c)) for c in found if c.isdigit()) for found in _NUMBER.findall(text))
    return {number.lstrip("0") for number in spelled}


class Rules:
    def __init__(self, codes: tuple[str, ...], cleaning: Cleaning) -> None:
        self._languages, self._cleaning = [language(code) for code in codes], cleaning
        self._letters = [_letters(side) for side in self._languages]
        checks: dict[str, Callable[[Row], bool]] = {
            "length": self._length,
            "long-word": self._word_length,
            "wiki": lambda row: not any(_WIKI_CSS in text for text in row),
            "letters": self._enough_letters,
        }
        if len(codes) == 2:
            checks["urls"] = lambda row: _URL.findall(row[0]) == _URL.findall(row[1])
            # Scripts without spaces have no comparable words, and write numbers their own way.
            if all(side.has_spaces and "Hang" not in side.scripts for side in self._languages):
                checks |= {"ratio": self._ratio, "numbers": _numbers_agree}
            if all(side.scripts == ("Latn",) for side in self._languages):
                checks["currency"] = _currencies_agree
        if "language" not in cleaning.skip:
            self._labels = [_labels(side) for side in self._languages]
            checks["language"] = self._right_language
        self._checks = {name: check for name, check in checks.items() if name not in cleaning.skip}

    def broken_by(self, row: Row) -> str | None:
        """The name of the first rule that the row fails."""
        if not all(row):
            return "empty"
        return next((name for name, check in self._checks.items() if not check(row)), None)

    def _length(self, row: Row) -> bool:
        allowed = _MONO_WORDS if len(row) == 1 else range(1, self._cleaning.max_words + 1)
        return all(
            count_words(text, side.has_spaces) in allowed for text, side in zip(row, self._languages, strict=True)
        )

    def _word_length(self, row: Row) -> bool:
        return all(
            len(text) <= _MAX_WORD_CHARACTERS
            or not side.has_spaces
            or max(map(len, text.split())) <= _MAX_WORD_CHARACTERS
            for text, side in zip(row, self._languages, strict=True)
        )

    def _enough_letters(self, row: Row) -> bool:
        for text, side, letters in zip(row, self._languages, self._letters, strict=True):
            if letters and side.has_spaces:
                words = text.split()
                if sum(bool(letters.match(word.lstrip("\"'“„«‘(¿¡"))) for word in words) < _MIN_LETTER_WORDS * len(
                    words
                ):
                    return False
                if sum(map(len, letters.findall(text))) < _MIN_LETTERS * sum(map(len, words)):
                    return False
        return True

    def _ratio(self, row: Row) -> bool:
        """Compounds and suffixes upset a ratio of words, so one of characters can vouch for the pair."""
        sizes = sorted(text.count(" ") + 1 for text in row), sorted(map(len, row))
        return any(longer <= self._cleaning.max_ratio * shorter for shorter, longer in sizes)

    def _right_language(self, row: Row) -> bool:
        return all(
            labels is None or identification.clear_language(text) in labels | {None}
            for text, labels in zip(row, self._labels, strict=True)
        )


def _letters(side: Language) -> regex.Pattern | None:
    scripts = "".join(rf"\p{{Script_Extensions={script}}}" for script in side.scripts)
    try:
        if scripts:
            return regex.compile(rf"[{scripts}\p{{M}}\u200c\u200d\u02bc]+")
    except regex.error:
        pass
    log.warning("The alphabet of %s is not known, so the letters rule does not check it.", side.code)
    return None


def _labels(side: Language) -> frozenset[str] | None:
    if identification.is_known(side.base):
        return identification.accepted_labels(side.base)
    log.warning("The language identifier does not know %s, so the language rule does not check it.", side.code)
    return None


def _numbers_agree(row: Row) -> bool:
    src, trg = map(numbers, row)
    return len(src ^ trg) <= len(src & trg)


def _currencies_agree(row: Row) -> bool:
    """A sign on one side needs the sign, or the currency's name, on the other."""
    return all(
        sign in other or any(name in other.lower() for name in names)
        for sign, names in _CURRENCIES.items()
        for text, other in (row, row[::-1])
        if sign in text
    )
