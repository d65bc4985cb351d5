"""Clean with OpusCleaner, a filter at a time, which shows what each one drops."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bergamill.config.settings import CleanSettings
from bergamill.errors import UserError
from bergamill.text.atomic import write_json
from bergamill.text.compression import open_bytes
from bergamill.text.streams import count_lines, one_line, read_rows, write_rows
from bergamill.text.tally import KEPT, Tally
from bergamill.toolchain.environments import OPUSCLEANER


def run_filters(filters: list[Any], languages: tuple[str, ...], given: Path, made: Path, threads: int) -> None:
    pipeline = made.with_suffix(".filters.json")
    write_json(pipeline, {"version": 1, "files": [], "filters": filters})
    command: list[str | Path] = [
        OPUSCLEANER.program("opuscleaner-clean"),
        "--parallel",
        str(threads),
        "--batch-size",
        "50000",
    ]
    command += ["--input", "-", pipeline, *languages]
    with given.open("rb") as source, made.open("wb") as result:
        status = subprocess.run(command, stdin=source, stdout=result, env=os.environ | {"PYTHONUTF8": "1"}).returncode
    if status:
        raise UserError(
            f"OpusCleaner failed in {', '.join(each['filter'] for each in filters)}; the log has its words. Check the"
            " filter's name and parameters. Some filters need packages that OpusCleaner does not install:"
            f" {OPUSCLEANER.folder / 'bin/python'} is its Python."
        )


def _count_dropped(name: str, given: Path, made: Path, tally: Tally) -> None:
    """Samples are found by walking both files in step, which holds for as long as the filter changed no line."""
    dropped, survivors = count_lines(given) - count_lines(made), read_rows(made)
    survivor, missing = next(survivors, None), []
    for row in read_rows(given) if dropped > 0 else ():
        if row == survivor:
            survivor = next(survivors, None)
        elif missing.append(row) or len(missing) == min(5, dropped):  # type: ignore[func-returns-value]
            break
    tally.count_all(name, missing)
    tally.counts[name] += dropped - len(missing)


def clean(settings: CleanSettings, text: Path, cleaned: Path, tally: Tally, threads: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        given, made = Path(scratch) / "given.tsv", Path(scratch) / "made.tsv"
        with open_bytes(text) as stream, given.open("wb") as file:
            shutil.copyfileobj(stream, file)
        for each in json.loads(settings.opuscleaner_filters or "[]"):
            run_filters([each], settings.languages, given, made, threads)
            _count_dropped(each["filter"], given, made, tally)
            made.replace(given)
        rows = ([one_line(field) for field in row] for row in read_rows(given))
        write_rows(cleaned, (row for row in rows if tally.count(KEPT if len(row) == 2 and all(row) else "empty", row)))
