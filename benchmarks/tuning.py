"""What a fine-tuned t5-small gives a student of a small corpus: python -m benchmarks.tuning"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import yaml

from benchmarks.common import chosen_parts, pairs, show
from benchmarks.runs import run_minutes, show_scores
from bergamill import paths
from bergamill.config.presets import Tree
from bergamill.text.atomic import read_json
from bergamill.text.streams import write_rows

_PAIRS = 3000
_MULTI30K = "multi30k/task1/raw/"
_T5 = {"url": "google-t5/t5-small", "type": "huggingface", "prefix": "translate English to German: "}
# Each run, with its teacher's mode.
_RUNS = {"given": "use", "tuned": "init", "none": None}


def _write_data(folder: Path) -> Tree:
    """Write a few of Multi30k's pairs, and the English of the rest as mono text."""
    train = pairs(_MULTI30K + "train.{}.gz")
    texts: dict[str, list[Any]] = {
        "train": train[:_PAIRS],
        "mono-src": [row[:1] for row in train[_PAIRS:]],
        "devtest": pairs(_MULTI30K + "val.{}.gz"),
        "test": pairs(_MULTI30K + "test_2016_flickr.{}.gz"),
    }
    names = {role: f"{role}.{'txt' if role == 'mono-src' else 'tsv'}" for role in texts}
    for role, rows in texts.items():
        write_rows(folder / names[role], rows)
    return {role: [f"file_{name}"] for role, name in names.items()}


def measure(name: str, budget: str, folder: Path) -> None:
    config: Tree = {
        "experiment": {"name": name, "src": "en", "trg": "de", "time-budget": budget},
        "datasets": _write_data(folder),
    }
    if mode := _RUNS[name]:
        config["continuation"] = {"models": {"teacher": _T5 | {"mode": mode}}}
    (folder / f"{name}.yml").write_text(yaml.safe_dump(config))
    minutes = run_minutes(folder / f"{name}.yml")

    run_folder = folder / "results/en-de" / name
    show(f"t5-small: {name}", f"{minutes:.1f} minutes")
    for model in ("teacher-1", "student"):
        if (record := run_folder / paths.training_record(model)).exists():
            show(f"  {model}", f"{read_json(record)['updates']:,} updates")
    show_scores(run_folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-budget", default="20m")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the runs in this folder")
    options = chosen_parts(parser, list(_RUNS))
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.parts:
            measure(name, options.time_budget, folder)


if __name__ == "__main__":
    main()
