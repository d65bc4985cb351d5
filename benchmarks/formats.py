"""Import of each file format, in CPU time, beside another version of Bergamill: python -m benchmarks.formats"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import ROOT, pairs, show

_ROUNDS = 3
_TIMED_IMPORT = """
import sys, time
from pathlib import Path
import bergamill.data.sources.plain
from bergamill.config.datasets import Places
from bergamill.config.settings import ImportSettings, Languages
from bergamill.data.importing import run

for name in sys.argv[1:]:
    settings = ImportSettings(key=f"file_{name}", pair=Languages(src="en", trg="de"), languages=("en", "de"))
    start = time.process_time()
    run(settings=settings, places=Places(Path.cwd(), {}), text=Path("text.tsv.zst"), stats=Path("stats.json"))
    print(time.process_time() - start)
"""
_WORKBOOK = "pairs.xlsx"


def _write_files(folder: Path, text: list[tuple[str, str]]) -> list[str]:
    """Write the pairs in each format, with the writers of the tests, and return the names of the datasets."""
    sys.path.append(str(ROOT / "tests"))
    writers = importlib.import_module("writers")
    files = {
        "pairs.tsv": writers.tsv(text),
        "pairs.csv": writers.table([("en", "de"), *text]),
        "pairs.jsonl": writers.jsonl(text),
        "pairs.tmx": writers.tmx(text),
        "pairs.xlf": writers.xliff_1(text),
        "pairs.po": str(writers.catalogue(text)),
    }
    for name, content in (files | writers.moses(text)).items():
        (folder / name).write_text(content, encoding="utf-8")
    workbook = importlib.import_module("office_files").by_xlsxwriter({"Pairs": text})
    (folder / _WORKBOOK).write_bytes(workbook)
    return ["books.[LANG]", *files, _WORKBOOK]


def _import_seconds(package_folder: Path, folder: Path, names: list[str]) -> dict[str, float]:
    environment = os.environ | {"PYTHONPATH": str(package_folder.absolute())}
    command = [sys.executable, "-c", _TIMED_IMPORT, *names]
    output = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    return dict(zip(names, map(float, output.split()), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="a checkout of another version")
    options = parser.parse_args()
    text = pairs("multi30k/task1/raw/train.{}.gz")
    ours = []
    theirs = []
    with tempfile.TemporaryDirectory() as scratch:
        names = _write_files(Path(scratch), text)
        # The versions take turns, so that a busy machine slows them alike.
        for _ in range(_ROUNDS):
            ours.append(_import_seconds(ROOT / "pipeline", Path(scratch), names))
            if options.against:
                shared_names = [name for name in names if name != _WORKBOOK]
                theirs.append(_import_seconds(options.against / "pipeline", Path(scratch), shared_names))
    for name in names:
        rates = [
            f"{len(text) / min(seconds[name] for seconds in rounds):,.0f}"
            for rounds in (ours, theirs)
            if rounds and name in rounds[0]
        ]
        show(f"{name}, pairs a CPU second", " against ".join(rates))


if __name__ == "__main__":
    main()
