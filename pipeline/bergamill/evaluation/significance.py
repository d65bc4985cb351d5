"""Tell a difference from noise, with sacreBLEU's paired bootstrap."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from sacrebleu.significance import PairedTest

from bergamill.config.settings import PairSettings
from bergamill.text.atomic import write_json
from bergamill.text.metrics import metrics_for
from bergamill.text.streams import read_rows

LEVEL = 0.05
Scores = dict[str, dict[str, Any]]


def paired(
    first: Sequence[str], second: Sequence[str], references: Sequence[str], language: str
) -> tuple[Scores, Scores]:
    """Each system's metrics: the score, half the width of its 95% interval, and for the second, p against the first."""
    metrics = {name: metric for name, metric in metrics_for(language).items() if name != "chrf++"}
    _, results = PairedTest([("first", first), ("second", second)], metrics, [references], "bs")()
    columns: list[Any] = [column for name, column in results.items() if name != "System"]
    before, after = (
        {
            name: {"score": float(column[system].score), "interval": float(column[system].ci)}
            for name, column in zip(metrics, columns, strict=True)
        }
        for system in (0, 1)
    )
    for name, column in zip(metrics, columns, strict=True):
        # sacreBLEU's test finds two equal scores as different as can be.
        after[name]["p"] = float(column[1].p_value) if after[name]["score"] != before[name]["score"] else 1.0
    return before, after


def read_translations(path: Path) -> tuple[Sequence[str], Sequence[str], Sequence[str]]:
    sources, references, translations = zip(*read_rows(path), strict=True)
    return sources, references, translations


def run(*, settings: PairSettings, translations: list[Path], significance: Path) -> None:
    """Each model is set against the one that it was made from, which comes before it."""
    found: dict[str, Any] = {}
    for first, second in pairwise(translations):
        (_, references, older), (_, _, newer) = read_translations(first), read_translations(second)
        before, after = paired(older, newer, references, settings.pair.trg)
        found.setdefault(first.parent.name, {"metrics": before})
        found[second.parent.name] = {"metrics": after, "against": first.parent.name}
    write_json(significance, found)
