"""Cut a corpus into consecutive shards, each of which is one job's work."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from bergamill.text.streams import count_lines, read_rows, write_rows


def shard_sizes(lines: int, shards: int) -> list[int]:
    return [lines // shards + (index < lines % shards) for index in range(shards)]


def split(*, corpora: list[Path], shards: list[Path]) -> None:
    rows = read_rows(*corpora)
    for shard, size in zip(shards, shard_sizes(count_lines(*corpora), len(shards)), strict=True):
        write_rows(shard, islice(rows, size))


def check_line_for_line(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    for given, made in zip(inputs, outputs, strict=True):
        if (expected := count_lines(given)) != (found := count_lines(made)):
            raise ValueError(f"{made} has {found} lines, but was made from the {expected} of {given}.")
