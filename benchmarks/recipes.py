"""Where a teacher begins to win: whole runs of one budget on a part of Multi30k. python -m benchmarks.recipes"""

import argparse
import tempfile
from pathlib import Path

import yaml

from benchmarks.common import chosen_parts, pairs, show
from benchmarks.runs import run_minutes, show_scores
from bergamill import paths
from bergamill.config.presets import Tree
from bergamill.text.atomic import read_json
from bergamill.text.streams import write_rows

_MULTI30K = "multi30k/task1/raw/"
# Each recipe's `distil`, and the mono text that it gets.
_RECIPES = {
    "alone": (False, ()),
    "teacher": (True, ()),
    "mono-trg": (False, ("mono-trg",)),
    "mono": (True, ("mono-src", "mono-trg")),
}


def _write_data(folder: Path, count: int, mono_roles: tuple[str, ...]) -> Tree:
    """Write the first pairs. Half of the others give their source as mono text, and half their target."""
    train = pairs(_MULTI30K + "train.{}.gz")
    mono = {"mono-src": [row[:1] for row in train[count::2]], "mono-trg": [row[1:] for row in train[count + 1 :: 2]]}
    dev = pairs(_MULTI30K + "val.{}.gz")
    # A recipe is chosen by these scores, so they are not those of the test set that is published.
    texts = {"train": train[:count], "devtest": dev[:500], "test": dev[500:]}
    names = {role: f"{role}.tsv" for role in texts} | {role: f"{role}.txt" for role in mono_roles}
    for role, name in names.items():
        write_rows(folder / name, (texts | mono)[role])
    return {role: [f"file_{name}"] for role, name in names.items()}


def measure(recipe: str, count: int, budget: str, folder: Path) -> None:
    distil, mono_roles = _RECIPES[recipe]
    experiment: Tree = {"name": "run", "src": "en", "trg": "de", "time-budget": budget}
    experiment |= {"distil": distil, "backtranslate": "mono-trg" in mono_roles}
    config = {"experiment": experiment, "datasets": _write_data(folder, count, mono_roles)}
    (folder / "config.yml").write_text(yaml.safe_dump(config))
    minutes = run_minutes(folder / "config.yml", cores=1)

    run_folder = folder / "results/en-de/run"
    updates = read_json(run_folder / paths.training_record("student"))["updates"]
    show(f"{count:,} pairs, {recipe}", f"{minutes:.1f} minutes; {updates:,} updates of the student")
    show_scores(run_folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=3000)
    parser.add_argument("--time-budget", default="9m", help="on one core")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the runs in this folder")
    options = chosen_parts(parser, list(_RECIPES))
    with tempfile.TemporaryDirectory() as scratch:
        for recipe in options.parts:
            folder = (options.keep or Path(scratch)).absolute() / f"{recipe}-{options.pairs}"
            folder.mkdir(parents=True)
            measure(recipe, options.pairs, options.time_budget, folder)


if __name__ == "__main__":
    main()
