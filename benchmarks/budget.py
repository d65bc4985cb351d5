"""Whole runs under a time budget, from the config that `init` prints: python -m benchmarks.budget"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from benchmarks.common import DATA, chosen_parts, rows, show
from benchmarks.runs import run_minutes
from bergamill import paths
from bergamill.config.loading import load_config
from bergamill.config.presets import Tree, overlay
from bergamill.config.schema import Config
from bergamill.evaluation.checks import read_checks
from bergamill.text.streams import read_rows, write_rows

_AMERICAS = {"bribri": "bzd", "shipibo": "shp", "guarani": "gn"}
# Each direction, with the language that names MAFAND's files.
_MAFAND = {"en-yo": "yo", "yo-en": "yo", "en-sw": "sw"}
_TATOEBA_HELD_OUT = 1000
_CONFIG = "config.yml"
_OTHERS = " and the other languages"
_COMMAND = [sys.executable, "-m", "bergamill"]


def _americas_files(code: str) -> list[str | Path]:
    """Return `init`'s arguments. The task's dev set is the test set, and so the run holds out a dev set of its own."""
    train, test = (
        [DATA / f"americasnlp/{part}.es-{code}.{side}.gz" for side in ("es", code)] for part in ("train", "dev")
    )
    return ["es", code, "--train", *train, "--test", *test]


def _mafand_files(pair: str) -> list[str | Path]:
    sides = pair.split("-")
    arguments: list[str | Path] = [*sides]
    for part in ("train", "dev", "test"):
        arguments += [f"--{part}", *(DATA / f"mafand/{part}.en-{_MAFAND[pair]}.{side}.gz" for side in sides)]
    return arguments


def _tatoeba_files(folder: Path) -> list[str | Path]:
    pairs = [row[:2] for row in rows("tatoeba/en-de.tsv.gz") if len(row) > 1]
    # Merging takes the test set's sentences out of the corpus.
    write_rows(folder / "tatoeba.tsv", pairs)
    write_rows(folder / "tatoeba-test.tsv", pairs[:: len(pairs) // _TATOEBA_HELD_OUT])
    flores = [DATA / f"flores/devtest.{code}.gz" for code in ("en", "de")]
    return ["en", "de", "--train", folder / "tatoeba.tsv", "--test", folder / "tatoeba-test.tsv", *flores]


def _with_other_languages(tree: Tree, code: str) -> Tree:
    """Return the config with the training data of the task's other languages."""
    options = {
        f"file_{DATA}/americasnlp/train.es-{other}.[LANG].gz": {"languages": ["es", other]}
        for other in _AMERICAS.values()
        if other != code
    }
    return overlay(tree, {"datasets": {"train": [*tree["datasets"]["train"], *options]}, "dataset-options": options})


def _write_config(name: str, budget: str, folder: Path, related: bool, changes: Tree) -> Config:
    if name in _AMERICAS:
        files = _americas_files(_AMERICAS[name])
    else:
        files = _mafand_files(name) if name in _MAFAND else _tatoeba_files(folder)
    text = subprocess.check_output([*_COMMAND, "init", *files, "--time-budget", budget], cwd=folder, text=True)
    tree = overlay(yaml.safe_load(text), changes)
    if related:
        tree = _with_other_languages(tree, _AMERICAS[name])
    (folder / _CONFIG).write_text(yaml.safe_dump(tree))
    return load_config([folder / _CONFIG], {"output-dir": str(folder / "results")})


def measure(
    name: str, budget: str, folder: Path, related: bool = False, cores: int | None = None, parent: Path | None = None
) -> None:
    changes = {"continuation": {"models": {"parent": {"url": str(parent.absolute())}}}} if parent else {}
    run_folder = _write_config(name, budget, folder, related, changes).run_folder
    minutes = run_minutes(folder / _CONFIG, cores)

    show(
        f"{name}, with {budget}{_OTHERS if related else ''}{' and a parent' if parent else ''} ",
        f"{minutes:.1f} minutes",
    )
    for model, dataset, metric, score, _ in read_rows(run_folder / paths.SCORES):
        if metric == "chrf" and model in ("teacher-1", "quantized"):
            show(f"  {model}, {Path(dataset).name} ", f"chrF {score}")
    missed = [check.text for check in read_checks(run_folder / paths.RELEASE_CHECKS) if check.status == "missed"]
    show("  release checks missed", "; ".join(missed) or "none")


def _measure_and_discard(name: str, budget: str, related: bool = False) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        measure(name, budget, Path(scratch), related)


def low_resource() -> None:
    for name in _AMERICAS:
        _measure_and_discard(name, "30m")


def related_languages() -> None:
    for name in _AMERICAS:
        _measure_and_discard(name, "30m", related=True)


def more_time() -> None:
    for budget in ("10m", "30m", "90m"):
        _measure_and_discard("tatoeba", budget)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-budget", default="30m")
    parser.add_argument("--related", action="store_true", help="train a parent on the task's other two languages")
    parser.add_argument("--parent", type=Path, metavar="EXPORT", help="start a whole run from this model")
    parser.add_argument("--cores", type=int, help="use only so many")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the runs in this folder")
    options = chosen_parts(parser, [*_AMERICAS, *_MAFAND, "tatoeba"])
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts:
            related = options.related and name in _AMERICAS
            suffix = ("-related" if related else "") + ("-parent" if options.parent else "")
            folder = (options.keep or Path(scratch)).absolute() / f"{name}-{options.time_budget}{suffix}"
            folder.mkdir(parents=True)
            measure(name, options.time_budget, folder, related, options.cores, options.parent)


if __name__ == "__main__":
    main()
