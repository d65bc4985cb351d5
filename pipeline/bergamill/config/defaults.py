"""All the values that a config leaves out: a preset's, and below those the schema's. A run stores them as it begins."""

from pydantic_core import to_jsonable_python

from bergamill.config.base import Section
from bergamill.config.experiment import Experiment
from bergamill.config.marian_args import MarianArgs
from bergamill.config.options import Decoding, Training
from bergamill.config.presets import Tree, read_preset
from bergamill.config.study import Study


def _defaults_of(section: type[Section]) -> Tree:
    fields = [field for field in section.model_fields.values() if not field.is_required()]
    return {str(field.alias): to_jsonable_python(field.get_default(call_default_factory=True)) for field in fields}


def preset_with_defaults(name: str) -> Tree:
    """Return today's preset, with the schema's defaults under `defaults`."""
    arguments = {
        str(field.alias): _defaults_of(Training if key.startswith("training") else Decoding)
        for key, field in MarianArgs.model_fields.items()
        if field.is_required()
    }
    defaults = {"experiment": _defaults_of(Experiment), "marian-args": arguments, "study": _defaults_of(Study)}
    return read_preset(name) | {"defaults": defaults}


def with_defaults(tree: Tree, defaults: Tree) -> Tree:
    """Return the tree with a default for each key that is missing or has no value."""
    filled = dict(tree)
    for key, default in defaults.items():
        if tree.get(key) is None:
            filled[key] = default
        elif isinstance(tree[key], dict) and isinstance(default, dict):
            filled[key] = with_defaults(tree[key], default)
    return filled
