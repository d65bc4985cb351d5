"""The presets, and how they fill in what a config leaves out."""

from importlib.resources import files
from typing import Any

import yaml

Tree = dict[str, Any]
SHAPE_KEYS = ("dim-emb", "transformer-dim-ffn", "transformer-heads", "enc-depth", "dec-depth")
STUDENT_SHAPES = {
    "micro": (64, 128, 4, 1, 1),
    "small": (128, 512, 4, 3, 1),
    "tiny": (256, 1536, 8, 6, 2),
    "base-memory": (384, 1536, 8, 6, 4),
    "base": (512, 2048, 8, 6, 2),
}


def overlay(base: Tree, top: Tree) -> Tree:
    """A section that is left empty changes nothing."""
    merged = dict(base)
    for key, value in top.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = overlay(base[key], value)
        elif value is not None or not isinstance(base.get(key), dict):
            merged[key] = value
    return merged


def read_preset(name: str) -> Tree:
    preset = yaml.safe_load(files(__name__).joinpath(f"{name}.yml").read_text())
    return overlay(read_preset(preset.pop("based-on")), preset) if "based-on" in preset else preset


def fill_in(written: Tree, preset: Tree) -> Tree:
    """What is of the wrong kind passes through, for the schema to name."""
    config = overlay({key: preset[key] for key in ("experiment", "marian-args")}, written)
    experiment, arguments = config["experiment"], config["marian-args"]
    if not isinstance(arguments, dict) or not all(isinstance(value, dict) for value in arguments.values()):
        return config
    sizes = STUDENT_SHAPES.get(str(experiment["student-model"]), STUDENT_SHAPES["tiny"])
    student = dict(zip(SHAPE_KEYS, sizes, strict=True)) | {"transformer-decoder-autoreg": "rnn"}
    student |= arguments["training-student"]
    finetuned = student | arguments["training-student-finetuned"]
    # A preset's wish yields to the user's shapes; the user's own wish is checked against them.
    widths = {str(options.get("dim-emb")) for options in (student, arguments["training-teacher"])}
    if len(widths) > 1 and "student-from-teacher" not in written["experiment"]:
        experiment = experiment | {"student-from-teacher": False}
    arguments = arguments | {"training-student": student, "training-student-finetuned": finetuned}
    return config | {"experiment": experiment, "marian-args": arguments}
