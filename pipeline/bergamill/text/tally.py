"""Count what a step has done, what it keeps, and why it drops the rest."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from bergamill.text.atomic import write_json

log = logging.getLogger(__name__)
T = TypeVar("T")
KEPT = "kept"
# What is logged here is shown in the terminal too.
progress = logging.getLogger("progress")


def write_tally(path: Path, tally: Counter[str]) -> None:
    dropped = {reason: count for reason, count in tally.most_common() if reason != KEPT and count}
    log.info("Kept %d of %d; dropped: %s", tally[KEPT], tally.total(), dropped or "none")
    write_json(path, {"input": tally.total(), KEPT: tally[KEPT], "dropped": dropped})


def with_progress(items: Iterable[T], total: int, every_seconds: float = 60) -> Iterator[T]:
    start = last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if done % 10_000 == 0 and (now := time.monotonic()) - last > every_seconds:
            left = timedelta(seconds=round((now - start) * (total - done) / done))
            progress.info("%d of %d lines, %s left", done, total, left)
            last = now
