"""Write a file in parts, so that a job that is killed goes on after the last whole part."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from bergamill import paths
from bergamill.text.streams import Row, count_lines, read_rows, write_rows


class ResumableOutput:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._folder = Path(paths.partial_output(str(path)))
        self._parts: list[Path] = []
        while self._next_part().exists():
            self._parts.append(self._next_part())
        self.finished_lines = count_lines(*self._parts)

    def _next_part(self) -> Path:
        return self._folder / f"{len(self._parts) + 1}.zst"

    def append(self, rows: Iterable[Row]) -> None:
        part = self._next_part()
        self.finished_lines += write_rows(part, rows)
        self._parts.append(part)

    def finish(self) -> None:
        """Join the parts into the file, and delete them."""
        write_rows(self._path, read_rows(*self._parts))
        shutil.rmtree(self._folder, ignore_errors=True)
