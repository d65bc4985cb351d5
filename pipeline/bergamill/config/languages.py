"""What we know of a language from its code: its script, and what follows from that."""

import re
from dataclasses import dataclass
from functools import cache

from babel.core import get_global

CODE = re.compile(r"[a-z]{2,3}(_[a-z]{4}|_[a-z]{2})?")

_WRITTEN_WITH = {"Hans": ("Hani",), "Hant": ("Hani",), "Jpan": ("Hani", "Hira", "Kana"), "Kore": ("Hang", "Hani")}
_CASED = {"Latn", "Cyrl", "Grek", "Armn"}
_UNSPACED = {"Hani", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"}
_NOT_TYPED_BY_LETTER = {"Hani", "Hang"}


@dataclass(frozen=True)
class Language:
    code: str
    # ISO 15924 codes, the main one first; empty where the script is not known.
    scripts: tuple[str, ...]

    @property
    def base(self) -> str:
        return self.code.partition("_")[0]

    @property
    def has_case(self) -> bool:
        return not _CASED.isdisjoint(self.scripts)

    @property
    def has_spaces(self) -> bool:
        return _UNSPACED.isdisjoint(self.scripts[:1])

    @property
    def has_typos(self) -> bool:
        return _NOT_TYPED_BY_LETTER.isdisjoint(self.scripts)


@cache
def language(code: str) -> Language:
    """The script is the code's suffix (`zh_hant`), or else the likeliest one by Unicode's CLDR."""
    base, _, suffix = code.partition("_")
    if len(suffix) == 4:
        script = suffix.title()
    else:
        likely = get_global("likely_subtags")
        tag = likely.get(f"{base}_{suffix.upper()}") or likely.get(base)
        if tag is None:
            return Language(code, ())
        script = tag.split("_")[1]
    return Language(code, _WRITTEN_WITH.get(script, (script,)))
