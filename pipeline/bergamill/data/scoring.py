"""The bicleaner step: learn the scorer, score each dataset, and keep what is above its threshold."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path

from bergamill.config.settings import SampleSettings, ThresholdSettings
from bergamill.data.scorer import Scorer
from bergamill.errors import UserError
from bergamill.text.parallel import ordered_map
from bergamill.text.sampling import reservoir
from bergamill.text.streams import Row, batched, count_lines, read_lines, read_rows, write_lines, write_rows
from bergamill.text.tally import KEPT, write_tally

log = logging.getLogger(__name__)
_FEWEST_PAIRS = 100
_SAMPLE_PAIRS = 300_000


def learn(*, settings: SampleSettings, corpora: list[Path], scorer: Path) -> None:
    sample = reservoir(read_rows(*corpora), _SAMPLE_PAIRS, settings.seed)
    if len(sample) < _FEWEST_PAIRS:
        raise UserError(
            f"Only {len(sample)} pairs of datasets.train are left after cleaning, and the scorer needs"
            f" {_FEWEST_PAIRS}. The counts in stats/clean/ show what was dropped. Add data; a usable model takes"
            " tens of thousands of pairs."
        )
    Scorer.learn(sample, settings.seed).save(scorer)


def score(*, pairs: Path, scorer: Path, scores: Path, threads: int = 1) -> None:
    chunks = ordered_map(Scorer.load(scorer).score, batched(read_rows(pairs), 1000), threads)
    write_lines(scores, (f"{value:.4f}" for value in chain.from_iterable(chunks)))


def above(pairs: Iterable[Row], scores: Iterable[str], threshold: float, tally: Counter[str]) -> Iterator[Row]:
    """The pairs that pass, each with its score as a third field."""
    for pair, value in zip(pairs, scores, strict=True):
        keep = float(value) > threshold
        tally[KEPT if keep else "low-score"] += 1
        if keep:
            yield *pair, value


def apply_threshold(
    *, settings: ThresholdSettings, pairs: Path, kept: Path, stats: Path, scores: Path | None = None
) -> None:
    """A dataset whose threshold is 0 is not scored, and all its pairs count as perfect."""
    tally: Counter[str] = Counter()
    values = read_lines(scores) if scores else repeat("1", count_lines(pairs))
    write_rows(kept, above(read_rows(pairs), values, settings.threshold, tally))
    write_tally(stats, tally)
    if tally[KEPT] < tally.total() / 2:
        log.warning("%s: only %d of %d pairs look like translations.", pairs, tally[KEPT], tally.total())
