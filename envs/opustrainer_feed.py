"""Drive OpusTrainer as a library. This runs in OpusTrainer's environment, which has no bergamill in it.

It reads one JSON request from stdin, and writes a JSON block a line until the curriculum ends or the
reader goes away. A block holds its stage, its lines, and the state from which it can be made again.

Datasets are `source TAB target [TAB links]`. Modifiers see the two texts alone, since their own care of
links has faults. A line that they changed comes out as `source TAB target TAB` and the line as it was.
"""

import importlib
import json
import logging
import random
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any


def make_moses_tool(name: str, *arguments: Any) -> Any:
    """Import sacremoses after all, and return one of its objects."""
    if sys.modules["sacremoses"] is DEFERRED_MOSES:
        del sys.modules["sacremoses"]
    return getattr(importlib.import_module("sacremoses"), name)(*arguments)


# OpusTrainer imports sacremoses, which takes most of its start, for tokenizers that few modifiers ask for.
DEFERRED_MOSES: Any = SimpleNamespace(
    **{name: partial(make_moses_tool, name) for name in ("MosesTokenizer", "MosesDetokenizer")}
)
sys.modules["sacremoses"] = DEFERRED_MOSES

from opustrainer.trainer import (  # noqa: E402
    CurriculumLoader,
    Dataset,
    DatasetReader,
    DatasetState,
    EpochTrackerState,
    Trainer,
    TrainerState,
)


class CombinedModifier:
    """A modifier that applies all the others to a line's two texts, and keeps the original line behind them."""

    probability = 1.0

    def __init__(self, modifiers: list[Any]) -> None:
        self.modifiers = modifiers

    def __call__(self, batch: Iterable[str]) -> Iterator[str]:
        for line in batch:
            texts = "\t".join(line.split("\t")[:2])
            results = [texts]
            for modifier in self.modifiers:
                results = list(modifier(results))
            # Noise puts pairs of its own before the line.
            *added, changed = results
            yield from added
            yield line if changed == texts else f"{changed}\t{line}"


class WeightedReader(DatasetReader):
    """Reads a dataset whose lines start with a weight, which says how often each comes in an epoch on average."""

    dataset: Dataset

    def _open(self) -> None:
        whole = self.dataset
        # The reader's seed rises with each epoch, and is part of the state from which training resumes.
        rng = random.Random(f"weights {self.seed}")
        with Path(whole.files[0]).open("rb") as lines, tempfile.NamedTemporaryFile(dir=self.tmpdir) as sample:
            for line in lines:
                weight, _, pair = line.partition(b"\t")
                sample.write(pair * int(float(weight) + rng.random()))
            if not sample.tell():
                # OpusTrainer cannot read an empty epoch.
                sample.write(pair)
            sample.flush()
            self.dataset = replace(whole, files=[sample.name])
            super()._open()
        self.dataset = whole


def parse_state(state: dict[str, Any]) -> TrainerState:
    """Turn a state that went through JSON back into OpusTrainer's own."""
    version, numbers, gauss = state["random_state"]
    return TrainerState(
        stage=state["stage"],
        random_state=(version, tuple(numbers), gauss),
        epoch_tracker_state=EpochTrackerState(**state["epoch_tracker_state"]),
        datasets={name: DatasetState(**reader) for name, reader in state["datasets"].items()},
    )


def current_state(trainer: Trainer) -> dict[str, Any]:
    """Return the state from which the trainer's next block can be made again."""
    state = asdict(trainer.state())
    for name, reader in trainer.readers.items():
        # Between two epochs a reader still has its old line count, and restored it would skip an epoch.
        if reader._fh is None or reader._fh.closed:
            reader.line = 0
            state["datasets"][name]["line"] = 0
    return state


def blocks(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the curriculum's blocks, from the request's state or stage on."""
    curriculum = CurriculumLoader().load(request["curriculum"], basepath=".")
    curriculum = replace(curriculum, modifiers=[CombinedModifier(curriculum.modifiers)])

    def reader(dataset: Dataset, *arguments: Any, **options: Any) -> DatasetReader:
        kind = WeightedReader if dataset.files[0] in request["weighted"] else DatasetReader
        return kind(dataset, *arguments, **options)

    trainer = Trainer(curriculum, reader=reader, tmpdir=request["scratch"])
    if request["state"]:
        trainer.restore(parse_state(request["state"]))
    while request["skip_to"] and trainer.stage.name != request["skip_to"]:
        trainer.next_stage()
    state = current_state(trainer)
    for lines in trainer.run(batch_size=request["block_lines"], chunk_size=1000):
        yield {"stage": trainer.stage.name, "state": state, "lines": [line[:-1] for line in lines]}
        state = current_state(trainer)


def modify_lines(request: dict[str, Any]) -> list[str]:
    """Return the request's own lines with its modifiers applied."""
    curriculum = {"datasets": {}, "stages": [], "seed": request["seed"], "modifiers": request["modifiers"]}
    lines = request["modify"]
    random.seed(request["seed"])
    modifiers = CurriculumLoader().load(curriculum, basepath=".").modifiers
    for modifier in [CombinedModifier(modifiers)] if request.get("keeps_originals") else modifiers:
        lines = list(modifier(lines))
    return lines


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Slurm warns every process of a job. The trainer needs its lines until it has saved.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    logging.basicConfig(level=logging.WARNING, format="OpusTrainer: %(message)s")
    request = json.load(sys.stdin)
    answers: Iterable[Any] = [modify_lines(request)] if "modify" in request else blocks(request)
    for answer in answers:
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
