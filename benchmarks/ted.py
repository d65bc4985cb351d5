"""The headline: a whole run on TED talks, scored in the WebAssembly engine: python -m benchmarks.ted"""

import argparse
import tempfile
from pathlib import Path

import yaml

from benchmarks.common import ROOT, pairs, show
from benchmarks.copying import measure_export
from benchmarks.runs import run_minutes
from bergamill import paths


def _measure(budget: str, folder: Path) -> None:
    config = {"extends": str(ROOT / "configs/ted.en-vi.yml"), "experiment": {"name": "run", "time-budget": budget}}
    (folder / "config.yml").write_text(yaml.safe_dump(config))
    minutes = run_minutes(folder / "config.yml")
    show(f"TED talks, English to Vietnamese, with {budget} ", f"{minutes:.1f} minutes")
    measure_export(folder / "results/en-vi/run" / paths.EXPORT, pairs("iwslt15/tst2013.{}.gz", ("en", "vi")))


def ted(budget: str = "30m") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _measure(budget, Path(scratch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-budget", default="30m")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the run in this new folder")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True)
        _measure(options.time_budget, options.keep.absolute())
    else:
        ted(options.time_budget)


if __name__ == "__main__":
    main()
