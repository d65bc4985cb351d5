"""Gather translated shards into a corpus, and cut the pairs that the backward model finds least likely."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path

from bergamill.config.settings import CutSettings
from bergamill.text.hashing import hash64
from bergamill.text.selection import above_worst, best_of_each_key
from bergamill.text.shards import check_line_for_line
from bergamill.text.streams import Row, count_lines, read_rows, write_rows
from bergamill.text.tally import KEPT, Tally


def _kept(rows: Iterable[Row], keeps: Iterable[bool], reason: str, tally: Tally) -> Iterator[Row]:
    for row, keep in zip(rows, keeps, strict=True):
        verdict = "untranslated" if not all(row) else KEPT if keep else reason
        if tally.count(verdict, row):
            yield row


def join(*, shards: list[Path], translated: list[Path], corpus: Path, stats: Path) -> None:
    check_line_for_line(shards, translated)
    tally = Tally()
    firsts = best_of_each_key((hash64("\t".join(pair)), 0) for pair in read_rows(*translated))
    write_rows(corpus, _kept(read_rows(*translated), firsts, "duplicate", tally))
    tally.write(stats)


def cut(*, settings: CutSettings, shards: list[Path], scores: list[Path], corpus: Path, stats: Path) -> None:
    tally, lines = Tally(), count_lines(*shards)
    keeps: Iterable[bool] = repeat(True, lines)
    if settings.cefilter_drop:
        check_line_for_line(shards, scores)
        keeps = above_worst((float(score) for (score,) in read_rows(*scores)), round(settings.cefilter_drop * lines))
    write_rows(corpus, _kept(read_rows(*shards), keeps, "low-score", tally))
    tally.write(stats)
