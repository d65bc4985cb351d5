"""What is known of a given Hugging Face model, and how one is fine-tuned unless the config says otherwise."""

from pathlib import Path
from typing import Self

from pydantic import Field

from bergamill import paths
from bergamill.config.base import Section
from bergamill.config.mozilla import section_at
from bergamill.config.presets import Tree
from bergamill.config.public_names import public_license
from bergamill.text.atomic import read_json

# Adafactor's rate is a share of each tensor's own size, so one value suits families whose weights differ in scale.
TUNING_OPTIONS: Tree = {
    "learn-rate": 0.003,
    "lr-warmup": 20,
    "lr-decay-inv-sqrt": 0,
    "lr-decay-linear": True,
    "lr-decay-share": 0.4,
    "label-smoothing": 0.1,
    "transformer-dropout": 0.1,
    "mini-batch-words": 1000,
    "maxi-batch": 50,
    "optimizer-delay": 1,
    "max-length": 200,
    "after-epochs": 0,
    "early-stopping": 3,
    "beam-size": 1,
    "disp-freq": 50,
    "precision": "mixed",
}
_UPDATES = {"smoke": 20, "laptop": 1000, "gpu": 20_000, "production": 100_000}
_LENGTH_KEYS = ("after-batches", "valid-freq", "save-freq")
# In float32: the weight, its gradient, the best weight so far, and a checkpoint's two as it is read.
_BYTES_PER_TRAINED_PARAMETER = 20
_BYTES_PER_FROZEN_PARAMETER = 4
_BYTES_PER_CONVERTED_PARAMETER = 12
# For the libraries, and a batch's activations.
_FURTHER_GB = 2.5


class HuggingFaceRecord(Section):
    source: str
    prefix: str = ""
    src_token: str | None = None
    trg_token: str | None = None
    # A folder that an earlier release has converted has none of the rest.
    license: str | None = None
    parameters: int = 0
    embedding_parameters: int = 0
    # The characters and tags that fine-tuning has given a piece, with the ids that they have taken over.
    new_pieces: dict[str, int] = Field(default_factory=dict)
    # How many times as many pieces as is usual it needs for the corpus, by which max-length is multiplied.
    stretch: float = 1
    # The corpus's target pieces for each source piece, if they are more.
    length_ratio: float = 1

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls.model_validate(read_json(folder / paths.GIVEN_RECORD_NAME))

    def tuning_gb(self, with_adapters: bool) -> float:
        """Return the memory that fine-tuning needs on its device. Beside adapters, only the embeddings are trained."""
        trained = self.embedding_parameters if with_adapters else self.parameters
        frozen = self.parameters - trained
        return _FURTHER_GB + (_BYTES_PER_TRAINED_PARAMETER * trained + _BYTES_PER_FROZEN_PARAMETER * frozen) / 1e9

    @property
    def converting_gb(self) -> float:
        return _FURTHER_GB + _BYTES_PER_CONVERTED_PARAMETER * self.parameters / 1e9

    def describe_license(self) -> str:
        """Say what binds a model that has learnt from this one."""
        if not self.license:
            return "The teacher's licence is not known, and may bind the student."
        stated = f"The teacher's licence is {public_license(self.license)}"
        if "-nc" in self.license.lower():
            return f"{stated}. It forbids commercial use, so take the student to be for non-commercial use too."
        return f"{stated}, which may bind the student."


def _tunes_teacher(tree: Tree) -> bool:
    teacher = section_at(tree, "continuation", "models", "teacher")
    return teacher.get("type") == "huggingface" and teacher.get("mode") == "init"


def with_tuning_options(arguments: Tree, written: Tree) -> Tree:
    """Return a preset's `marian-args` with those of fine-tuning as the teacher's, if the written config asks for it."""
    if not _tunes_teacher(written):
        return arguments
    updates = _UPDATES[written["experiment"]["preset"]]
    interval = min(2000, updates // 4)
    length = dict(zip(_LENGTH_KEYS, (updates, interval, interval), strict=True))
    return arguments | {"training-teacher": arguments["training-teacher"] | TUNING_OPTIONS | length}


def ignored_by_tuning(written: Tree) -> list[str]:
    """Describe the teacher's options that a written config sets, and that mean nothing to a Hugging Face model."""
    keys = section_at(written, "marian-args", "training-teacher") if _tunes_teacher(written) else {}
    return [
        f"marian-args.training-teacher.{key}, as the teacher is a Hugging Face model"
        for key in keys
        if key not in (*TUNING_OPTIONS, *_LENGTH_KEYS)
    ]
