"""The evaluate step: translate a test set with one model, and gather all scores into a table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bergamill import paths
from bergamill.bergamot.engine import Engine, translate_sentences
from bergamill.config.settings import EvaluateSettings
from bergamill.nmt.decode.translation import open_translator, translate_rows
from bergamill.text.atomic import read_json, write_json
from bergamill.text.metrics import SCORE_COLUMNS, corpus_scores
from bergamill.text.streams import Row, read_rows, write_rows


def _write_results(
    settings: EvaluateSettings, pairs: Sequence[Row], outputs: Sequence[str], translations: Path, metrics: Path
) -> None:
    sources, references = zip(*pairs, strict=True)
    write_rows(translations, zip(sources, references, outputs, strict=True))
    is_backward = settings.decode is not None and settings.decode.backward
    scores = corpus_scores(outputs, references, settings.pair.src if is_backward else settings.pair.trg)
    named = {metric: {"score": score.value, "signature": score.signature} for metric, score in scores.items()}
    write_json(metrics, {"model": settings.model, "dataset": settings.dataset, "metrics": named})


def run(
    *,
    settings: EvaluateSettings,
    models: list[Path],
    vocabs: list[Path],
    test: Path,
    translations: Path,
    metrics: Path,
    shortlist: Path | None = None,
    shortlist_translations: Path | None = None,
    shortlist_metrics: Path | None = None,
    threads: int = 1,
    gpus: int = 0,
) -> None:
    """Translate and score a test set. The backward model is scored in its own direction.

    `translations` gets rows of source, reference and translation. The 8-bit model is scored as Firefox runs it, with
    no shortlist, and again with its shortlist into the two files that are named for that.
    """
    pairs = list(read_rows(test))
    sources = [pair[0] for pair in pairs]
    if settings.decode:
        if settings.decode.backward:
            pairs = [pair[::-1] for pair in pairs]
        translator = open_translator(models, vocabs, settings.decode, threads, gpus)
        outputs = [output for _, output in translate_rows((pair[:1] for pair in pairs), translator)]
    else:
        outputs = translate_sentences(Engine(models[0], vocabs, None), sources, threads)
    _write_results(settings, pairs, outputs, translations, metrics)

    if shortlist_translations and shortlist_metrics:
        outputs = translate_sentences(Engine(models[0], vocabs, shortlist), sources, threads)
        renamed = settings.model_copy(update={"model": paths.WITH_SHORTLIST})
        _write_results(renamed, pairs, outputs, shortlist_translations, shortlist_metrics)


def _score_rows(metrics: Sequence[Path]) -> Iterator[Row]:
    yield SCORE_COLUMNS
    for result in map(read_json, metrics):
        for metric, score in result["metrics"].items():
            yield result["model"], result["dataset"], metric, f"{score['score']:.2f}", score["signature"]


def tabulate(*, metrics: list[Path], table: Path) -> None:
    """Gather the scores of all models and test sets in one table."""
    write_rows(table, _score_rows(metrics))
