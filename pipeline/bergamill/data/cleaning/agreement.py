"""The rules that the two sides of a pair agree on their numbers, placeholders and currencies."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from bergamill.config.languages import Language
from bergamill.data.cleaning.number_rule import NumberRule
from bergamill.data.cleaning.sides import Texts
from bergamill.text import currencies
from bergamill.text.character_sets import CharacterSet
from bergamill.text.currencies import Currency
from bergamill.text.placeholders import blank_verbatim, placeholders_agree
from bergamill.text.streams import Row

_EVERY_DIGIT = "".join(filter(str.isdecimal, map(chr, range(0x20000))))
_DIGITS = CharacterSet(_EVERY_DIGIT)
_DIGITS_AND_SIGNS = CharacterSet(_EVERY_DIGIT + currencies.SIGNS)
_WELL_KNOWN_SIGNS = "$€£"
# A side has a word for a currency that we do not know, if it seems to lack the currency this often.
_FEWEST_MISSES = 2
_MISSED_SHARE = 0.2


def _pairs_with(characters: CharacterSet, sources: Texts, targets: Texts) -> list[int]:
    return np.flatnonzero(characters.count_in(sources) + characters.count_in(targets)).tolist()


def _judge_pairs_with(
    characters: CharacterSet, judge: Callable[[str, str], bool], sources: Texts, targets: Texts
) -> list[bool]:
    """Judge the pairs that have one of the characters, and pass the others. Most pairs have none."""
    passed = [True] * len(sources)
    for index in _pairs_with(characters, sources, targets):
        passed[index] = judge(sources[index], targets[index])
    return passed


def _with_sign_in(text: str, among: Sequence[Currency] | set[Currency]) -> set[Currency]:
    return {currency for sign in _WELL_KNOWN_SIGNS if sign in text for currency in among if sign in currency.signs}


def _recognised_currencies(pairs: Sequence[Row], language: Language) -> set[Currency]:
    """Return the currencies whose names we can find in a language, which is that of the pairs' second texts."""
    # In other scripts, a currency's name has too many spellings.
    if language.script != "Latn":
        return set()
    uses: Counter[Currency] = Counter()
    misses: Counter[Currency] = Counter()
    for other, text in pairs:
        if signed := _with_sign_in(other, currencies.CURRENCIES):
            uses.update(signed)
            if not currencies.find_currencies(text, language.code):
                misses.update(currencies.without_name_in(signed, text, language.code))
    return {
        currency
        for currency in currencies.CURRENCIES
        if currencies.has_name_in(currency, language.code)
        and misses[currency] < max(_FEWEST_MISSES, _MISSED_SHARE * uses[currency])
    }


class Agreement:
    """The three rules for one corpus, of which `sample` shows the habits."""

    def __init__(self, src: Language, trg: Language, sample: Sequence[Row], usual_ratio: float) -> None:
        self._src = src.code
        self._trg = trg.code
        sources = [row[0] for row in sample]
        targets = [row[1] for row in sample]
        sample = [sample[index] for index in _pairs_with(_DIGITS_AND_SIGNS, sources, targets)] if sample else []
        self._numbers_agree = NumberRule(src, trg, sample, usual_ratio)
        self._recognised_in_src = _recognised_currencies([row[::-1] for row in sample], src)
        self._recognised_in_trg = _recognised_currencies(sample, trg)

    def check_numbers(self, sources: Texts, targets: Texts) -> list[bool]:
        return _judge_pairs_with(_DIGITS, self._numbers_agree, sources, targets)

    def check_placeholders(self, sources: Texts, targets: Texts) -> list[bool]:
        return [
            not ("%" in src or "%" in trg or "{" in src or "{" in trg or "$" in src or "$" in trg)
            or placeholders_agree(src, trg, self._src, self._trg)
            for src, trg in zip(sources, targets, strict=True)
        ]

    def check_currencies(self, sources: Texts, targets: Texts) -> list[bool]:
        return _judge_pairs_with(_DIGITS_AND_SIGNS, self._currencies_agree, sources, targets)

    def _currencies_agree(self, src: str, trg: str) -> bool:
        # The sign of ${name} is no currency.
        if "$" in src or "$" in trg:
            src = blank_verbatim(src, self._src, self._trg)
            trg = blank_verbatim(trg, self._src, self._trg)
        in_src = currencies.find_currencies(src, self._src)
        if not in_src and not any(sign in trg for sign in _WELL_KNOWN_SIGNS):
            return True
        in_trg = currencies.find_currencies(trg, self._trg)
        if in_src == in_trg:
            return True
        lost = currencies.without_name_in(in_src - in_trg, trg, self._trg)
        added = currencies.without_name_in(in_trg - in_src, src, self._src)
        if lost and added:
            return False
        # A name alone proves nothing, since a pound may have become a kilo. A sign does.
        if lost:
            return not _with_sign_in(src, lost & self._recognised_in_trg)
        return not _with_sign_in(trg, added & self._recognised_in_src)
