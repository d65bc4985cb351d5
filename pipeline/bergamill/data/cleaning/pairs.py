"""The rules that compare the two sides of a pair."""

import re
import unicodedata
from collections.abc import Iterator

from bergamill.config.languages import Language
from bergamill.data.cleaning.sides import Check, SideRules, Texts

_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d+(?:(?:[.,:'’]|\s(?=\d{3}\b))\d+)*")
_URL = re.compile(r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[\w/]", re.ASCII)
_CURRENCIES = {
    "$": ("usd", "dol", "dól"),
    "€": ("eur", "avro"),
    "£": ("gbp", "pound", "pfund", "libr", "livre", "pun", "sterl"),
}
# A character of Chinese or Japanese says about as much as this many letters.
_LETTERS_A_CHARACTER = 2.5


def numbers(text: str) -> set[str]:
    """In ASCII digits, without separators or leading zeros."""
    spelled = ("".join(str(unicodedata.digit(c)) for c in found if c.isdigit()) for found in _NUMBER.findall(text))
    return {number.lstrip("0") for number in spelled}


def _numbers_agree(src: str, trg: str) -> bool:
    """Translators spell out small and round numbers, and turn 5 pm into 17:00, so those prove nothing alone."""
    first, second = ({number.rstrip("0") for number in numbers(text)} for text in (src, trg))
    unshared = first ^ second
    if len(unshared) <= len(first & second):
        return True
    if first - second and second - first:
        return all(len(number) <= 2 for number in unshared) and bool(
            re.search(r"\d[:.]\d\d|[ap]\.?m\b", f"{src} {trg}")
        )
    return len(unshared) <= 3 and all(len(number) <= 2 for number in unshared)


def _numbers(sources: Texts, targets: Texts) -> list[bool]:
    has_digit = _DIGIT.search
    return [
        not (has_digit(src) or has_digit(trg)) or _numbers_agree(src, trg)
        for src, trg in zip(sources, targets, strict=True)
    ]


def _urls(sources: Texts, targets: Texts) -> list[bool]:
    return [
        not ("://" in src or "://" in trg or "www." in src or "www." in trg) or _URL.findall(src) == _URL.findall(trg)
        for src, trg in zip(sources, targets, strict=True)
    ]


def _currencies(sources: Texts, targets: Texts) -> list[bool]:
    """A sign on one side needs the sign, or the currency's name, on the other."""
    passed = [True] * len(sources)
    for sign, names in _CURRENCIES.items():
        for texts, others in ((sources, targets), (targets, sources)):
            for index in [index for index, text in enumerate(texts) if sign in text]:
                passed[index] &= sign in others[index] or any(name in others[index].lower() for name in names)
    return passed


def _ratio(sides: list[SideRules]) -> Check:
    most = max(side.limits.max_ratio for side in sides)

    def by_words(sources: Texts, targets: Texts) -> list[bool]:
        """Compounds and suffixes upset a ratio of words, so one of characters can vouch for the pair."""
        return [
            1 / most <= len(src) / len(trg) <= most or 1 / most <= (src.count(" ") + 1) / (trg.count(" ") + 1) <= most
            for src, trg in zip(sources, targets, strict=True)
        ]

    def by_characters(sources: Texts, targets: Texts) -> list[bool]:
        """Much looser, since scripts differ so in length."""
        scale = _density(sides[0].language) / _density(sides[1].language)
        ratios = (scale * (len(src) + 2) / (len(trg) + 2) for src, trg in zip(sources, targets, strict=True))
        return [1 / most**2 <= ratio <= most**2 for ratio in ratios]

    return by_words if all(_has_like_words(side.language) for side in sides) else by_characters


def _density(side: Language) -> float:
    return 1 if side.has_typos else _LETTERS_A_CHARACTER


def _has_like_words(side: Language) -> bool:
    return side.has_spaces and "Hang" not in side.scripts


def checks(sides: list[SideRules]) -> Iterator[tuple[str, Check]]:
    yield "ratio", _ratio(sides)
    # The other scripts write numbers in their own way.
    if all(_has_like_words(side.language) for side in sides):
        yield "numbers", _numbers
    yield "urls", _urls
    if all(side.language.script == "Latn" for side in sides):
        yield "currency", _currencies
