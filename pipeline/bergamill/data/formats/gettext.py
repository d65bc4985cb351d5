"""Read messages and their translations from a .po or .mo file."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from bergamill.config.languages import closeness
from bergamill.data.formats import labels
from bergamill.data.formats.lines import user_lines
from bergamill.data.formats.messages import Entry, mono_rows, pair_entries
from bergamill.data.formats.query import Query
from bergamill.data.formats.source import Source
from bergamill.data.formats.varieties import ColumnChooser
from bergamill.messages import po
from bergamill.messages.icu import Variant
from bergamill.text.streams import Row

# The language in which programs write their messages.
MESSAGE_LANGUAGE = "en"
_MAX_PLURAL_FORMS = 10
_CHARSET = re.compile(rb"Content-Type:[^\n]*charset=(?!CHARSET)([\w-]+)")


def read_catalogue(source: Source, encoding: str | None = None) -> Any:
    """Return a .po or .mo file as polib parses it."""
    head = source.head()
    if head.startswith(po.MO_MAGIC):
        with source.seekable() as path:
            return po.parse_mo(path, source.name)
    if not encoding and (declared := _CHARSET.search(head)):
        encoding = declared[1].decode()
    return po.parse_po(user_lines(source, encoding), source.name)


@lru_cache(100)
def _plural_keys(plural_forms: str, form_count: int) -> list[str]:
    """Return what each form of a translation stands for: `one`, `other`, or `two` for a single other number."""
    if form_count <= 1:
        return ["other"] * form_count
    keys = ["one"] + ["other"] * (form_count - 1)
    with suppress(ValueError, ArithmeticError):
        form_of = po.plural_rule(plural_forms)
        uses = Counter(form_of(number) for number in range(200))
        keys = ["two" if uses[form] == 1 else "other" for form in range(form_count)]
        if 0 <= form_of(1) < form_count:
            keys[form_of(1)] = "one"
    return keys


def _message_entries(message: Any, catalogue: Any, query: Query) -> tuple[Entry, Entry]:
    """Return the original and the translation of a message."""
    key = po.message_key(message)
    if message.msgid_plural:
        original = Entry(key, [Variant({"n": "one"}, message.msgid), Variant({"n": "other"}, message.msgid_plural)])
        forms = message.msgstr_plural
        form_count = min(max(forms, default=0) + 1, _MAX_PLURAL_FORMS)
        plural_keys = _plural_keys(catalogue.metadata.get("Plural-Forms", ""), form_count)
        variants = [Variant({"n": each}, forms[form]) for form, each in enumerate(plural_keys) if forms.get(form)]
        translation = Entry(key, variants)
    else:
        original = Entry.parse(key, po.original_text(message))
        translation = Entry.parse(key, message.msgstr)
    if po.is_fuzzy(message) and translation.text and not query.reading.keep_unapproved:
        translation = translation._replace(fault="unapproved")
    return original, translation


def catalogue_rows(catalogue: Any, sides: list[int], query: Query) -> Iterator[Row]:
    """Yield the rows of a catalogue. `sides` has 0 for the original and 1 for the translation, for each field."""
    for message in po.current_messages(catalogue):
        texts = (po.original_text(message), message.msgstr)
        # Most messages have a single form, and need no pairing.
        if not (message.msgid_plural or po.is_fuzzy(message) or "{" in texts[0] or "{" in texts[1]):
            yield [texts[side] for side in sides]
            continue
        entries = _message_entries(message, catalogue, query)
        if len(sides) == 1:
            yield from mono_rows([entries[sides[0]]], query.tally)
        else:
            yield from pair_entries(entries[sides[0]], entries[sides[1]], query.tally)


def _stated_language(catalogue: Any) -> str:
    return str(catalogue.metadata.get("Language", "")).partition("@")[0].strip()


def gettext_rows(source: Source, query: Query) -> Iterator[Row]:
    """Yield the rows of a catalogue, whose header says which languages it has."""
    catalogue = read_catalogue(source, query.reading.encoding)
    stated = _stated_language(catalogue)
    others = [code for code in query.languages if not closeness(MESSAGE_LANGUAGE, code)]
    # A catalogue that translates into English has its originals in some other language.
    usual_original = "source" if closeness(stated, MESSAGE_LANGUAGE) else MESSAGE_LANGUAGE
    tags = (catalogue.metadata.get("X-Source-Language") or usual_original, stated or "".join(others[-1:]))
    descriptions = [f"msgid ({tags[0]})", f"msgstr ({tags[1]})"]
    if query.reading.columns:
        tags = ("msgid", "msgstr")
    indices, _ = ColumnChooser([tags], query, source.name).choose(tags)
    sides = [index for index in indices if index is not None]
    if len(sides) < len(query.languages):
        raise labels.not_found(descriptions, query, source.name)
    query.layout.columns += [descriptions[side] for side in sides]
    yield from catalogue_rows(catalogue, sides, query)


def gettext_entries(source: Source, query: Query) -> Iterator[Entry]:
    """Yield the translations of one side of a [LANG] pair. The originals' own catalogue may leave them empty."""
    catalogue = read_catalogue(source, query.reading.encoding)
    is_original = closeness(catalogue.metadata.get("X-Source-Language") or MESSAGE_LANGUAGE, query.languages[0])
    for message in po.current_messages(catalogue):
        original, translation = _message_entries(message, catalogue, query)
        is_missing = not translation.text or translation.fault == "unapproved"
        yield original if is_original and is_missing else translation
