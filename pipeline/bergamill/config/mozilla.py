"""Take a config as Mozilla's pipeline writes it, in today's spelling or an older one."""

import copy
import re
from typing import Any

from bergamill.config.datasets import file_safe
from bergamill.config.presets import Tree
from bergamill.errors import UserError

INFRASTRUCTURE = (
    "target-stage", "start-stage", "start-task-prefix", "previous-group-ids", "previous_group_ids", "existing_tasks",
    "wandb-publication", "taskcluster", "evals", "experiment.archive-corpora", "experiment.use-opuscleaner",
)  # fmt: skip
_OLD_MODELS = {"train-backwards": "backwards", "train-teacher": "teacher", "train-student": "student"}
_TASKS = {"transformer-base": (512, 2048, 8), "transformer-big": (1024, 4096, 16)}


def _section(tree: Tree, *path: str) -> Tree:
    """An empty one that belongs to nothing, where the path leads to no section."""
    for key in path:
        found = tree.get(key)
        tree = found if isinstance(found, dict) else {}
    return tree


def _place(tree: Tree, path: str, value: Any, old_name: str) -> None:
    *sections, key = path.split(".")
    for name in sections:
        tree[name] = tree.get(name) or {}
        if not isinstance(tree := tree[name], dict):
            return
    if tree.get(key):
        raise UserError(f"{old_name} is an older spelling of {path}, and both are set. Keep one.")
    tree[key] = value


def _older_spellings(config: Tree) -> None:
    experiment = config["experiment"]
    for name, model in _section(experiment, "pretrained-models").items():
        _place(config, f"continuation.models.{_OLD_MODELS.get(name, name)}", model, "experiment.pretrained-models")
    if not isinstance(experiment.get("pretrained-models"), str | list):
        experiment.pop("pretrained-models", None)
    if backward := experiment.pop("backward-model", None):
        _place(config, "continuation.models.backwards", {"url": backward, "mode": "use"}, "experiment.backward-model")
    if vocab := experiment.pop("vocab", None):
        _place(config, "continuation.vocab", {"src": vocab, "trg": vocab}, "experiment.vocab")
    if chunks := _section(config, "taskcluster").get("split-chunks"):
        experiment.setdefault("split-chunks", chunks)
    teacher = _section(config, "continuation", "models", "teacher")
    if isinstance(urls := teacher.get("urls", teacher.get("url")), list):
        experiment.setdefault("teacher-ensemble", len(urls))


def _marian_spellings(options: Tree) -> None:
    """What is not recognised stays, for the schema to name."""
    if str(options.get("fp16")).lower() in ("true", "false"):
        options["precision"] = "mixed" if str(options.pop("fp16")).lower() == "true" else "float32"
    if str(options.get("precision")).startswith("float16"):
        options["precision"] = "mixed"
    if after := re.fullmatch(r"(\d+)([ue])", str(options.get("after"))):
        del options["after"]
        options["after-batches" if after[2] == "u" else "after-epochs"] = after[1]
    if str(options.get("task")) in _TASKS:
        keys = ("dim-emb", "transformer-dim-ffn", "transformer-heads", "enc-depth", "dec-depth")
        options.update(dict(zip(keys, (*_TASKS[options.pop("task")], 6, 6), strict=True)) | options)


def _leftovers(config: Tree) -> list[str]:
    """Their generator lists some datasets twice or wrongly, and gives thresholds to datasets that a pair lacks."""
    datasets, ignored = _section(config, "datasets"), []
    for role, keys in datasets.items():
        if isinstance(keys, list) and all(isinstance(key, str) for key in keys):
            datasets[role] = list(dict.fromkeys(keys))
            ignored += [f"the second {key}" for key in datasets[role] if keys.count(key) > 1]
    for key in [key for key in datasets.get("train") or () if str(key).startswith("opus_WMT-News")]:
        datasets["train"].remove(key)
        ignored.append(f"{key}, which is made of test sets")
    for role, path in (
        ("train", ("bicleaner",)),
        *((role, ("monocleaner", role)) for role in ("mono-src", "mono-trg")),
    ):
        thresholds = _section(config["experiment"], *path, "dataset-thresholds")
        listed = {name for key in datasets.get(role) or () for name in (str(key), file_safe(str(key)))}
        for name in sorted(thresholds.keys() - listed):
            del thresholds[name]
            ignored.append(f"the threshold of {name}, which {role} does not list")
    return ignored


def in_our_terms(written: Tree) -> tuple[Tree, list[str]]:
    """Also return what was ignored."""
    config = copy.deepcopy(written)
    _older_spellings(config)
    for name in _section(config, "marian-args"):
        _marian_spellings(_section(config, "marian-args", name))
    ignored = []
    for path in INFRASTRUCTURE:
        *sections, key = path.split(".")
        if key in (section := _section(config, *sections)):
            del section[key]
            ignored.append(path)
    return config, ignored + (_leftovers(config) if ignored else [])
