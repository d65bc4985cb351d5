"""Pair the variants of a message and its translation: their plural forms, and the branches of a select."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bergamill.messages.icu import Variant, has_choice, message_variants
from bergamill.text.streams import Row
from bergamill.text.tally import Tally

# Where a language lacks one of these plural forms, its `other` says the same.
_WITHIN_OTHER = {"zero", "two", "few", "many"}
_BRACE_FOR_HASH = str.maketrans("#", "{")


class Entry(NamedTuple):
    """A text from a file that has one language."""

    # What identifies it in the other language's file. It is empty if only its position does.
    key: str
    variants: list[Variant]
    # Why it is left out, if it is.
    fault: str = ""

    @classmethod
    def parse(cls, key: str, text: str) -> "Entry":
        """Return the entry for a text, which may be an ICU message."""
        try:
            return cls(key, message_variants(text))
        except ValueError:
            return cls(key, [Variant({}, text)], "broken-message")

    @property
    def text(self) -> str:
        """The last variant, which is the only one of an ordinary text."""
        return self.variants[-1].text if self.variants else ""


def _keys_by_choice(variants: list[Variant]) -> dict[str, set[str]]:
    keys: dict[str, set[str]] = {}
    for variant in variants:
        for name, key in variant.keys.items():
            keys.setdefault(name, set()).add(key)
    return keys


def _stands_in_for(key: str | None, other_key: str | None, other_keys: set[str]) -> bool:
    """Return whether a branch that the other side lacks may be paired with that side's branch `other_key`."""
    if key is None or key in other_keys:
        return False
    if key in ("one", "=1"):
        return other_key in ("one", "=1")
    if key in _WITHIN_OTHER:
        return other_key in ("other", None)
    # Each gender translates a message that has none. A branch for an exact number says something else.
    return not other_keys and not key.startswith("=")


def _placeholder_marks(text: str) -> set[str]:
    return set("%{").intersection(text.translate(_BRACE_FOR_HASH))


def _correspond(src: Variant, trg: Variant, src_keys: dict[str, set[str]], trg_keys: dict[str, set[str]]) -> bool:
    """Return whether two variants translate each other. The keys are those of all variants of each side."""
    for name in src.keys.keys() | trg.keys.keys():
        src_key = src.keys.get(name)
        trg_key = trg.keys.get(name)
        if (src_key or "other") == (trg_key or "other"):
            continue
        forwards = _stands_in_for(src_key, trg_key, trg_keys.get(name, set()))
        backwards = _stands_in_for(trg_key, src_key, src_keys.get(name, set()))
        # Arabic's form for two has no number in it, so it does not translate "%d files".
        if not (forwards or backwards) or _placeholder_marks(src.text) != _placeholder_marks(trg.text):
            return False
    return True


def _with_number_spelt_alike(variant: Variant, other: Variant) -> str:
    """Return the text with `{count}` for `#`, if that is how the other side writes the number."""
    for name in variant.keys:
        if "#" not in other.text and f"{{{name}}}" in other.text:
            return variant.text.replace("#", f"{{{name}}}")
    return variant.text


def pair_entries(src: Entry, trg: Entry, tally: Tally) -> Iterator[Row]:
    """Yield each pair of variants that translate each other, and count the variants that have no counterpart."""
    if src.fault or trg.fault:
        tally.count(src.fault or trg.fault, [src.text, trg.text])
        return
    if not src.text or not trg.text or len(src.variants) == len(trg.variants) == 1:
        yield [src.text, trg.text]
        return
    src_keys = _keys_by_choice(src.variants)
    trg_keys = _keys_by_choice(trg.variants)
    pairs = [
        (one, other) for one in src.variants for other in trg.variants if _correspond(one, other, src_keys, trg_keys)
    ]
    texts = [(_with_number_spelt_alike(one, other), _with_number_spelt_alike(other, one)) for one, other in pairs]
    yield from dict.fromkeys(texts)
    for side, entry in enumerate((src, trg)):
        paired = {pair[side].text for pair in pairs}
        for variant in entry.variants:
            if variant.text not in paired:
                tally.count("unmatched-form", [variant.text])


def mono_rows(entries: Iterable[Entry], tally: Tally) -> Iterator[Row]:
    """Yield each variant of each entry as a line of mono text."""
    for entry in entries:
        if entry.fault:
            tally.count(entry.fault, [entry.text])
        else:
            yield from ([variant.text] for variant in entry.variants)


def expand_messages(rows: Iterable[Row], tally: Tally) -> Iterator[Row]:
    """Yield the rows, with a row for each branch in the place of an ICU message."""
    for row in rows:
        if ("{" not in row[0] and "{" not in row[-1]) or not any(map(has_choice, row)):
            yield row
        elif len(row) == 1:
            yield from mono_rows([Entry.parse("", row[0])], tally)
        else:
            yield from pair_entries(Entry.parse("", row[0]), Entry.parse("", row[1]), tally)
