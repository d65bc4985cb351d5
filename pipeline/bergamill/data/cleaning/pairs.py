"""The rules that compare the two sides of a pair."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import median

import numpy as np

from bergamill.config.languages import Language
from bergamill.data.cleaning.agreement import Agreement
from bergamill.data.cleaning.sides import Check, SideRules, Texts
from bergamill.text.streams import Row

_URL = re.compile(r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[\w/]", re.ASCII)
# A character of Chinese, Japanese or Korean says about as much as this many letters.
_LETTERS_PER_CHARACTER = 2.5
# One word may take a few to translate, so a side may always be this many characters longer than the other.
_SPARE_CHARACTERS = 25
# A corpus's usual ratio is learnt from this many pairs or more, and is within this factor of its scripts' own.
_FEWEST_PAIRS = 100
_MOST_UNUSUAL = 2


def _check_urls(sources: Texts, targets: Texts) -> list[bool]:
    return [
        not ("://" in src or "://" in trg or "www." in src or "www." in trg) or _URL.findall(src) == _URL.findall(trg)
        for src, trg in zip(sources, targets, strict=True)
    ]


def _check_word_ratio(sources: Texts, targets: Texts, most: float, usual: float) -> list[bool]:
    """Pass a pair by its ratio of characters or by that of words, which compounds and suffixes upset."""
    src = np.fromiter(map(len, sources), np.float64, len(sources)) / usual**0.5
    trg = np.fromiter(map(len, targets), np.float64, len(targets)) * usual**0.5
    shorter = np.minimum(src, trg)
    passed = np.maximum(src, trg) <= np.maximum(most * shorter, shorter + _SPARE_CHARACTERS)
    for index in np.flatnonzero(~passed).tolist():
        passed[index] = 1 / most <= (sources[index].count(" ") + 1) / (targets[index].count(" ") + 1) <= most
    return passed.tolist()


def _check_character_ratio(sources: Texts, targets: Texts, most: float, usual: float) -> list[bool]:
    ratios = ((len(src) + 2) / (len(trg) + 2) / usual for src, trg in zip(sources, targets, strict=True))
    return [1 / most <= ratio <= most for ratio in ratios]


def _letters_per_character(language: Language) -> float:
    return 1 if language.has_typos else _LETTERS_PER_CHARACTER


def _has_comparable_words(language: Language) -> bool:
    """Say whether what stands between the language's spaces is about a word. In Korean it is a phrase."""
    return language.has_spaces and "Hang" not in language.scripts


def _usual_ratio(src: Language, trg: Language, sample: Sequence[Row]) -> float:
    """Return how many characters of the source go to one of the target in this corpus."""
    expected = _letters_per_character(trg) / _letters_per_character(src)
    ratios = [len(row[0]) / len(row[1]) for row in sample if all(row)]
    if len(ratios) < _FEWEST_PAIRS:
        return expected
    return min(max(median(ratios), expected / _MOST_UNUSUAL), expected * _MOST_UNUSUAL)


def _ratio_check(src: SideRules, trg: SideRules, usual: float) -> Check:
    most = max(src.limits.max_ratio, trg.limits.max_ratio)
    if _has_comparable_words(src.language) and _has_comparable_words(trg.language):
        return partial(_check_word_ratio, most=most, usual=usual)
    # The limit is much looser, since names and loans differ so in length between scripts.
    return partial(_check_character_ratio, most=most**2, usual=usual)


def checks(src: SideRules, trg: SideRules, sample: Sequence[Row]) -> Iterator[tuple[str, Check]]:
    """Yield each rule that can judge the pairs of a corpus, with its name."""
    usual_ratio = _usual_ratio(src.language, trg.language, sample)
    yield "ratio", _ratio_check(src, trg, usual_ratio)
    agreement = Agreement(src.language, trg.language, sample, usual_ratio)
    yield "placeholders", agreement.check_placeholders
    yield "numbers", agreement.check_numbers
    yield "urls", _check_urls
    yield "currency", agreement.check_currencies
