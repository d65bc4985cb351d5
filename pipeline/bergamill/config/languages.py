"""What we know of a language from its code: its script, its other names, and what follows from those."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global

CODE = re.compile(r"[a-z]{2,3}(_[a-z]{4}|_[a-z]{2})?")
_TAG = re.compile(r"(?P<base>[a-z]{2,3})(_(?P<script>[a-z]{4}))?(_(?P<region>[a-z]{2}|\d{2,3}))?(_x_\w+)?")

_WRITTEN_WITH = {"Hans": ("Hani",), "Hant": ("Hani",), "Jpan": ("Hani", "Hira", "Kana"), "Kore": ("Hang", "Hani")}
_CASED = {"Latn", "Cyrl", "Grek", "Armn"}
_UNSPACED = {"Hani", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"}
_NOT_TYPED_BY_LETTER = {"Hani", "Hang"}


@dataclass(frozen=True)
class Language:
    code: str
    # An ISO 15924 code, or empty where the script is not known.
    script: str

    @property
    def base(self) -> str:
        return self.code.partition("_")[0]

    @property
    def scripts(self) -> tuple[str, ...]:
        """Unicode's, the main one first."""
        return _WRITTEN_WITH.get(self.script, (self.script,)) if self.script else ()

    @property
    def has_case(self) -> bool:
        return not _CASED.isdisjoint(self.scripts)

    @property
    def has_spaces(self) -> bool:
        return _UNSPACED.isdisjoint(self.scripts[:1])

    @property
    def has_typos(self) -> bool:
        return _NOT_TYPED_BY_LETTER.isdisjoint(self.scripts)

    @property
    def three_letter_codes(self) -> list[str]:
        """Corpora name a language by any of these: `fas` or `pes` for Persian."""
        same = _canonical(self.base)
        known = [code for code in [self.base, *get_global("language_aliases")] if _canonical(code) == same]
        return list(dict.fromkeys(code for code in known if len(code) == 3)) or [self.base]


def _canonical(base: str) -> str:
    base = get_global("language_aliases").get(base, base)
    return "nb" if base == "no" else base


def _likely(base: str, region: str | None = None) -> tuple[str, str]:
    """The script and the region that Unicode's CLDR expects."""
    likely = get_global("likely_subtags")
    tag = likely.get(f"{base}_{(region or '').upper()}") or likely.get(base) or "__"
    return tag.split("_")[1], tag.split("_")[-1].lower()


@cache
def language(code: str) -> Language:
    """The script is the code's suffix (`zh_hant`), or else the likeliest one."""
    base, _, suffix = code.partition("_")
    return Language(code, suffix.title() if len(suffix) == 4 else _likely(_canonical(base), suffix)[0])


@cache
def _names(base: str) -> set[str]:
    with suppress(UnknownLocaleError, ValueError):
        locale = Locale.parse(base)
        return {name.casefold() for name in (locale.english_name, locale.language_name) if name}
    return set()


@cache
def closeness(label: str, code: str) -> int:
    """How well a file's label, such as `de-DE`, `deu_Latn` or `German`, names a language. 0 is not at all."""
    label, wanted = label.strip().casefold().replace("-", "_"), language(code)
    if label == code:
        return 4
    if label in _names(wanted.base):
        return 3
    tag = _TAG.fullmatch(label)
    if not tag or (base := _canonical(tag["base"])) != _canonical(wanted.base):
        return 0
    script = tag["script"].title() if tag["script"] else _likely(base, tag["region"])[0]
    # A label with no suffix covers every script, as OPUS's `zh` and `sr` do.
    if (tag["script"] or tag["region"]) and wanted.script and script not in (wanted.script, *wanted.scripts[:1]):
        return 0
    suffix = code.partition("_")[2]
    if len(suffix) == 2:
        return {suffix: 3, None: 1}.get(tag["region"], 0)
    return 1 if tag["region"] not in (None, _likely(base)[1]) else 2 if tag["region"] else 3


def names_a_language(label: str) -> bool:
    label = label.strip().casefold().replace("-", "_")
    english_names = Locale("en").languages
    tag = _TAG.fullmatch(label)
    return bool(tag and _canonical(tag["base"]) in english_names) or label in map(str.casefold, english_names.values())
