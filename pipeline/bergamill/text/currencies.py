"""Find the currencies that a text names: by sign, by code, or by their names in its language."""

import re
from difflib import SequenceMatcher
from functools import cache, reduce
from typing import NamedTuple

from bergamill.text.locales import find_locale


class Currency(NamedTuple):
    """The currencies that share a name, such as all dollars. Translators often leave the country out."""

    signs: str
    codes: tuple[str, ...]
    # How its name starts in many languages. Other words start so too, so these can only speak for a translation.
    stems: tuple[str, ...]


CURRENCIES = (
    Currency("$＄", ("USD", "CAD", "AUD"), ("dol", "dól", "дол", "đô")),
    Currency("€", ("EUR",), ("eur", "avro", "eir", "ewr", "евр", "євр")),
    Currency("£￡", ("GBP", "EGP", "LBP"), ("pound", "pfund", "libr", "livre", "pun", "sterl", "фунт")),
    Currency("¥￥", ("JPY", "CNY"), ("yen", "yuan", "jen", "円", "元")),
    Currency("₹₨", ("INR", "PKR", "NPR"), ("rup", "roup")),
    Currency("₽", ("RUB",), ("rub", "roub", "rupl", "руб")),
    Currency("₩", ("KRW",), ("won", "원")),
    Currency("₺", ("TRY",), ("lir", "tl")),
    Currency("₴", ("UAH",), ("hry", "грн", "грив")),
    Currency("₪", ("ILS",), ("shek", "schek")),
    Currency("", ("CHF", "DJF", "GNF"), ("fr",)),
)
SIGNS = "".join(currency.signs for currency in CURRENCIES)
_BY_SYMBOL = {symbol: currency for currency in CURRENCIES for symbol in (*currency.signs, *currency.codes)}
_SYMBOL = re.compile("|".join(map(re.escape, _BY_SYMBOL)))
# The most characters between an amount and its currency's name, as in `5 millions de dollars`.
_NEAR = 16
# Thai and the scripts after it in Unicode, where a name need not stand between spaces.
_UNSPACED_WORD = re.compile("[\u0e00-\u1dff\u3040-\ud7ff]{2,}")


def _common_part(first: str, second: str) -> str:
    match = SequenceMatcher(None, first, second).find_longest_match()
    return first[match.a : match.a + match.size]


@cache
def _names(currency: Currency, language: str) -> set[str]:
    """Return CLDR's names for the currency, and the word for it with no country: `dollar` for `US dollar`."""
    locale = find_locale(language)
    known = locale.currencies if locale else {}
    names = [known[code].casefold() for code in currency.codes if code in known]
    words_of_names = [set(re.split(r"[\s-]", name)) for name in names]
    short_names = {word for words in words_of_names for word in words if word.startswith(currency.stems)}
    # Two names may share their country, but three share only the currency.
    if len(names) >= 3:
        short_names |= set.intersection(*words_of_names)
        short_names.update(_UNSPACED_WORD.findall(reduce(_common_part, names)))
    # A shorter word in an alphabet is a preposition.
    return {*names, *(name for name in short_names if len(name) >= 3 or _UNSPACED_WORD.fullmatch(name))}


def has_name_in(currency: Currency, language: str) -> bool:
    """Say whether CLDR knows what the language calls the currency."""
    return bool(_names(currency, language))


@cache
def _name_pattern(language: str) -> tuple[re.Pattern[str], dict[str, Currency]]:
    """Return a pattern for a name after an amount in case-folded text, and the currency of each name."""
    by_name = {name: currency for currency in CURRENCIES for name in _names(currency, language)}
    names = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True))) or "(?!)"
    # A name may have an ending, but must not be the end of another word, as in `compound`.
    return re.compile(rf"\d(?!\d)\D{{0,{_NEAR}}}?(?<![a-zà-ӿ])({names})"), by_name


def find_currencies(text: str, language: str) -> set[Currency]:
    """Return the currencies whose sign or code is in the text, or whose name follows an amount in digits."""
    pattern, by_name = _name_pattern(language)
    named = {by_name[name] for name in pattern.findall(text.casefold())}
    return named | {_BY_SYMBOL[symbol] for symbol in _SYMBOL.findall(text)}


def without_name_in(currencies: set[Currency], text: str, language: str) -> set[Currency]:
    """Return those of the currencies for which the text has no word, even one that only starts like their name."""
    folded = text.casefold()
    return {
        currency
        for currency in currencies
        if not any(form in folded for form in (*currency.stems, *_names(currency, language)))
    }
