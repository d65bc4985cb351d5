"""The rules that compare the two sides of a pair."""

import re
from collections.abc import Iterator
from functools import partial

from bergamill.config.languages import Language
from bergamill.data.cleaning.agreement import Agreement
from bergamill.data.cleaning.sides import Check, SideRules, Texts

_URL = re.compile(r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[\w/]", re.ASCII)
# A character of Chinese, Japanese or Korean says about as much as this many letters.
_LETTERS_PER_CHARACTER = 2.5


def _check_urls(sources: Texts, targets: Texts) -> list[bool]:
    return [
        not ("://" in src or "://" in trg or "www." in src or "www." in trg) or _URL.findall(src) == _URL.findall(trg)
        for src, trg in zip(sources, targets, strict=True)
    ]


def _check_word_ratio(sources: Texts, targets: Texts, most: float) -> list[bool]:
    """Pass a pair by its ratio of characters or by that of words, which compounds and suffixes upset."""
    least = 1 / most
    return [
        least <= len(src) / len(trg) <= most or least <= (src.count(" ") + 1) / (trg.count(" ") + 1) <= most
        for src, trg in zip(sources, targets, strict=True)
    ]


def _check_character_ratio(sources: Texts, targets: Texts, most: float, scale: float) -> list[bool]:
    ratios = (scale * (len(src) + 2) / (len(trg) + 2) for src, trg in zip(sources, targets, strict=True))
    return [1 / most <= ratio <= most for ratio in ratios]


def _letters_per_character(language: Language) -> float:
    return 1 if language.has_typos else _LETTERS_PER_CHARACTER


def _has_comparable_words(language: Language) -> bool:
    """Say whether what stands between the language's spaces is about a word. In Korean it is a phrase."""
    return language.has_spaces and "Hang" not in language.scripts


def _ratio_check(src: SideRules, trg: SideRules) -> Check:
    most = max(src.limits.max_ratio, trg.limits.max_ratio)
    if _has_comparable_words(src.language) and _has_comparable_words(trg.language):
        return partial(_check_word_ratio, most=most)
    # The limit is much looser, since scripts differ so in length.
    scale = _letters_per_character(src.language) / _letters_per_character(trg.language)
    return partial(_check_character_ratio, most=most**2, scale=scale)


def checks(src: SideRules, trg: SideRules) -> Iterator[tuple[str, Check]]:
    """Yield each rule that can judge pairs of these languages, with its name."""
    yield "ratio", _ratio_check(src, trg)
    agreement = Agreement(src.language, trg.language)
    yield "placeholders", agreement.check_placeholders
    yield "numbers", agreement.check_numbers
    yield "urls", _check_urls
    yield "currency", agreement.check_currencies
