"""Messages and their translations, from the gettext catalogues inside a wheel."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polib

from bergamill.errors import UserError

# The language in which programs write their messages.
MESSAGE_LANGUAGE = "en"
_CATALOGUE = re.compile(r"(?P<root>.*)/(?P<locale>[^/]+)/LC_MESSAGES/(?P<domain>[^/]+)\.[pm]o")
# Plone's message ids are keys, and the English stands in a comment.
_DEFAULT_TEXT = re.compile(r'^Default: "(.*)"$', re.DOTALL | re.MULTILINE)
_SAME_LOCALES = {"zh": ("zh_hans", "zh_cn"), "zh_hans": ("zh_cn", "zh"), "zh_hant": ("zh_tw",)}


def choose_catalogues(members: list[str], language: str) -> list[str]:
    """One file per catalogue: the plain locale before a regional one, and the .po before its .mo."""
    preferred = (language, *_SAME_LOCALES.get(language, ()), f"{language}_{language}")
    best: dict[tuple[str, str], tuple[int, bool, str]] = {}
    for member in members:
        if match := _CATALOGUE.fullmatch(member):
            locale = match["locale"].lower().replace("-", "_")
            is_regional = language not in _SAME_LOCALES and re.fullmatch(f"{language}_[a-z]{{2}}", locale)
            if locale in preferred or is_regional:
                rank = preferred.index(locale) if locale in preferred else len(preferred)
                candidate, catalogue = ((rank, member.endswith(".mo"), member), (match["root"], match["domain"]))
                best[catalogue] = min(candidate, best.get(catalogue, candidate))
    return sorted(member for *_, member in best.values())


def _entry_messages(entry: Any) -> Iterator[tuple[str, str]]:
    usable = "fuzzy" not in (getattr(entry, "flags", None) or ())
    if not entry.msgid_plural:
        default = _DEFAULT_TEXT.search(getattr(entry, "comment", None) or "")
        yield default[1] if default else entry.msgid, entry.msgstr if usable else ""
    else:
        # Only where a language has two forms do they match the English two.
        forms = entry.msgstr_plural if usable and len(entry.msgstr_plural) == 2 else {}
        yield entry.msgid, forms.get(0, "")
        yield entry.msgid_plural, forms.get(1, "")


def messages(wheel: Path, language: str) -> Iterator[tuple[str, str]]:
    """English and its translation, which is empty where it is missing or marked as doubtful."""
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as scratch:
        members = choose_catalogues(archive.namelist(), language)
        if not members:
            raise UserError(f"{wheel.name} has no gettext catalogue for {language}. Take it out of the config.")
        copy = Path(scratch) / "catalogue"
        for member in members:
            copy.write_bytes(archive.read(member))
            try:
                catalogue = (polib.pofile if member.endswith(".po") else polib.mofile)(str(copy))
            except (OSError, ValueError) as error:
                raise UserError(f"{member} in {wheel.name} cannot be read ({error}). Try another version.") from error
            for entry in catalogue:
                if entry.msgid and not entry.obsolete:
                    yield from _entry_messages(entry)
