"""Tell when text is clearly not in the language that it should be in."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from bergamill.errors import UserError
from bergamill.text.streams import Row

# Close languages, which the identifier confuses too often for it to choose between them.
_NEIGHBOURS = (
    {"no", "nb", "nn", "da"},
    {"bs", "hr", "sr", "cnr"},
    {"id", "ms"},
    {"zh", "yue", "wuu"},
    {"ar", "ary", "arz"},
    {"es", "gl", "ext", "an"},
)
_ALIASES = {"nb": "no", "fil": "tl", "cnr": "sr"}
# Top labels alone would cost about 5% of good short lines, so a verdict needs this much certainty.
_CERTAINTY = 0.5


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def is_known(code: str) -> bool:
    return _ALIASES.get(code, code) in _identifier().labels


@cache
def accepted_labels(code: str) -> frozenset[str]:
    return frozenset({code, _ALIASES.get(code, code)}.union(*(group for group in _NEIGHBOURS if code in group)))


def clear_language(text: str) -> str | None:
    """None where the text is too short or too mixed to tell."""
    label, probability = _identifier().classify(text)
    return label if probability >= _CERTAINTY else None


def check_languages(sample: Sequence[Row], codes: tuple[str, ...], key: str) -> None:
    """Refuse a dataset that is wrong as a whole: line by line, its short lines would all get through."""
    bases = [code.partition("_")[0] for code in codes]
    for side, base in enumerate(bases):
        if not is_known(base):
            continue
        found = Counter(filter(None, (clear_language(row[side]) for row in sample)))
        for label, count in found.most_common(1):
            if label not in accepted_labels(base) and count >= max(10, len(sample) / 5, 0.8 * found.total()):
                swapped = label in accepted_labels(bases[-1 - side])
                raise UserError(
                    f"{key}: the {codes[side]} side is in {label}."
                    + (" Its sides are probably swapped; exchange them." if swapped else " Check the dataset.")
                    + " If the identifier is mistaken, add language to experiment.cleaning.skip."
                )
