"""sacreBLEU's metrics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

_TOKENIZERS = {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"} | dict.fromkeys(
    ("th", "lo", "km", "my"), "char"
)
_CHRF_ORDER, _CHRF_BETA = CHRF.CHAR_ORDER, CHRF.BETA
# An n-gram goes by a 64-bit hash.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Score(NamedTuple):
    value: float
    signature: str


def metrics_for(language: str) -> dict[str, Metric]:
    bleu = BLEU(tokenize=_TOKENIZERS.get(language.partition("_")[0]), force=True)
    return {"bleu": bleu, "chrf": CHRF(), "chrf++": CHRF(word_order=2)}


def corpus_scores(
    translations: Sequence[str],
    references: Sequence[str],
    language: str = "",
    names: Sequence[str] = ("bleu", "chrf", "chrf++"),
) -> dict[str, Score]:
    if len(translations) != len(references):
        raise ValueError(f"{len(translations)} translations for {len(references)} references.")
    return {
        name: Score(metric.corpus_score(translations, [references]).score, str(metric.get_signature()))
        for name, metric in metrics_for(language).items()
        if name in names
    }


def _shared_grams(texts: Sequence[str]) -> np.ndarray:
    """[texts, orders]: how many of its character n-grams each has in common with the first."""
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    owners = np.repeat(np.arange(len(texts)), list(map(len, texts)))
    codes = np.zeros((_CHRF_ORDER, len(points)), np.uint64)
    is_whole = np.zeros(codes.shape, bool)
    for order in range(min(_CHRF_ORDER, len(points))):
        count = len(points) - order
        codes[order, :count] = (codes[order - 1, :count] * _MULTIPLIER if order else 1) + points[order:]
        is_whole[order, :count] = owners[:count] == owners[order:]
    orders, places = is_whole.nonzero()
    _, firsts, grams = np.unique(codes[is_whole], return_index=True, return_inverse=True)
    counts = np.bincount(owners[places] * len(firsts) + grams, minlength=len(texts) * len(firsts))
    counts = counts.reshape(len(texts), len(firsts))
    return np.minimum(counts, counts[0]).astype(float) @ np.eye(_CHRF_ORDER)[orders[firsts]]


def sentence_chrf(candidates: Sequence[str], reference: str) -> list[float]:
    """What sacreBLEU gives for each, many times as fast. It would be a large part of the translate step."""
    texts = ["".join(text.split()) for text in (reference, *candidates)]
    shared = _shared_grams(texts)[1:]
    totals = np.subtract.outer(list(map(len, texts)), np.arange(_CHRF_ORDER))
    orders = np.maximum(1, (np.minimum(totals[1:], totals[0]) > 0).sum(1))
    precision, recall = ((shared / np.maximum(1, each)).sum(1) / orders for each in (totals[1:], totals[0]))
    divisor = np.maximum(_CHRF_BETA**2 * precision + recall, 1e-16)
    return (100 * (1 + _CHRF_BETA**2) * precision * recall / divisor).tolist()


def closest_by_chrf(candidates: Sequence[str], reference: str) -> str:
    """The earliest wins a tie."""
    distinct = list(dict.fromkeys(candidates))
    if len(distinct) <= 1 or reference in distinct:
        return reference if reference in distinct else "".join(distinct)
    scores = sentence_chrf(distinct, reference)
    return distinct[scores.index(max(scores))]
