"""Try a given model on a few dev sentences, before the run spends time or money on it."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bergamill.config.languages import bcp47, language
from bergamill.config.settings import TrialSettings
from bergamill.config.trial import Trial, TrialSample
from bergamill.data.cleaning.identification import clear_languages
from bergamill.data.translated_language import WRONG_LANGUAGE, in_wrong_language
from bergamill.errors import UserError
from bergamill.evaluation.language_tags import source_pieces, tag_fault
from bergamill.nmt.decode.translation import open_translator, translate_rows
from bergamill.text.atomic import write_json
from bergamill.text.losses import describe_losses
from bergamill.text.metrics import corpus_scores
from bergamill.text.sampling import reservoir
from bergamill.text.streams import Row, read_rows
from bergamill.text.tally import KEPT, progress
from bergamill.text.words import count_words

log = logging.getLogger(__name__)
_SAMPLES_SHOWN = 3
_MAX_SAMPLE_CHARACTERS = 200
# Many lines are too short to be identified, so a model in the wrong language may show it on no more than this share.
_MAX_WRONG_SHARE = 1 / 3
_MIN_KEPT_SHARE = 0.5


def _translate(
    sources: list[str], models: list[Path], settings: TrialSettings, threads: int, gpus: int
) -> tuple[list[tuple[str, str]], float]:
    """Return each source's translation with its verdict, and the seconds that translating took."""
    decode = settings.decode
    if decode.origin.kind == "openai":
        from bergamill.llm.translation import LanguageModel

        model = LanguageModel(models[0], decode.server)
        return list(model.translate(sources)), model.seconds_for(sources)
    translator = open_translator(models, models, decode, threads, gpus)
    start = time.monotonic()
    texts = [text for _, text in translate_rows(zip(sources), translator)]
    seconds = time.monotonic() - start
    wrong = in_wrong_language(sources, texts, settings.languages)
    verdicts = [WRONG_LANGUAGE if is_wrong and settings.checks_language else KEPT for is_wrong in wrong]
    return [(text, verdict if text else "untranslated") for text, verdict in zip(texts, verdicts, strict=True)], seconds


def _tag_fault(model: Path, settings: TrialSettings) -> str | None:
    kind = settings.decode.origin.kind
    if kind == "openai" or settings.is_tuned:
        return None
    return tag_fault(source_pieces(model, kind), settings.prefix, settings.languages[1])


def _language_fault(samples: Sequence[TrialSample], settings: TrialSettings) -> str | None:
    wrong = [sample for sample in samples if sample.verdict == WRONG_LANGUAGE]
    if wrong and wrong[0].reference is not None and settings.decode.origin.kind != "openai":
        # Where a person's translation is taken for the same other language, the identifier is at fault.
        labels = clear_languages(sample.translation for sample in wrong)
        reference_labels = clear_languages(sample.reference or "" for sample in wrong)
        labelled = zip(wrong, labels, reference_labels, strict=True)
        wrong = [sample for sample, own, other in labelled if not own or own != other]
    if len(wrong) <= _MAX_WRONG_SHARE * len(samples):
        return None
    found = Counter(filter(None, clear_languages(sample.translation for sample in wrong))).most_common(1)
    mostly = f", but mostly in {found[0][0]}" if found else ""
    remedies = {
        "openai": "Check prompt, or give a model that knows the language.",
        "huggingface": "Check prefix and trg-token against its model card, or give another model.",
    }
    remedy = remedies.get(settings.decode.origin.kind, "Check its direction and its prefix, or give another model.")
    return (
        f"writes the wrong language: {len(wrong)} of {len(samples)} translations are not in"
        f" {bcp47(settings.languages[1])}{mostly}. {remedy}"
    )


def find_fault(samples: Sequence[TrialSample], settings: TrialSettings) -> str | None:
    """Say why the run should not go on with a model that translates so, and what to do. Or return None."""
    counts = Counter(sample.verdict for sample in samples)
    if fault := _language_fault(samples, settings):
        return fault
    if settings.decode.origin.kind != "openai":
        counts[KEPT] += counts.pop(WRONG_LANGUAGE, 0)
    if counts[KEPT] < _MIN_KEPT_SHARE * len(samples):
        return f"is of little use: {describe_losses(counts)}"
    return None


def _shown(text: str) -> str:
    return "".join(filter(str.isprintable, text))[:_MAX_SAMPLE_CHARACTERS]


def describe_trial(trial: Trial) -> list[str]:
    """Return lines with the score and a few samples, among them a faulty one if there is any."""
    score = "The dev set has no references to score it by" if trial.chrf is None else f"It scores chrF {trial.chrf:.1f}"
    faults = Counter(sample.verdict for sample in trial.samples if sample.verdict != KEPT)
    listed = ", ".join(f"{count} {verdict}" for verdict, count in faults.most_common())
    lines = [f"Tried on {len(trial.samples)} dev sentences. {score}. Faults: {listed or 'none'}."]
    faulty = [sample for sample in trial.samples if sample.verdict != KEPT][:1]
    for sample in list(dict.fromkeys([*faulty, *trial.samples]))[:_SAMPLES_SHOWN]:
        mark = "" if sample.verdict == KEPT else f"  [{sample.verdict}]"
        lines += [f"  source     {_shown(sample.source)}", f"  model      {_shown(sample.translation)}{mark}"]
        if sample.reference is not None:
            lines.append(f"  reference  {_shown(sample.reference)}")
    return lines


def _make_trial(rows: list[Row], models: list[Path], settings: TrialSettings, threads: int, gpus: int) -> Trial:
    sources = [row[0] for row in rows]
    references = [row[1] for row in rows if len(row) > 1]
    translations, seconds = _translate(sources, models, settings, threads, gpus)
    texts = [text for text, _ in translations]
    words = sum(count_words(source, language(settings.languages[0]).has_spaces) for source in sources)
    return Trial(
        chrf=corpus_scores(texts, references, names=["chrf"])["chrf"].value if references else None,
        seconds_per_word=seconds / words,
        threads=threads,
        gpus=gpus,
        samples=tuple(
            TrialSample(source=row[0], translation=text, reference=row[1] if references else None, verdict=verdict)
            for row, (text, verdict) in zip(rows, translations, strict=True)
        ),
    )


def run(
    *, settings: TrialSettings, models: list[Path], dev: list[Path], trial: Path, threads: int = 1, gpus: int = 0
) -> None:
    """Show and record how a given model translates. Fail if it lacks its tag or writes the wrong language."""
    rows: list[Row] = list(reservoir(read_rows(*dev), settings.sentences, seed=0))
    if settings.decode.backward:
        rows = [row[::-1] for row in rows]
    result = _make_trial(rows, models, settings, threads, gpus)
    for line in describe_trial(result):
        progress.info("%s", line)

    fault = _tag_fault(models[0], settings) or find_fault(result.samples, settings)
    if fault and settings.stops:
        raise UserError(f"{settings.key} {fault} To go on all the same, set `on-failed-trial: warn` there.")
    if fault:
        log.warning("%s %s", settings.key, fault)
    write_json(trial, result.model_dump(mode="json"))
