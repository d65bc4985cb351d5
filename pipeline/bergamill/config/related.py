"""Datasets of other language pairs, on which the run first trains a parent."""

from bergamill.config.layout import Layout
from bergamill.config.presets import Tree
from bergamill.config.schema import Config

_LENGTH_KEYS = ("after-batches", "after-epochs", "early-stopping", "valid-freq")


def with_related_apart(tree: Tree, config: Config) -> Tree:
    """Return a config's tree with the train datasets of other language pairs under `datasets.related`."""
    own_pair = config.languages("train")
    related = [
        each.key for each in config.datasets.of("train") if config.options(each).languages not in (None, own_pair)
    ]
    if not related:
        return tree
    datasets = {
        "train": [key for key in config.datasets.train if key not in related],
        "related": [*config.datasets.related, *related],
    }
    return tree | {"datasets": tree["datasets"] | datasets}


def with_parent_options(tree: Tree, config: Config, preset: Tree) -> Tree:
    """Return a config's tree in which `training-parent` is filled in from the model that starts from the parent.

    Its length is the preset's, so that a longer training of that model leaves the parent as it is.
    """
    section = "training-teacher" if Layout(config).trains_teachers else "training-student"
    arguments = tree["marian-args"]
    inherited = {key: value for key, value in arguments[section].items() if key not in _LENGTH_KEYS}
    length = {key: value for key, value in preset["marian-args"][section].items() if key in _LENGTH_KEYS}
    parent = inherited | length | (arguments.get("training-parent") or {})
    return tree | {"marian-args": arguments | {"training-parent": parent}}
