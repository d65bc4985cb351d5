"""The CPU time of multi30k.en-de.yml from import to export, beside another version with its own config and preset."""

import gzip
import math
import sys
from pathlib import Path
from typing import Any

import yaml

from benchmarks.common import DATA, ROOT, lines, show
from benchmarks.processes import Program, cpu_seconds
from bergamill.text.streams import read_rows

_MIN_LINES = 50


def _scaled_data(folder: Path, scale: float) -> Path:
    """Return a mirror of Multi30k with the first lines of each file."""
    source = DATA / "multi30k"
    if scale == 1:
        return source
    for file in source.glob("task?/raw/*.gz"):
        whole = lines(str(file.relative_to(DATA)))
        kept = whole[: max(_MIN_LINES, round(len(whole) * scale))]
        copy = folder / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(gzip.compress("".join(f"{line}\n" for line in kept).encode()))
    return folder


def _scaled_config(checkout: Path, mirror: Path, scale: float) -> dict[str, Any]:
    """Return a checkout's config, with this share of its preset's updates and monolingual lines."""
    config = yaml.safe_load((checkout / "configs/multi30k.en-de.yml").read_text())
    config["mirrors"] = dict.fromkeys(config["mirrors"], str(mirror))
    # A budget would make every version take the same time.
    config["experiment"].pop("time-budget", None)
    if scale == 1:
        return config

    def scaled(values: dict[str, int], *keys: str) -> dict[str, int]:
        return {key: math.ceil(values[key] * scale) for key in keys}

    preset = yaml.safe_load((checkout / "pipeline/bergamill/config/presets/laptop.yml").read_text())
    for key in ("mono-max-sentences-src", "mono-max-sentences-trg"):
        config["experiment"][key] = scaled(preset["experiment"][key], "total", "per-dataset")
    config["marian-args"] = {
        name: scaled(options, "after-batches", "valid-freq", "lr-warmup")
        for name, options in preset["marian-args"].items()
        if name.startswith("training-")
    }
    return config


def _program(checkout: Path, folder: Path, mirror: Path, scale: float) -> Program:
    folder.mkdir()
    (folder / "config.yml").write_text(yaml.safe_dump(_scaled_config(checkout, mirror, scale)))
    command = [sys.executable, "-m", "bergamill", "run", "config.yml", "--", "--cores", "1"]
    return Program(command, folder / "log", {"PYTHONPATH": str(checkout / "pipeline"), "CUDA_VISIBLE_DEVICES": ""})


def _exported_scores(folder: Path) -> str:
    rows = read_rows(folder / "results/en-de/multi30k/evaluation/scores.tsv")
    return ", ".join(f"{metric} {score}" for model, _, metric, score, _ in rows if model == "quantized")


def whole_run(folder: Path, against: Path | None, scale: float) -> None:
    mirror = _scaled_data(folder / "mirror", scale)
    checkouts = {"this version": ROOT} | ({"the other": against} if against else {})
    programs = [
        _program(checkout, folder / f"run-{index}", mirror, scale) for index, checkout in enumerate(checkouts.values())
    ]
    seconds = cpu_seconds(*programs)
    for name, program, taken in zip(checkouts, programs, seconds, strict=True):
        show(f"Multi30k at {scale:.0%}, {name}", f"{taken:.0f} CPU s; 8-bit {_exported_scores(program.log.parent)}")
    if against:
        show("", f"{seconds[1] / seconds[0]:.2f} times as fast")
