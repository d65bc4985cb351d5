"""Find a run's languages among a file's labels: its headers, field names or language tags."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from bergamill.config.languages import closeness, language, names_a_language
from bergamill.data.formats.query import Query, remedy
from bergamill.errors import UserError
from bergamill.text.locales import find_locale

LONGEST_LABEL = 40
SOURCE_WORDS = {"src", "source", "original", "input"}
REFERENCE_WORDS = {"reference", "ref"}
TARGET_WORDS = {"trg", "tgt", "target", "translation", "translated", "output"} | REFERENCE_WORDS
_TEXT_WORDS = {"text", "sentence", "sentences", "segment", "string", "line", "content"}
_FILLER_WORDS = _TEXT_WORDS | SOURCE_WORDS | TARGET_WORDS | {"lang", "language", "required"}
# Indonesian and Norwegian, or the headers of row numbers.
NUMBERING_LABELS = {"id", "no"}
# A header may name a language in one of these, or in one of the run's own.
_HEADER_LANGUAGES = ("en", "es", "fr", "pt", "de", "ru")
# The closeness of a label that names a language in its usual variety.
USUAL_VARIETY = 2


class ColumnsNotFound(UserError):
    """The file has no text in the wanted languages."""


def normalize(label: str) -> str:
    """Return a label in lower case, with single spaces, and with underscores for hyphens."""
    return " ".join(label.strip().lstrip("#").casefold().replace("-", "_").split())


def label_words(label: str) -> list[str]:
    """Return the words of a label such as `Source text`, `source_text` or `sourceText`, in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", label)
    return re.findall(r"[^\W_]+", spaced.casefold())


