"""The release checks: what each one measures, and how it is judged. They need only a function that translates."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from bergamill.config.languages import language
from bergamill.config.schema import ReleaseChecks
from bergamill.data.copying.faults import loops
from bergamill.evaluation.probes import Kind, Probe, make_probes
from bergamill.text import casing
from bergamill.text.atomic import read_json, write_json
from bergamill.text.metrics import corpus_scores
from bergamill.text.numbers import find_numbers, missing_numbers
from bergamill.text.placeholders import find_verbatim
from bergamill.text.streams import Row

Translate = Callable[[Sequence[str]], Sequence[str]]
PROBES = 300
# With fewer tokens of a kind than this in the sentences, one slip would decide a check.
_FEWEST_OWN_TOKENS = 20
# Unrelated text of the right language gets about this much, so a share of less says nothing.
_CHANCE_CHRF = 15
_TOKEN_CHECKS: dict[Kind, tuple[str, str]] = {
    "number": ("min-numbers-kept", "numbers"),
    "placeholder": ("min-placeholders-kept", "placeholders"),
    "url": ("min-urls-kept", "URLs"),
    "name": ("min-names-kept", "unseen names"),
}


class Measurement(NamedTuple):
    """A figure under the config key of its limit, and a sentence that states it, or says why there is none."""

    key: str
    value: float | None
    text: str


@dataclass(frozen=True)
class Check:
    """One record of release-checks.json. `value` and `passed` are None if the check could not be measured."""

    key: str
    value: float | None
    limit: float
    passed: bool | None
    text: str

    @property
    def status(self) -> Literal["passed", "missed", "not measured"]:
        if self.value is None:
            return "not measured"
        return "passed" if self.passed else "missed"


def read_checks(path: Path) -> list[Check]:
    return [Check(**record) for record in read_json(path)]


def write_checks(path: Path, checks: Sequence[Check]) -> None:
    write_json(path, [asdict(check) for check in checks])


def is_kept(kind: Kind, token: str, translation: str, src: str, trg: str) -> bool:
    """Say whether a translation has the whole token and nothing stuck to it. A number counts by its value."""
    if kind == "number":
        return not missing_numbers(find_numbers(token, src), find_numbers(translation, trg))
    if kind == "name":
        return re.search(rf"\b{re.escape(token)}\b", translation) is not None
    return any(found.text == token for found in find_verbatim(translation, src, trg))


def _own_tokens(kind: Kind, source: str, src: str, trg: str) -> list[str]:
    if kind == "number":
        return [number.text for number in find_numbers(source, src)]
    return [found.text for found in find_verbatim(source, src, trg) if found.kind == kind]


def _share(flags: Sequence[bool]) -> float:
    return sum(flags) / len(flags)


def probes_kept(kind: Kind, probes: Sequence[Probe], translate: Translate, src: str, trg: str) -> list[bool]:
    """Translate probes, and say of each whether its token was kept."""
    translations = translate([probe.source for probe in probes])
    return [is_kept(kind, probe.token, text, src, trg) for probe, text in zip(probes, translations, strict=True)]


def _measure_tokens(
    kind: Kind, translate: Translate, pairs: Sequence[Row], translations: Sequence[str], src: str, trg: str
) -> Measurement:
    """Measure on made-up tokens, and on the sentences' own if there are enough. The lower share counts."""
    key, plural = _TOKEN_CHECKS[kind]
    probes = make_probes(kind, [source for source, _ in pairs], src, trg, PROBES)
    if not probes:
        return Measurement(key, None, "Names are not checked, since these languages do not spell them alike")
    share = _share(probes_kept(kind, probes, translate, src, trg))
    text = f"{share:.1%} of {len(probes)} {plural} put into sentences are kept"
    # Only tokens that the human translator kept too.
    own = [
        is_kept(kind, token, translation, src, trg)
        for (source, reference), translation in zip(pairs, translations, strict=True)
        for token in _own_tokens(kind, source, src, trg)
        if is_kept(kind, token, reference, src, trg)
    ]
    if len(own) >= _FEWEST_OWN_TOKENS:
        share = min(share, _share(own))
        text += f", and {_share(own):.1%} of the sentences' own {len(own)}"
    return Measurement(key, share, text)


def _measure_capitals(
    translate: Translate, pairs: Sequence[Row], translations: Sequence[str], src: str, trg: str
) -> Measurement:
    key = "min-capitals-chrf"
    if not language(src).has_case:
        return Measurement(key, None, "Capitals are not checked, since the source language has none")
    sample = pairs[:PROBES]
    references = [casing.caseless(reference, trg) for _, reference in sample]

    def caseless_chrf(texts: Sequence[str]) -> float:
        return corpus_scores([casing.caseless(text, trg) for text in texts], references, names=["chrf"])["chrf"].value

    as_written = caseless_chrf(translations[:PROBES])
    if as_written < _CHANCE_CHRF:
        return Measurement(key, None, f"Capitals are not checked, since the text as written gets chrF {as_written:.1f}")
    share = caseless_chrf(translate([casing.upper(source, src) for source, _ in sample])) / as_written
    return Measurement(key, share, f"Text in capitals gets {share:.1%} of the chrF that it gets as written")


def measure(translate: Translate, pairs: Sequence[Row], src: str, trg: str) -> list[Measurement]:
    """Translate the pairs' sources, and probes that are made from them. Return a figure for each check."""
    translations = translate([source for source, _ in pairs])
    empty = _share([not translation.strip() for translation in translations])
    looping = _share(
        [
            loops(translation, source, reference)
            for (source, reference), translation in zip(pairs, translations, strict=True)
        ]
    )
    bleu = corpus_scores(translations, [reference for _, reference in pairs], trg, ["bleu"])["bleu"].value
    return [
        Measurement("min-bleu", bleu, f"BLEU is {bleu:.2f}"),
        Measurement("max-empty", empty, f"{empty:.1%} of translations are empty"),
        Measurement("max-looping", looping, f"{looping:.1%} of translations loop"),
        *(_measure_tokens(kind, translate, pairs, translations, src, trg) for kind in _TOKEN_CHECKS),
        _measure_capitals(translate, pairs, translations, src, trg),
    ]


def judge(measurements: Sequence[Measurement], limits: ReleaseChecks) -> list[Check]:
    """Set each figure against its limit. A figure whose limit is not set is left out."""
    limit_of = limits.model_dump()
    checks = []
    for key, value, text in measurements:
        limit = limit_of[key]
        if limit is None:
            continue
        if value is None:
            passed = None
        elif key.startswith("max"):
            passed = value <= limit
        else:
            passed = value >= limit
        checks.append(Check(key, value, limit, passed, text))
    return checks


def run_checks(
    translate: Translate, pairs: Sequence[Row], src: str, trg: str, limits: ReleaseChecks | None = None
) -> list[Check]:
    """Run every check that needs no float model, on one or more pairs of the languages `src` and `trg`."""
    return judge(measure(translate, pairs, src, trg), limits or ReleaseChecks())
