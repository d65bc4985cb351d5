"""Look a language up in Unicode's CLDR, which knows how it writes numbers and currencies."""

from functools import cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global


@cache
def find_locale(language: str) -> Locale | None:
    """Return the locale of a code such as `de`, `deu` or `pt_br`, or None if CLDR does not have the language."""
    for code in (language, language.partition("_")[0]):
        try:
            return Locale.parse(code)
        except (UnknownLocaleError, ValueError):
            continue
    return None


def base_language(language: str) -> str:
    """Return a code's usual form with no script or region: `tr` for `tur` and for `tr_cy`."""
    locale = find_locale(language)
    return locale.language if locale else language.partition("_")[0]


def likely_script(language: str) -> str:
    """Return the script that a code names, or else its likeliest one, such as `Hans` for `cmn`. It may be empty."""
    base = language.partition("_")[0]
    base = get_global("language_aliases").get(base, base)
    subtags = [*language.split("_")[1:], *get_global("likely_subtags").get(base, "").split("_")[1:]]
    return next((subtag.title() for subtag in subtags if len(subtag) == 4), "")


@cache
def likely_country(language: str) -> str:
    """Return the country that a code names, or else the one with most of its speakers, such as `ET` for `am`."""
    base, *subtags = language.split("_")
    base = get_global("language_aliases").get(base, base)
    likely = get_global("likely_subtags")
    tag = likely.get("_".join([base, *map(str.title, subtags[:1])])) or likely.get(base, base)
    subtags += tag.split("_")[1:]
    return next((subtag.upper() for subtag in subtags if len(subtag) == 2), "")
