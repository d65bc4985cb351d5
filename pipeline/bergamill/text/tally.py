"""Count what a step has done, what it keeps, and why it drops the rest."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from bergamill.text.atomic import write_json

log = logging.getLogger(__name__)
T = TypeVar("T")
KEPT = "kept"
_SAMPLES = 5
_SAMPLE_CHARACTERS = 300
# What is logged here is shown in the terminal too.
progress = logging.getLogger("progress")


class Tally:
    """How many rows got each verdict, and the first few of them."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.samples: dict[str, list[list[str]]] = {}

    def __getitem__(self, verdict: str) -> int:
        return self.counts[verdict]

    def total(self) -> int:
        return self.counts.total()

    def count(self, verdict: str, row: Sequence[str]) -> bool:
        """Return whether the row is kept."""
        self.counts[verdict] = seen = self.counts[verdict] + 1
        if seen <= _SAMPLES:
            texts = [text[:_SAMPLE_CHARACTERS].encode(errors="replace").decode() for text in row[:4]]
            self.samples.setdefault(verdict, []).append(texts)
        return verdict == KEPT

    def count_all(self, verdict: str, rows: Sequence[Sequence[str]]) -> None:
        for row in rows[:_SAMPLES]:
            self.count(verdict, row)
        self.counts[verdict] += max(0, len(rows) - _SAMPLES)

    def add(self, later: "Tally") -> None:
        self.counts += later.counts
        for verdict, rows in later.samples.items():
            self.samples[verdict] = [*self.samples.get(verdict, []), *rows][:_SAMPLES]

    def keep_only(self, written: int) -> None:
        """After the kept rows have been sampled."""
        self.counts["not-sampled"], self.counts[KEPT] = self[KEPT] - written, written

    def write(self, path: Path, **more: Any) -> None:
        dropped = {reason: count for reason, count in self.counts.most_common() if reason != KEPT and count}
        log.info("Kept %d of %d; dropped: %s", self[KEPT], self.total(), dropped or "none")
        write_json(path, {"input": self.total(), KEPT: self[KEPT], "dropped": dropped, **more, "samples": self.samples})


def with_progress(items: Iterable[T], total: int, every_seconds: float = 60) -> Iterator[T]:
    start = last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if done % 10_000 == 0 and (now := time.monotonic()) - last > every_seconds:
            left = timedelta(seconds=round((now - start) * (total - done) / done))
            progress.info("%d of %d lines, %s left", done, total, left)
            last = now
