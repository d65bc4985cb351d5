"""sacreBLEU's metrics."""

from collections import Counter
from collections.abc import Sequence
from operator import add
from typing import NamedTuple

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

_TOKENIZERS = {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"} | dict.fromkeys(
    ("th", "lo", "km", "my"), "char"
)
_CHRF_ORDER, _CHRF_BETA = CHRF.CHAR_ORDER, CHRF.BETA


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


def _numbered_grams(text: str) -> list[set[object]]:
    """For each order, its n-grams as a set. A repeat is told apart by its number, so sets intersect as counts do."""
    letters = "".join(text.split())
    grams, orders = list(letters), []
    for order in range(1, _CHRF_ORDER + 1):
        found: set[object] = set(grams)
        if len(found) < len(grams):
            found.update((gram, n) for gram, count in Counter(grams).items() if count > 1 for n in range(1, count))
        orders.append(found)
        grams = list(map(add, grams, letters[order:]))
    return orders


def sentence_chrf(candidates: Sequence[str], reference: str) -> list[float]:
    """What sacreBLEU gives for each, several times as fast. It is a large part of the translate step."""
    wanted, scores = _numbered_grams(reference), []
    for candidate in candidates:
        orders = [
            (len(own & true), len(own), len(true))
            for own, true in zip(_numbered_grams(candidate), wanted, strict=True)
            if own and true
        ]
        precision, recall = (sum(each[0] / each[side] for each in orders) / max(1, len(orders)) for side in (1, 2))
        scores.append(100 * (1 + _CHRF_BETA**2) * precision * recall / (_CHRF_BETA**2 * precision + recall or 1))
    return scores


def closest_by_chrf(candidates: Sequence[str], reference: str) -> str:
    """The earliest wins a tie."""
    distinct = list(dict.fromkeys(candidates))
    if len(distinct) <= 1 or reference in distinct:
        return reference if reference in distinct else "".join(distinct)
    scores = sentence_chrf(distinct, reference)
    return distinct[scores.index(max(scores))]
