"""Language codes, and what follows from one: its script, its region, its other names and its BCP 47 tag.

Inside Bergamill a code is in lower case with underscores: `de`, `pt_br`, `es_419`, `sr_latn_rs`.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global

_CODE = re.compile(r"[a-z]{2,3}(_[a-z]{4})?(_[a-z]{2}|_[0-9]{3})?")
# Files also have labels such as `es_41` and `de_x_formal`, which cannot be a run's language.
_LABEL = re.compile(r"(?P<base>[a-z]{2,3})(_(?P<script>[a-z]{4}))?(_(?P<region>[a-z]{2}|\d{2,3}))?(_x_\w+)?")

_UNICODE_SCRIPTS = {"Hans": ("Hani",), "Hant": ("Hani",), "Jpan": ("Hani", "Hira", "Kana"), "Kore": ("Hang", "Hani")}
_CASED = {"Latn", "Cyrl", "Grek", "Armn"}
_UNSPACED = {"Hani", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"}
_NOT_TYPED_BY_LETTER = {"Hani", "Hang"}


@dataclass(frozen=True)
class Language:
    """A language code, with the script that it names or implies."""

    code: str
    # An ISO 15924 code, or empty where the script is not known.
    script: str

    @property
    def base(self) -> str:
        """The code without its script and region."""
        return self.code.partition("_")[0]

    @property
    def region(self) -> str:
        """The region that the code names, such as `br` or `419`, or an empty string."""
        return _split_code(self.code)[2]

    @property
    def scripts(self) -> tuple[str, ...]:
        """The Unicode scripts that the language is written with, the main one first."""
        if not self.script:
            return ()
        return _UNICODE_SCRIPTS.get(self.script, (self.script,))

    @property
    def has_case(self) -> bool:
        return not _CASED.isdisjoint(self.scripts)

    @property
    def has_spaces(self) -> bool:
        return _UNSPACED.isdisjoint(self.scripts[:1])

    @property
    def has_typos(self) -> bool:
        """Whether it is typed letter by letter, so that a slip of the finger gives a misspelt word."""
        return _NOT_TYPED_BY_LETTER.isdisjoint(self.scripts)

    @property
    def three_letter_codes(self) -> list[str]:
        """The codes by which corpora name the language, such as `fas` and `pes` for Persian."""
        canonical = _canonical(self.base)
        codes = [self.base, *get_global("language_aliases"), canonical]
        matching = [code for code in codes if len(code) == 3 and _canonical(code) == canonical]
        return list(dict.fromkeys(matching)) or [self.base]


def _normalize(label: str) -> str:
    return label.strip().casefold().replace("-", "_")


def language_code(written: str) -> str:
    """Return a code that was typed in any case and with either separator, in Bergamill's spelling."""
    code = _normalize(written)
    if not _CODE.fullmatch(code):
        raise ValueError(f"{written!r} is not a language code. Write one such as de, fil, pt-BR, es-419 or zh-Hant.")
    return code


def _split_code(code: str) -> tuple[str, str, str]:
    """Return the base, the script and the region. A part that the code lacks is an empty string."""
    base, *subtags = _normalize(code).split("_")
    script = ""
    region = ""
    for subtag in subtags:
        if len(subtag) == 4:
            script = subtag.title()
        else:
            region = subtag
    return base, script, region


def _join_tag(base: str, script: str, region: str) -> str:
    return "-".join(part for part in (base, script, region.upper()) if part)


def bcp47(code: str) -> str:
    """Return the BCP 47 tag of a code in any spelling: `zh-Hant-TW` for `zh_hant_tw`, and `de` for `deu`."""
    base, script, region = _split_code(code)
    alias = get_global("language_aliases").get(base, base)
    # BCP 47 has no three-letter subtag for a language that has one of two letters.
    if len(base) == 3 and len(alias) == 2:
        base = alias
    return _join_tag(base, script, region)


def spellings(code: str) -> list[str]:
    """Return the ways in which file names spell a code, ours first: `pt_br`, `pt-BR`, `pt_BR` and so on."""
    tag = _join_tag(*_split_code(code))
    forms = [code, tag, tag.replace("-", "_"), tag.lower(), tag.upper(), code.upper()]
    return list(dict.fromkeys(forms))


def _canonical(base: str) -> str:
    """Return one code for all the aliases of a language."""
    base = get_global("language_aliases").get(base, base)
    return "nb" if base == "no" else base


def _likely_script_and_region(base: str, region: str = "") -> tuple[str, str]:
    """Return what Unicode's CLDR expects for a language, or empty strings if it does not know it."""
    likely = get_global("likely_subtags")
    tag = likely.get(f"{base}_{region.upper()}") or likely.get(base, "")
    _, script, region = _split_code(tag)
    return script, region


def share_of_speakers_of(code: str, in_country_of: str) -> float:
    """Return the share of people who speak a language, in the country in which another one is mostly spoken."""
    base, _, region = _split_code(in_country_of)
    region = region or _likely_script_and_region(_canonical(base))[1]
    spoken = get_global("territory_languages").get(region.upper(), {})
    return spoken.get(_canonical(_split_code(code)[0]), {}).get("population_percent", 0) / 100


@cache
def language(code: str) -> Language:
    """Return the language of a code. Its script is the one that the code names, or else the likeliest one."""
    base, script, region = _split_code(code)
    if not script:
        script, _ = _likely_script_and_region(_canonical(base), region)
    return Language(code, script)


@cache
def _names(base: str) -> set[str]:
    """Return a language's name in English and in itself."""
    with suppress(UnknownLocaleError, ValueError):
        locale = Locale.parse(base)
        return {name.casefold() for name in (locale.english_name, locale.language_name) if name}
    return set()


@cache
def closeness(label: str, code: str) -> int:
    """Rate how well a file's label, such as `de-DE`, `deu_Latn` or `German`, names a language, from 0 to 4.

    A label of another language, script or variety gets 0. Of several labels, the highest is the best choice.
    """
    label = _normalize(label)
    wanted = language(code)
    if label == code:
        return 4
    if label in _names(wanted.base):
        return 3
    tag = _LABEL.fullmatch(label)
    base = _canonical(wanted.base)
    if not tag or _canonical(tag["base"]) != base:
        return 0
    script = (tag["script"] or "").title()
    region = tag["region"] or ""
    # A bare label covers every script, as OPUS's `zh` and `sr` do.
    if (script or region) and wanted.script:
        implied_script = script or _likely_script_and_region(base, region)[0]
        if implied_script not in (wanted.script, wanted.scripts[0]):
            return 0
    if wanted.region:
        return _closeness_to_variety(script, region, wanted)
    if not region:
        return 3
    _, usual_region = _likely_script_and_region(base)
    return 2 if region == usual_region else 1


def _closeness_to_variety(script: str, region: str, wanted: Language) -> int:
    """Rate a label of the right language and script, for a code that names a region."""
    if region == wanted.region:
        return 3
    if not region:
        # For `zh_hant_tw`, `zh-Hant` says more than `zh` does.
        _, named_script, _ = _split_code(wanted.code)
        return 2 if script and named_script else 1
    # An area such as Latin America, 419, holds its countries.
    parent = get_global("parent_exceptions").get(f"{wanted.base}_{region.upper()}")
    return 2 if parent == f"{wanted.base}_{wanted.region}" else 0


def names_a_language(label: str) -> bool:
    """Return whether a label is the code or the English name of any language."""
    label = _normalize(label)
    english_names = Locale("en").languages
    tag = _LABEL.fullmatch(label)
    if tag and _canonical(tag["base"]) in english_names:
        return True
    return label in map(str.casefold, english_names.values())
