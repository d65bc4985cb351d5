"""What is known of a run's parent, and which of the user's keys its shape overrules."""

import copy
from pathlib import Path
from typing import Self

from bergamill import paths
from bergamill.config.base import Section
from bergamill.config.mozilla import section_at
from bergamill.config.options import Shape
from bergamill.config.presets import SHAPE_KEYS, Tree
from bergamill.text.atomic import read_json

_STUDENT = ("marian-args", "training-student")
_KEYS_OF_SHAPE = [
    ("experiment", "student-model"),
    *((*_STUDENT, key) for key in (*SHAPE_KEYS, "transformer-ffn-activation")),
]


class ParentRecord(Section):
    # As the config has it.
    url: str
    shape: Shape
    # The one that it reads and the one that it writes, or none if its files do not say.
    languages: tuple[str, ...] = ()
    # By its own card.
    name: str | None = None
    license: str | None = None

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Return the record in the folder to which a run has brought its parent."""
        return cls.model_validate(read_json(folder / paths.PARENT_RECORD_NAME))

    def describe(self) -> str:
        """Return its languages and its shape, in words."""
        shape = self.shape
        pair = f" from {self.languages[0]} to {self.languages[1]}" if self.languages else ""
        return f"a model{pair} of width {shape.dim_emb}, with {shape.enc_depth} + {shape.dec_depth} layers"

    @property
    def sizes(self) -> tuple[int, ...]:
        """Return the values of SHAPE_KEYS."""
        shape = self.shape.model_dump()
        return tuple(shape[key] for key in SHAPE_KEYS)


def without_student_shape(tree: Tree) -> tuple[Tree, list[str]]:
    """Return a config's tree without the keys that its parent overrules, and descriptions of those."""
    if not section_at(tree, "continuation", "models").get("parent"):
        return tree, []
    tree = copy.deepcopy(tree)
    ignored = []
    for *section, key in _KEYS_OF_SHAPE:
        if section_at(tree, *section).pop(key, None) is not None:
            ignored.append(f"{'.'.join([*section, key])}, as the student has its parent's shape")
    return tree, ignored
