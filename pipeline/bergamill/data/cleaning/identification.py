"""Tell when text is clearly not in the language that it should be in."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from bergamill.config.languages import closeness, language
from bergamill.data.cleaning import language_model
from bergamill.text.streams import Row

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
_CERTAINTY = 0.5


@cache
def accepted_labels(code: str) -> frozenset[str]:
    """Empty where the identifier does not know the language."""
    base = language(code).base
    own = {label for label in language_model.labels() if closeness(label, _ALIASES.get(base, base))}
    return frozenset(own.union(*(group for group in _NEIGHBOURS if group & own)))


def clear_languages(texts: Iterable[str]) -> list[str | None]:
    """None where a text is too short or too mixed to tell."""
    encoded = [unicodedata.normalize("NFC", text.lower() if text.isupper() else text).encode() for text in texts]
    best, certainty = language_model.classify(encoded)
    names = [*language_model.labels(), None]
    best[certainty < _CERTAINTY] = -1
    return [names[index] for index in best.tolist()]


def wrong_language(sample: Sequence[Row], codes: tuple[str, ...]) -> str | None:
    """What is wrong with a dataset as a whole. Line by line, its short lines would all get through."""
    for side, code in enumerate(codes):
        if not accepted_labels(code):
            continue
        found = Counter(filter(None, clear_languages(row[side] for row in sample)))
        for label, count in found.most_common(1):
            if label not in accepted_labels(code) and count >= max(10, len(sample) / 5, 0.8 * found.total()):
                if label in accepted_labels(codes[-1 - side]):
                    return (
                        f"its sides are probably swapped: the {code} side is in {label}. Exchange them, or set"
                        " `columns: [2, 1]` under dataset-options."
                    )
                return f"it is in the wrong language: the {code} side is in {label}. Check the dataset."
    return None
