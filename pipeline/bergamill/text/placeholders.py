"""Find what a translation must copy verbatim: placeholders, URLs and e-mail addresses."""

import re
from functools import cache
from typing import Literal, NamedTuple, cast

from bergamill.text.locales import find_locale

Kind = Literal["placeholder", "url", "email"]


class Verbatim(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int


# Scripts without spaces (Thai and later in Unicode) are left out, since their sentences go on right after a URL.
_URL_LETTER = r"0-9A-Za-z\u00c0-\u06ff\u1e00-\u1eff"
_URL_BODY = rf"[{_URL_LETTER}_~/#=%&+@$*.,:;!?|-]"
_URL_BRACKETS = rf"\({_URL_BODY}*+\)|\$?\{{\{{?\w*+\}}\}}?"
_URL = (
    r"(?<![A-Za-z0-9])(?i:(?:https?|s?ftp|file|wss?)://|www\.)"
    rf"(?:{_URL_BODY}|{_URL_BRACKETS})*(?:[{_URL_LETTER}_/=]|{_URL_BRACKETS})"
)
_EMAIL = (
    rf"(?<![{_URL_LETTER}_.+-])(?:mailto:)?[{_URL_LETTER}_][{_URL_LETTER}_.+-]{{0,63}}+"
    rf"@(?:[{_URL_LETTER}-]++\.)+[A-Za-z]{{2,}}"
)
_PRINTF_FORMAT = r"[-+#]?(?:\d{1,3}|\*)?(?:\.(?:\d{1,2}|\*))?(?:(?:hh?|ll?|[Lqjzt])(?=[diouxXeEfFgGsc]))?[A-Za-z@]"
_PLACEHOLDER = "|".join(
    [
        r"\{\{\{[^{}]{1,100}\}\}\}",
        r"\$?\{\{[^{}]{1,100}\}\}",  # {{name}}, {{ user.name | upper }}
        r"\{%[^{}]{1,100}%\}",
        r"[$#%]\{[^{}]{1,100}\}",  # ${name}, #{name}, %{name}
        r"\{ ?[$-][A-Za-z][^{}]{0,100}\}",  # Fluent's { $name } and { -brand-name }
        # {}, {0}, {name}, {0:.2f}, {count, number}
        r"\{(?: ?\w[\w.\[\]-]{0,60} ?)?(?:![rsa])?(?::[^{}]{0,30}|, ?(?:-?\d|number|date|time)[^{}]{0,30})?\}",
        rf"%(?:\(\w[\w.-]*\)|<\w+>|\d{{1,2}}\$){_PRINTF_FORMAT}",  # %(name)s, %<name>s, %1$s
        r"%[A-Z][A-Z0-9_]{2,}%|\$[A-Za-z]\w+\$|\$\([A-Za-z]\w*\)",  # %NAME%, $name$, $(name)
        # After a digit it is a percentage with an ending, as in German's 100%ig and Hungarian's 20 %-os.
        rf"(?<!\d)(?!(?<=\d )%-[a-z]{{2}})%{_PRINTF_FORMAT}",
    ]
)
_PLACEHOLDER = f"(?a:{_PLACEHOLDER})"
# Qt's %1. Turkish and some other languages write one percent in the same way.
_NUMBERED = r"(?<!(?<!%)\d)%[1-9](?![.,]?\d)"
_VERBATIM_HINT = re.compile(r"[%{@$]|://|[wW]{3}\.")
_POSITION = re.compile(r"(?<=^%)\d+\$")


@cache
def _pattern(with_numbered: bool) -> re.Pattern[str]:
    placeholder = f"{_PLACEHOLDER}|{_NUMBERED}" if with_numbered else _PLACEHOLDER
    # %% is a percent sign. It is matched so that the letter after it starts no placeholder.
    return re.compile(f"(?P<url>{_URL})|(?P<email>{_EMAIL})|%%|(?P<placeholder>{placeholder})")


@cache
def _writes_percent_first(language: str) -> bool:
    locale = find_locale(language)
    return locale is not None and locale.percent_formats[None].pattern.startswith("%")


def find_verbatim(text: str, *languages: str) -> list[Verbatim]:
    """Return the placeholders, URLs and e-mail addresses of a text, in order. They never overlap.

    `%1` is no placeholder if one of `languages` writes percentages so. Give both languages of a pair.
    """
    if not _VERBATIM_HINT.search(text):
        return []
    pattern = _pattern(with_numbered=not any(map(_writes_percent_first, languages)))
    return [
        Verbatim(cast(Kind, match.lastgroup), match[0], match.start(), match.end())
        for match in pattern.finditer(text)
        if match.lastgroup
    ]


def find_placeholders(text: str, *languages: str) -> list[Verbatim]:
    """Return the placeholders of a text, such as `%s`, `%(name)s`, `{0}` and `{{name}}`, in order."""
    return [found for found in find_verbatim(text, *languages) if found.kind == "placeholder"]


def placeholders_agree(source: str, target: str, *languages: str) -> bool:
    """Say whether two texts have the same placeholders, equally often and in any order."""
    return _comparable_placeholders(source, languages) == _comparable_placeholders(target, languages)


def _comparable_placeholders(text: str, languages: tuple[str, ...]) -> list[str]:
    # A translator may add spaces inside braces, and turns `%s %d` into `%2$d %1$s` to change their order.
    return sorted(_POSITION.sub("", found.text).replace(" ", "") for found in find_placeholders(text, *languages))


def blank_verbatim(text: str, *languages: str) -> str:
    """Return the text with spaces in place of what `find_verbatim` finds. Other characters keep their positions."""
    for found in find_verbatim(text, *languages):
        text = text[: found.start] + " " * len(found.text) + text[found.end :]
    return text
