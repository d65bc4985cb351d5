"""Read and write the pipeline's own text files: UTF-8, a record a line, fields split by tabs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeVar

import zstandard

from bergamill.text.atomic import atomic_path
from bergamill.text.compression import open_bytes

T = TypeVar("T")
Row = Sequence[str]


def one_line(text: str) -> str:
    """Collapse all white space, so that text can be one field of one line."""
    return " ".join(text.split())


def read_lines(path: Path) -> Iterator[str]:
    """Only LF ends a line."""
    with open_bytes(path) as stream:
        for line in stream:
            yield line.removesuffix(b"\n").decode()


def read_rows(*paths: Path) -> Iterator[list[str]]:
    for path in paths:
        for line in read_lines(path):
            yield line.split("\t")


def count_lines(*paths: Path) -> int:
    count = 0
    for path in paths:
        with open_bytes(path) as stream:
            while block := stream.read(1 << 20):
                count += block.count(b"\n")
    return count


@contextmanager
def row_writer(path: Path) -> Iterator[Callable[[Row], None]]:
    """Write atomically, compressed if the name ends in .zst."""
    with atomic_path(path) as partial, partial.open("wb") as file:
        compressor = zstandard.ZstdCompressor(write_checksum=True)
        stream = compressor.stream_writer(file) if path.suffix == ".zst" else file

        def write(row: Row) -> None:
            line = "\t".join(row)
            if "\n" in line or line.count("\t") != len(row) - 1:
                raise ValueError(f"A field for {path} holds a tab or a line break: {row!r}")
            stream.write(f"{line}\n".encode())

        with stream:
            yield write


def write_rows(path: Path, rows: Iterable[Row]) -> int:
    """Return the number of rows written."""
    count = 0
    with row_writer(path) as write:
        for row in rows:
            write(row)
            count += 1
    return count


def write_lines(path: Path, lines: Iterable[str]) -> int:
    return write_rows(path, ((line,) for line in lines))


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
