"""Guess which of the served languages a text is in."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypedDict

from bergamill.config.languages import closeness

# More text than this adds time, and no certainty.
_SAMPLE_CHARACTERS = 2000
_CERTAIN_PERCENT = 50


class Detection(TypedDict):
    language: str
    # From 0 to 100.
    confidence: float


@cache
def _identifier() -> Any:
    """Load py3langid's model when it is first needed, since that takes a second."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def _labels(tag: str) -> list[str]:
    """Return the identifier's labels for a language. The list is empty if it does not know the language."""
    base = tag.partition("-")[0]
    return [label for label in _identifier().labels if closeness(label, base)]


def rank_languages(text: str, tags: Sequence[str]) -> list[Detection]:
    """Return the languages, the likeliest first."""
    probabilities = dict(_identifier().rank(text[:_SAMPLE_CHARACTERS]))
    percents = {tag: 100 * sum(probabilities[label] for label in _labels(tag)) for tag in tags}
    ranked = sorted(tags, key=percents.__getitem__, reverse=True)
    return [Detection(language=tag, confidence=round(percents[tag], 1)) for tag in ranked]


def detect_source(text: str, tags: Sequence[str], target: str) -> Detection | None:
    """Return the likeliest source, or the target if the text is in it already.

    Return None if the text may as well be in a language that the identifier does not know.
    """
    ranked = rank_languages(text, [*tags, target])
    if ranked[0]["language"] == target and ranked[0]["confidence"] >= _CERTAIN_PERCENT:
        return ranked[0]
    best = next(each for each in ranked if each["language"] != target)
    knows_all = all(_labels(tag) for tag in tags)
    if len(tags) == 1 or knows_all or best["confidence"] >= _CERTAIN_PERCENT:
        return best
    return None
