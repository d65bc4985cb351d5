"""Training longer, and learning corrections, on Multi30k: python -m benchmarks.growing"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from benchmarks.common import DATA, ROOT, chosen_parts, rows, show, timed
from bergamill import paths
from bergamill.config.loading import load_config
from bergamill.config.presets import overlay
from bergamill.text.atomic import read_json
from bergamill.text.durations import parse_duration
from bergamill.text.streams import Row, write_rows

_COMMAND = [sys.executable, "-m", "bergamill"]
_CORRECTIONS = 500
_SCALED_DOWN = {
    "student-model": "small",
    "student-references": 1,
    "alignment-effort": 0.2,
    "bicleaner": {"default-threshold": 0},
    "augmentation": {"copying": 0, "stutter": 0},
}


def _children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _run(config: Path, options: argparse.Namespace, target: str = "all") -> float:
    """Run a config, and return the CPU time that it took."""
    cores = ["--", "--cores", str(options.cores)] if options.cores else []
    with timed(_children_seconds) as took:
        command = [*_COMMAND, "run", str(config), "--until", target, *cores]
        subprocess.run(command, cwd=config.parent, stdout=sys.stderr, check=True)
    return took.seconds


def _run_folder(config: Path) -> Path:
    return load_config([config]).run_folder


def _write_config(folder: Path, name: str, changes: dict[str, Any]) -> Path:
    config = yaml.safe_load((ROOT / "configs/multi30k.en-de.yml").read_text())
    config["mirrors"] = dict.fromkeys(config["mirrors"], str(DATA / "multi30k"))
    config["experiment"]["name"] = name
    # Each run here has a length of its own.
    del config["experiment"]["time-budget"]
    path = folder / f"{name}.yml"
    path.write_text(yaml.safe_dump(overlay(config, changes) | {"output-dir": str(folder / "results")}))
    return path


def _length(options: argparse.Namespace, halves: int) -> dict[str, Any]:
    """Return the keys of a run of one half or of two."""
    schedule = {"lr-decay-share": options.lr_decay_share} if options.lr_decay_share else {}
    if not options.updates:
        budget = f"{round(halves * parse_duration(options.time_budget) / 60)}m"
        arguments = {"training-teacher": schedule, "training-student": schedule}
        return {"experiment": {"time-budget": budget}, "marian-args": arguments}
    student = {"after-batches": halves * options.updates, "valid-freq": options.updates, **schedule}
    return {
        "experiment": _SCALED_DOWN,
        "datasets": {"mono-src": [], "mono-trg": []},
        "marian-args": {"training-student": student, "training-student-finetuned": {"after-batches": 10}},
    }


def _chrf(config: Path, options: argparse.Namespace) -> float:
    """Run a config, and return the 8-bit model's test chrF, or with --updates the student's dev chrF."""
    folder = _run_folder(config)
    if options.updates:
        _run(config, options, "student")
        return max(each["chrf"] for each in read_json(folder / paths.training_record("student"))["validations"])
    _run(config, options)
    (metrics,) = folder.glob(paths.metrics("quantized", "*"))
    return read_json(metrics)["metrics"]["chrf"]["score"]


def measure_longer(folder: Path, options: argparse.Namespace) -> None:
    # A run with a budget makes its own choices for it, and so can share nothing.
    shared = {}
    if options.updates:
        # This base has no student, which a run with the same settings would take instead of training.
        _run(_write_config(folder, "text", _length(options, 1)), options, "align")
        shared = {"extends": "text.yml"}

    def chrf(name: str, halves: int) -> float:
        name += f"-{options.lr_decay_share}" if options.lr_decay_share else ""
        return _chrf(_write_config(folder, name, _length(options, halves) | shared), options)

    half = f"{options.updates} updates" if options.updates else options.time_budget
    show(half, f"chrF {chrf('in-two', 1):.2f}")
    in_two = chrf("in-two", 2)
    show(f"and then {half} more", f"chrF {in_two:.2f}")
    at_once = chrf("at-once", 2)
    show("as much at once", f"chrF {at_once:.2f}, {at_once - in_two:+.2f}; the aim is at most +0.5")


def _other_domain(name: str) -> list[Row]:
    """Return pairs with distinct sources, which stand for corrected sentences."""
    if name == "tatoeba":
        pairs = [row[:2] for row in rows("tatoeba/en-de.tsv.gz") if len(row) > 1]
    else:
        # Those that a person has judged valid.
        pairs = [row[2:4] for row in rows("paracrawl-human/v3.en-de.tsv.gz") if row[7:8] == ["V"]]
    distinct: list[Row] = list({src: (src, trg) for src, trg in pairs}.values())
    return random.Random(0).sample(distinct, _CORRECTIONS)


def measure_update(folder: Path, options: argparse.Namespace) -> None:
    base = options.run
    if not base:
        config = _write_config(folder, "first", _length(options, 2) if options.updates else {})
        show("The first run", f"{_run(config, options):.0f} CPU seconds")
        base = _run_folder(config)
    for domain in options.domains:
        corrections = folder / f"{domain}.tsv"
        write_rows(corrections, [("en", "de"), *_other_domain(domain)])
        config = folder / f"{domain}.yml"
        with config.open("w") as output:
            command = [*_COMMAND, "update", base, "--with", corrections, "--name", f"with-{domain}"]
            subprocess.run(command, stdout=output, check=True)
        show(f"{_CORRECTIONS} corrections from {domain}", f"{_run(config, options):.0f} CPU seconds")
        outcome = read_json(_run_folder(config) / paths.UPDATE_OUTCOME)
        learnt = outcome["learnt"]
        show("  translated as corrected", f"{learnt['exact_before']}, and then {learnt['exact_after']}")
        for test in outcome["test_sets"]:
            show("  chrF on the old test set", f"{test['chrf_before']:.2f}, and then {test['chrf_after']:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-budget", default="30m", help="of each half (30m)")
    parser.add_argument("--updates", type=int, help="of each half, to scale down: a small student, and no teacher")
    parser.add_argument("--lr-decay-share", type=float, help="in the place of the preset's")
    parser.add_argument("--run", type=Path, metavar="FOLDER", help="update this finished run, and train no first one")
    parser.add_argument("--domains", nargs="+", choices=["tatoeba", "paracrawl"], default=["tatoeba", "paracrawl"])
    parser.add_argument("--cores", type=int)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the runs in this folder")
    parts = {"longer": measure_longer, "update": measure_update}
    options = chosen_parts(parser, list(parts))
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts:
            folder = (options.keep or Path(scratch)).absolute() / name
            folder.mkdir(parents=True, exist_ok=True)
            parts[name](folder, options)


if __name__ == "__main__":
    main()
