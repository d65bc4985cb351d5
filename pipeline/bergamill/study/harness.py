"""Give the pipeline's training loop a study's examples and measures."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch

from bergamill.config.settings import TrainSettings
from bergamill.nmt.batches import Batch, Example
from bergamill.nmt.models.model import Model
from bergamill.nmt.train.checkpoint import Checkpoint
from bergamill.nmt.train.history import History
from bergamill.nmt.train.loop import train
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.stopping import StopMonitor
from bergamill.nmt.train.trainer import Trainer
from bergamill.study.examples import batches

# Returns the examples of one epoch. They may differ each time, as BERT's masks do.
MakeEpoch = Callable[[random.Random], Sequence[Example]]


class InMemoryBatchStream:
    """An endless stream of batches, from examples that fit in memory."""

    stage = "train"
    in_last_stage = True

    def __init__(self, make_epoch: MakeEpoch, settings: TrainSettings) -> None:
        self._make_epoch = make_epoch
        self._settings = settings
        self.load_state_dict({"taken": 0})

    def _batches_from_start(self) -> Iterator[Batch]:
        rng = random.Random(self._settings.seed)
        options = self._settings.options
        while True:
            epoch = self._make_epoch(rng)
            examples = [example for example in epoch if max(len(example.src), len(example.trg)) <= options.max_length]
            if not examples:
                return
            rng.shuffle(examples)
            epoch_batches = batches(examples, options.mini_batch_words)
            yield from rng.sample(epoch_batches, len(epoch_batches))

    def take(self, count: int) -> list[Batch]:
        self._taken += count
        return list(islice(self._batches, count))

    def message_for(self, batches: list[Batch]) -> list[Batch]:
        return batches

    def leave_stage(self) -> None:
        raise NotImplementedError("There is one stage.")

    def state_dict(self) -> dict[str, Any]:
        return {"taken": self._taken}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._taken: int = state["taken"]
        self._batches = islice(self._batches_from_start(), self._taken, None)


@dataclass(frozen=True)
class DevMeasure:
    """Validates a model by one score on the dev set, of which lower is better."""

    name: str
    compute: Callable[[Model], float]
    sources: Sequence[list[int]] = ()

    def scores(self, model: Model) -> dict[str, float]:
        return {self.name: self.compute(model)}

    def selection_score(self, scores: dict[str, float]) -> float:
        return -scores[self.name]


@dataclass(frozen=True)
class ExperimentTrainer:
    """Runs the pipeline's training loop in one process."""

    settings: TrainSettings
    checkpoint: Checkpoint
    device: torch.device
    deadline: float | None

    def train(self, model: Model, make_epoch: MakeEpoch, measure: DevMeasure) -> tuple[Model, History]:
        """Train the model, and return its smoothed weights and its history."""
        trainer = Trainer(model.to(self.device), self.settings, ProcessGroup())
        stream = InMemoryBatchStream(make_epoch, self.settings)
        stop_monitor = StopMonitor(self.deadline)
        with stop_monitor.catch_signals():
            history = train(trainer, stream, measure, self.checkpoint, stop_monitor)
        return trainer.smoothed, history
