"""Repair a dataset's rows and drop those that break a rule, on all of a job's cores."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from bergamill.config.settings import CleanSettings
from bergamill.data.identification import check_languages
from bergamill.data.repairs import repair_pair, repair_text
from bergamill.data.rules import Rules
from bergamill.text.parallel import ordered_map
from bergamill.text.sampling import reservoir
from bergamill.text.streams import Row, batched, read_rows, write_rows
from bergamill.text.tally import KEPT, write_tally

log = logging.getLogger(__name__)
_CHUNK_ROWS = 2000


def clean_chunk(rows: list[Row], rules: Rules) -> tuple[list[Row], Counter[str]]:
    kept: list[Row] = []
    tally: Counter[str] = Counter()
    for row in rows:
        repaired = repair_pair(*row) if len(row) == 2 else (repair_text(row[0]),)
        verdict = rules.broken_by(repaired) or KEPT
        tally[verdict] += 1
        if verdict == KEPT:
            kept.append(repaired)
    return kept, tally


def clean(rows: Iterable[Row], settings: CleanSettings, tally: Counter[str], workers: int = 1) -> Iterator[Row]:
    work = partial(clean_chunk, rules=Rules(settings.languages, settings.cleaning))
    for kept, counts in ordered_map(work, batched(rows, _CHUNK_ROWS), workers):
        tally += counts
        yield from kept
    _judge_dataset(settings, tally)


def _judge_dataset(settings: CleanSettings, tally: Counter[str]) -> None:
    if tally[KEPT] < tally.total() / 2:
        rule, count = max(((rule, count) for rule, count in tally.items() if rule != KEPT), key=lambda item: item[1])
        log.warning(
            "%s: cleaning kept only %d of %d lines; the rule %r dropped %d.",
            settings.key, tally[KEPT], tally.total(), rule, count,
        )  # fmt: skip


def run(*, settings: CleanSettings, text: Path, cleaned: Path, stats: Path, threads: int = 1) -> None:
    if "language" not in settings.cleaning.skip:
        check_languages(reservoir(islice(read_rows(text), 100_000), 500, 0), settings.languages, settings.key)
    tally: Counter[str] = Counter()
    write_rows(cleaned, clean(read_rows(text), settings, tally, threads))
    write_tally(stats, tally)
