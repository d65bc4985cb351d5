"""Tell when text is clearly not in the language that it should be in."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bergamill.config.languages import closeness, language
from bergamill.data.cleaning import language_model
from bergamill.text.sampling import reservoir
from bergamill.text.streams import Row, read_blocks, rows_of

# Close languages, which the identifier confuses too often for it to choose between them.
_NEIGHBOURS = (
    {"no", "nn", "da"},
    {"bs", "hr", "sr"},
    {"id", "ms"},
    {"zh", "yue", "wuu"},
    {"ar", "ary", "arz"},
    {"es", "gl", "ext", "an"},
)
_ALIASES = {"cnr": "sr", "hbs": "sr"}
# Top labels alone would cost about 5% of good short lines, so a verdict needs this much certainty.
CERTAINTY = 0.5
# How many rows a dataset as a whole is judged by.
SAMPLE_ROWS = 500


@cache
def accepted_labels(code: str) -> frozenset[str]:
    """Return the identifier's labels for a language and its close neighbours, or none if it does not know it."""
    base = language(code).base
    own = {label for label in language_model.labels() if closeness(label, _ALIASES.get(base, base))}
    neighbours = [group for group in _NEIGHBOURS if group & own]
    return frozenset(own.union(*neighbours))


def labels_close_to(code: str) -> set[str]:
    return {close for label in accepted_labels(code) for close in language_model.close_labels()[label]}


def are_close(first: str, second: str) -> bool:
    """Say whether two codes are of one language, or of two that the identifier can hardly tell apart."""
    if language(first).base == language(second).base:
        return True
    return any(
        not accepted_labels(one).isdisjoint(accepted_labels(other) | labels_close_to(other))
        for one, other in ((first, second), (second, first))
    )


class LanguageFault(NamedTuple):
    """What is wrong with the languages of a dataset, or of a stretch of one."""

    is_swapped: bool
    # A clause that can follow "because", and the remedy.
    description: str


def encode(texts: Iterable[str]) -> list[bytes]:
    return [unicodedata.normalize("NFC", text.lower() if text.isupper() else text).encode() for text in texts]


def clear_languages(texts: Iterable[str]) -> list[str | None]:
    """Return each text's language, or None where the text is too short or too mixed to tell."""
    best, certainty = language_model.classify(encode(texts))
    names = [*language_model.labels(), None]
    best[certainty < CERTAINTY] = names.index(None)
    return [names[index] for index in best.tolist()]


def mask_of(labels: Collection[str]) -> np.ndarray:
    return np.array([label in labels for label in language_model.labels()])


def in_likely_languages(rows: Sequence[Row], codes: tuple[str, ...]) -> list[bool]:
    """Return for each row whether every side's likeliest language is the right one, however slightly."""
    likely = np.ones(len(rows), bool)
    for side, code in enumerate(codes):
        if accepted_labels(code):
            best, _ = language_model.classify(encode(row[side] for row in rows))
            likely &= mask_of(accepted_labels(code))[best]
    return likely.tolist()


def _dominant_language(texts: list[str]) -> str | None:
    """Return the language of a fifth or more of the texts, and of four in five of those that can be identified."""
    counts = Counter(label for label in clear_languages(texts) if label)
    if not counts:
        return None
    label, count = counts.most_common(1)[0]
    if count < max(10, len(texts) / 5, 0.8 * counts.total()):
        return None
    return label


def sample_file(text: Path, count: int = SAMPLE_ROWS) -> list[Row]:
    """Return rows from all over a file. Choosing small blocks first saves parsing the rest."""
    blocks = reservoir(read_blocks(text, size=2048), count, seed=0)
    return reservoir(chain.from_iterable(map(rows_of, blocks)), count, seed=0)


def wrong_language(sample: Sequence[Row], codes: tuple[str, ...]) -> LanguageFault | None:
    """Describe what is wrong if a sample has its sides swapped or is in another language, or else return None.

    A dataset needs this check as a whole, since its short lines would all pass the check of single lines.
    """
    for side, code in enumerate(codes):
        if not accepted_labels(code):
            continue
        label = _dominant_language([row[side] for row in sample])
        if label is None or label in accepted_labels(code):
            continue
        if len(codes) == 2 and label in accepted_labels(codes[1 - side]):
            return LanguageFault(
                is_swapped=True,
                description=f"its sides are probably swapped: the {code} side is in {label}. Exchange them, or set"
                " `columns: [2, 1]` under dataset-options.",
            )
        return LanguageFault(
            is_swapped=False,
            description=f"it is in the wrong language: the {code} side is in {label}. Check the dataset.",
        )
    return None
