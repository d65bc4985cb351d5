"""Join datasets into one corpus, without duplicates and without dev or test sentences."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from bergamill.config.settings import MergeSettings, SampleSettings
from bergamill.data.held_out import Reserved
from bergamill.errors import UserError
from bergamill.text.hashing import hash64
from bergamill.text.sampling import sample_rows
from bergamill.text.selection import best_of_each_key
from bergamill.text.streams import Row, count_lines, read_rows, write_rows
from bergamill.text.tally import KEPT, Tally

_HELD_OUT = "dev-or-test"


def _key(text: str) -> int:
    return hash64(unicodedata.normalize("NFC", text))


def _distinct(rows: Iterable[Row], firsts: Iterable[bool], reserved: Reserved, tally: Tally) -> Iterator[Row]:
    for row, is_first in zip(rows, firsts, strict=True):
        verdict = _HELD_OUT if reserved.holds_any(row) else KEPT if is_first else "duplicate"
        if tally.count(verdict, row):
            yield row


def _write(
    rows: Iterable[Row], firsts: Iterable[bool], reserved: Reserved, cap: SampleSettings, merged: Path, stats: Path
) -> None:
    tally = Tally()
    written = write_rows(merged, sample_rows(_distinct(rows, firsts, reserved, tally), cap.max_sentences, cap.seed))
    tally.keep_only(written)
    tally.write(stats)
    if not written:
        raise UserError(
            f"Nothing is left for {merged}: of {tally.total()} cleaned lines, {tally[_HELD_OUT]} are dev or test"
            f" sentences and {tally['duplicate']} are in the training data already. Name other datasets for it."
        )


def merge_parallel(*, settings: MergeSettings, parts: list[Path], reserved: Path, merged: Path, stats: Path) -> None:
    """Of the pairs that share a target, the one with the best score stays."""
    firsts = best_of_each_key((_key(trg), float(*score or ["1"])) for _, trg, *score in read_rows(*parts))
    _write((row[:2] for row in read_rows(*parts)), firsts, Reserved.read(reserved), settings, merged, stats)


def merge_mono(
    *, settings: MergeSettings, parts: list[Path], parallel: list[Path], reserved: Path, merged: Path, stats: Path
) -> None:
    """A line that the parallel corpus has on the same side counts as a duplicate."""
    texts = chain((row[settings.column] for row in read_rows(*parallel)), (row[0] for row in read_rows(*parts)))
    firsts = islice(best_of_each_key((_key(text), 0) for text in texts), count_lines(*parallel), None)
    _write((row[:1] for row in read_rows(*parts)), firsts, Reserved.read(reserved), settings, merged, stats)


def merge_given(*, settings: MergeSettings, parts: list[Path], reserved: Path, merged: Path, stats: Path) -> None:
    """Of translated text, only whole pairs that repeat are duplicates."""
    firsts = best_of_each_key((_key("\t".join(pair)), 0) for pair in read_rows(*parts))
    _write(read_rows(*parts), firsts, Reserved.read(reserved), settings, merged, stats)


def merge_dev(*, settings: SampleSettings, parts: list[Path], merged: Path, stats: Path) -> None:
    firsts = best_of_each_key((_key(trg), 0) for _, trg in read_rows(*parts))
    _write(read_rows(*parts), firsts, Reserved(()), settings, merged, stats)
