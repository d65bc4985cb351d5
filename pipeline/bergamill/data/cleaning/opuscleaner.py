"""Clean with OpusCleaner, a filter at a time, which shows what each one drops."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bergamill.config.settings import CleanSettings
from bergamill.errors import UserError
from bergamill.text.atomic import write_json
from bergamill.text.compression import open_bytes
from bergamill.text.spelling import tidy
from bergamill.text.streams import Row, count_lines, read_rows, write_rows
from bergamill.text.tally import KEPT, Tally
from bergamill.toolchain.environments import OPUSCLEANER


def run_filters(filters: list[Any], languages: tuple[str, ...], before: Path, after: Path, threads: int) -> None:
    """Run OpusCleaner's filters on the uncompressed TSV file `before`, and write what is left to `after`."""
    pipeline = after.with_suffix(".filters.json")
    write_json(pipeline, {"version": 1, "files": [], "filters": filters})
    command: list[str | Path] = [OPUSCLEANER.program("opuscleaner-clean")]
    command += ["--parallel", str(threads), "--batch-size", "50000"]
    command += ["--input", "-", pipeline, *languages]
    with before.open("rb") as source, after.open("wb") as result:
        status = subprocess.run(command, stdin=source, stdout=result, env=os.environ | {"PYTHONUTF8": "1"}).returncode
    if status:
        names = ", ".join(step["filter"] for step in filters)
        raise UserError(
            f"OpusCleaner failed in {names}; the log has its output. Check the"
            " filter's name and parameters. Some filters need packages that OpusCleaner does not install:"
            f" {OPUSCLEANER.folder / 'bin/python'} is its Python."
        )


def _first_dropped(before: Path, after: Path, count: int) -> list[Row]:
    """Return the first rows that `after` lacks. This holds for as long as the filter changed no line."""
    dropped: list[Row] = []
    survivors = read_rows(after)
    next_survivor = next(survivors, None)
    for row in read_rows(before):
        if len(dropped) >= count:
            break
        if row == next_survivor:
            next_survivor = next(survivors, None)
        else:
            dropped.append(row)
    return dropped


def _count_dropped(name: str, before: Path, after: Path, tally: Tally) -> None:
    dropped = count_lines(before) - count_lines(after)
    samples = _first_dropped(before, after, min(5, dropped))
    tally.count_all(name, samples)
    tally.counts[name] += dropped - len(samples)


def _complete_pairs(path: Path, tally: Tally) -> Iterator[Row]:
    for row in read_rows(path):
        fields = list(map(tidy, row))
        is_complete = len(fields) == 2 and all(fields)
        if tally.count(KEPT if is_complete else "empty", fields):
            yield fields


def clean(settings: CleanSettings, text: Path, cleaned: Path, tally: Tally, threads: int) -> None:
    """Apply the dataset's filters to `text`, and count in `tally` what each one drops."""
    with tempfile.TemporaryDirectory() as scratch:
        before = Path(scratch) / "before.tsv"
        after = Path(scratch) / "after.tsv"
        with open_bytes(text) as stream, before.open("wb") as file:
            shutil.copyfileobj(stream, file)
        for step in json.loads(settings.opuscleaner_filters or "[]"):
            run_filters([step], settings.languages, before, after, threads)
            _count_dropped(step["filter"], before, after, tally)
            after.replace(before)
        write_rows(cleaned, _complete_pairs(before, tally))
