"""Say whether a run's model should be shipped, and why."""

from dataclasses import dataclass
from typing import Literal

from bergamill.config.datasets import HELD_OUT, Dataset
from bergamill.config.languages import language
from bergamill.report.evidence import Evidence
from bergamill.report.records import EXPORTED_MODEL, DatasetScores

Quality = Literal["weak", "rough", "good"]
# Rules of thumb. Below the first chrF, translations are seldom of use even for the gist. From the second, most are.
_CHRF_BOUNDS = (45, 55)
# Chinese, Japanese and Korean say more in a character, so equally good translations share fewer runs of them.
_DENSE_SCRIPT_CHRF_BOUNDS = (25, 32)
# A model must be this much better than no translation at all.
_LEAST_GAIN_CHRF = 10


@dataclass(frozen=True)
class Verdict:
    kind: Literal["good", "caution", "bad", "open"]
    title: str
    text: str

    @property
    def can_ship(self) -> bool:
        return self.kind in ("good", "caution")


def chrf_bounds(trg: str) -> tuple[int, int]:
    """Return the chrF below which a model is weak, and the one from which it is good."""
    is_dense = "Hani" in language(trg).scripts
    return _DENSE_SCRIPT_CHRF_BOUNDS if is_dense else _CHRF_BOUNDS


def _is_barely_translating(evidence: Evidence) -> bool:
    return evidence.scores[0].models[EXPORTED_MODEL].chrf < evidence.untranslated_chrf + _LEAST_GAIN_CHRF


def rate_quality(evidence: Evidence) -> Quality:
    """Rate a finished run's export on the first test set. It is good only if its whole interval is."""
    weak_below, good_from = chrf_bounds(evidence.config.experiment.trg)
    exported = evidence.scores[0].models[EXPORTED_MODEL]
    if exported.chrf < weak_below or _is_barely_translating(evidence):
        return "weak"
    return "good" if exported.chrf - exported.chrf_interval >= good_from else "rough"


def weak_test_sets(evidence: Evidence) -> list[DatasetScores]:
    """Return the further test sets on which the export is weak. Those that are spoilt on purpose do not count."""
    weak_below, _ = chrf_bounds(evidence.config.experiment.trg)
    return [
        scores
        for scores in evidence.scores[1:]
        if EXPORTED_MODEL in scores.models
        and scores.models[EXPORTED_MODEL].chrf < weak_below
        and not Dataset.parse(scores.dataset).modifier
    ]


def _describe_quality(evidence: Evidence, quality: Quality) -> str:
    weak_below, good_from = chrf_bounds(evidence.config.experiment.trg)
    first = evidence.scores[0]
    chrf = first.models[EXPORTED_MODEL].chrf
    if evidence.is_against_teacher:
        return (
            f"It scores {chrf:.1f} of 100 in chrF against its teacher's translations. That tells how closely it follows"
            " the teacher, and not how well either translates."
        )
    text = f"It scores {chrf:.1f} of 100 in chrF, which compares its translations with a person's."
    if chrf < weak_below:
        text += f" Below {weak_below}, expect many wrong translations."
    elif quality == "weak":
        text += f" But the text scores {evidence.untranslated_chrf:.1f} with no translation at all."
    elif quality == "rough":
        text += f" Until that is clearly above {good_from}, expect the gist, with frequent mistakes."
    else:
        text += f" From {good_from}, most sentences are usually understood."
    if first.dataset == HELD_OUT:
        text += " It was tested on text like its training data, and will do worse on other text."
    return text


def judge(evidence: Evidence) -> Verdict:
    """Return the run's verdict. It is good only for a good model that has missed no check."""
    if evidence.failed_jobs:
        return Verdict("bad", "The run has failed", "What it had finished is kept, and this page shows it.")
    if not evidence.is_finished:
        return Verdict("open", "The run is not finished", "This page shows what it has made so far.")
    quality = rate_quality(evidence)
    text = _describe_quality(evidence, quality)
    missed = [check.key for check in evidence.missed_checks]
    misses = "1 release check was missed" if len(missed) == 1 else f"{len(missed)} release checks were missed"
    if quality == "weak":
        return Verdict("bad", "Do not ship yet: the model is weak" + (f", and {misses}" if missed else ""), text)
    if set(missed) - {"max-shortlist-loss"}:
        return Verdict("bad", f"Do not ship yet: {misses}", text)
    if evidence.update and evidence.update.forgotten:
        return Verdict("bad", "Do not ship yet: the update has made it worse on other text", text)
    if lead := evidence.lead_over_export("student-given"):
        text += f" The model that the run started from scores {lead:.1f} more."
        return Verdict("bad", "Do not ship: it is worse than the model that it started from", text)
    if evidence.update and not evidence.update.learnt.is_most:
        return Verdict("caution", "It does no harm, but has not learnt most of the corrections", text)
    if evidence.is_against_teacher:
        return Verdict("caution", "Test it before you ship: it has been scored only against its teacher", text)
    if quality == "rough":
        return Verdict("caution", "Ship only for rough translations" + (f", and {misses}" if missed else ""), text)
    if weak_sets := weak_test_sets(evidence):
        text += f" It is weak on {evidence.names.of(weak_sets[0].dataset)}."
        return Verdict("caution", "Ship only for text like the first test set", text)
    if missed:
        return Verdict("caution", f"Ship only without the shortlist, as Firefox runs it: {misses}", text)
    return Verdict("good", "Ready to ship, once a speaker has read some of its translations", text)
