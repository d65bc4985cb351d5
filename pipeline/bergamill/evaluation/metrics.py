"""sacreBLEU's metrics."""

from collections.abc import Sequence
from typing import NamedTuple

from sacrebleu.metrics import BLEU, CHRF

_CHRF = CHRF()
# sacreBLEU's Japanese and Korean tokenizers need MeCab; characters need nothing.
_TOKENIZERS = {"zh": "zh", "ja": "char", "ko": "char", "th": "char", "lo": "char", "km": "char", "my": "char"}


class Score(NamedTuple):
    value: float
    signature: str


def corpus_scores(translations: Sequence[str], references: Sequence[str], language: str = "") -> dict[str, Score]:
    if len(translations) != len(references):
        raise ValueError(f"{len(translations)} translations for {len(references)} references.")
    metrics = {"bleu": BLEU(tokenize=_TOKENIZERS.get(language.partition("_")[0]), force=True), "chrf": CHRF()}
    return {
        name: Score(metric.corpus_score(translations, [references]).score, str(metric.get_signature()))
        for name, metric in metrics.items()
    }


def closest_by_chrf(candidates: Sequence[str], reference: str) -> str:
    """The earliest wins a tie."""
    distinct = list(dict.fromkeys(candidates))
    if len(distinct) <= 1 or reference in distinct:
        return reference if reference in distinct else "".join(distinct)
    return max(distinct, key=lambda candidate: _CHRF.sentence_score(candidate, [reference]).score)