def _without_accents(name: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", normalize(name)))


@cache
def _language_names(run_languages: tuple[str, ...]) -> dict[str, str]:
    """Return the code for each name that a header may give a language, such as `englisch` or `ingles`."""
    codes: dict[str, str] = {}
    for header_language in (*run_languages, *_HEADER_LANGUAGES):
        locale = find_locale(header_language)
        for code, name in locale.languages.items() if locale else ():
            codes.setdefault(_without_accents(name), code)
    return codes


def _closeness(label: str, code: str, run_languages: tuple[str, ...]) -> int:
    """Rate a label that is only a code or a name, which may be in another language."""
    if score := closeness(label, code):
        return score
    # A label of two or three Latin letters is a code, and needs no look-up of names.
    if label.isascii() and len(label) <= 3:
        return 0
    named = _language_names(run_languages).get(_without_accents(label))
    return min(3, closeness(named, code)) if named else 0


@lru_cache(10_000)
def label_closeness(label: str, code: str, run_languages: tuple[str, ...]) -> int:
    """Rate how well a label names a language, as `closeness` does.

    This also knows labels such as `English text`, `Englisch`, `source (en-US)` and `translation.de`.
    """
    # Chinese and Japanese keyboards type letters in full width.
    label = unicodedata.normalize("NFKC", label[:LONGEST_LABEL])
    essence = "_".join(word for word in label_words(label) if word not in _FILLER_WORDS)
    scores = [_closeness(essence, code, run_languages)]
    if essence and not label.replace("_", "").isalpha():
        scores.append(_closeness(normalize(label), code, run_languages))
    if qualified := re.fullmatch(r"(.+?)\s*\((.*)\)", normalize(label)):
        scores += [min(1, _closeness(part, code, run_languages)) for part in qualified.groups()]
    return max(scores)


@lru_cache(10_000)
def is_language(label: str, run_languages: tuple[str, ...]) -> bool:
    """Return whether a label or a cell is nothing but the code or the name of some language."""
    label = label.strip()
    if not 0 < len(label) < LONGEST_LABEL:
        return False
    if names_a_language(label) or any(closeness(label, language(code).base) for code in run_languages):
        return True
    name = re.sub(r"\s*\(.*\)$", "", label)
    return _without_accents(name) in _language_names(run_languages)


def name_different_languages(labels: Sequence[str], run_languages: tuple[str, ...]) -> bool:
    """Return whether the labels name two languages or more. `French` and `Französisch` name one."""
    names = _language_names(run_languages)
    named = {
        names.get(_without_accents(label), normalize(label)) for label in labels if is_language(label, run_languages)
    }
    return len(named) > 1


def ambiguous(labels: Sequence[str], meaning: str, query: Query, name: str) -> UserError:
    """Return the error for labels of which each could be the one that is wanted."""
    return UserError(
        f"{name} has {' and '.join(labels[:4])}, and each could be {meaning}. To choose, {_advice(query)}."
    )


def not_found(labels: Sequence[str], query: Query, name: str) -> ColumnsNotFound:
    """Return the error for a file whose labels lack what is wanted."""
    sought = " and ".join(query.reading.columns or query.languages)
    present = ", ".join(label[:LONGEST_LABEL] for label in labels[:12]) or "no labels"
    return ColumnsNotFound(
        f"{name} has {present}, among which {sought} cannot be found. Check the languages, or {_advice(query)}."
    )


def _advice(query: Query) -> str:
    return remedy("columns: [SOURCE, TARGET]" if len(query.run_languages) == 2 else "columns: [TEXT]")


def _only(found: list[int], labels: Sequence[str], meaning: str, query: Query, name: str) -> int | None:
    if len(found) > 1:
        raise ambiguous([labels[index] for index in found], meaning, query, name)
    return found[0] if found else None


def by_language(labels: Sequence[str], code: str, query: Query, name: str) -> int | None:
    """Return the index of the label that names the language best."""
    scores = [label_closeness(label, code, query.run_languages) for label in labels]
    best = max(scores, default=0)
    return _only([index for index, score in enumerate(scores) if score == best > 0], labels, code, query, name)


def _by_words(labels: Sequence[str], words: set[str], meaning: str, query: Query, name: str) -> int | None:
    """Return the index of the label that has one of the words, and otherwise only words such as `text`."""
    found = []
    for index, label in enumerate(labels):
        own = set(label_words(label[:LONGEST_LABEL]))
        if own & words and own <= words | _TEXT_WORDS:
            found.append(index)
    return _only(found, labels, meaning, query, name)


def _by_name(labels: Sequence[str], column: str) -> int | None:
    names = [normalize(label) for label in labels]
    return names.index(normalize(column)) if normalize(column) in names else None


def _mono_column(labels: Sequence[str], query: Query, name: str) -> int | None:
    """Return the index of the label that names the one wanted language, or else the text."""
    index = by_language(labels, query.languages[0], query, name)
    if index is None and query.side_of:
        # A file for one language has that language under `target`, and beside it perhaps the original.
        index = _by_words(labels, TARGET_WORDS | {"value", "message"}, "the text", query, name)
    if index is None:
        words = _TEXT_WORDS | SOURCE_WORDS if query.side_of else _TEXT_WORDS
        plain_labels = [label if set(label_words(label)) <= words else "" for label in labels]
        index = _by_words(plain_labels, _TEXT_WORDS, "the text", query, name)
    return index


def _pair_columns(labels: Sequence[str], query: Query, name: str) -> list[int | None]:
    """Return the indices of the source's and the target's labels: by language, or else by words such as `source`."""
    src, trg = (by_language(labels, code, query, name) for code in query.languages)
    if src is not None and src == trg:
        return [None, None]
    found = [src, trg]
    # `source, de` names only its second column by language.
    if src is None:
        found[0] = _by_words(labels, SOURCE_WORDS, "the source", query, name)
    if trg is None:
        found[1] = _by_words(labels, TARGET_WORDS, "the target", query, name)
    return [src, trg] if found[0] == found[1] else found


def _match(labels: Sequence[str], query: Query, name: str) -> list[int | None]:
    if len(query.languages) == 1:
        return [_mono_column(labels, query, name)]
    return _pair_columns(labels, query, name)


def find_columns(labels: Sequence[str], query: Query, name: str) -> list[int | None]:
    """Return the index of the label for each wanted language, or None where there is none."""
    if query.reading.columns:
        return [_by_name(labels, column) for column in query.reading.columns]
    found = _match(labels, query, name)
    for side, index in enumerate(found):
        if index is None or labels[index].strip(" .").lower() not in NUMBERING_LABELS:
            continue
        # Keys under `id` may look like text. It is taken for Indonesian only if nothing else can be.
        others = _match([*labels[:index], "", *labels[index + 1 :]], query, name)
        if (other := others[side]) is not None:
            raise ambiguous([labels[index], labels[other]], query.languages[side], query, name)
    return found
