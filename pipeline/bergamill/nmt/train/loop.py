"""The training loop: update, validate, keep the best, save, and know when to stop."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor

from bergamill import paths
from bergamill.config.settings import TrainSettings
from bergamill.nmt.batches import Batch
from bergamill.nmt.train.checkpoint import Checkpoint, read_checkpoint
from bergamill.nmt.train.history import History, ProgressMeter
from bergamill.nmt.train.pacing import Pacer
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.schedule import is_annealed
from bergamill.nmt.train.stopping import StopMonitor
from bergamill.nmt.train.trainer import Trainer
from bergamill.text.atomic import write_json

log = logging.getLogger(__name__)


class Stream(Protocol):
    """A source of batches that goes through the curriculum's stages, and can save its position."""

    @property
    def stage(self) -> str: ...
    @property
    def in_last_stage(self) -> bool: ...
    def take(self, count: int) -> Sequence[Batch]: ...
    def message_for(self, batches: Any) -> Any: ...
    def leave_stage(self) -> None: ...
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: dict[str, Any]) -> None: ...


class Learner(Protocol):
    """A model in training, with its optimizer. `Trainer` documents the members."""

    settings: TrainSettings
    group: ProcessGroup
    updates: int
    last_update: int
    carried_on_from: int
    alphas: dict[str, float]
    pieces: Tensor

    def on_cores(self) -> AbstractContextManager[None]: ...
    def update(self, batches: Sequence[Batch]) -> Tensor: ...
    def check_divergence(self) -> None: ...
    def dev_scores(self, validator: Any) -> dict[str, float]: ...
    def kept_weights(self) -> dict[str, Any]: ...
    def load_kept_weights(self, weights: dict[str, Any]) -> None: ...
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: dict[str, Any]) -> None: ...


class Selector(Protocol):
    """Tells from a model's dev scores how good it is. Higher is better."""

    def selection_score(self, scores: dict[str, float]) -> float: ...


def train(
    trainer: Learner,
    stream: Stream,
    validator: Selector,
    checkpoint: Checkpoint,
    stop_monitor: StopMonitor,
    publish: Callable[[History], None] = lambda _: None,
    pacer: Pacer | None = None,
) -> History:
    """Train until done, and leave the best weights as those that the trainer keeps."""
    options = trainer.settings.options
    group = trainer.group
    history = History()
    best_weights: dict[str, Any] = {}

    def validate() -> None:
        nonlocal best_weights
        trainer.check_divergence()
        scores = trainer.dev_scores(validator)
        has_annealed = is_annealed(options, trainer.updates, trainer.last_update)
        selection_score = validator.selection_score(scores)
        # A finished model that training started from must be beaten outright.
        is_unfinished_best = not trainer.settings.takes_shape and history.best_update > trainer.carried_on_from
        is_as_good = has_annealed and is_unfinished_best and history.is_within_noise_of_best(scores, selection_score)
        is_best = history.add(trainer.updates, scores, selection_score, trainer.settings.keeps_last or is_as_good)
        if is_best:
            best_weights = trainer.kept_weights()

    def save() -> None:
        trainer.check_divergence()
        state: dict[str, Any] = {"learner": trainer.state_dict(), "stream": stream.state_dict()}
        checkpoint.save(state | {"history": asdict(history), "best": best_weights})

    saved = checkpoint.load()
    if saved:
        trainer.load_state_dict(saved["learner"])
        if saved["stream"]:
            stream.load_state_dict(saved["stream"])
        history = History(**saved["history"])
        best_weights = saved["best"]
        log.info("Resuming from update %d.", trainer.updates)
    elif trainer.settings.takes_shape or trainer.settings.eight_bit:
        # The model that training starts from competes too, so training cannot do harm.
        history.enter(stream.stage, trainer.updates)
        validate()
    group.broadcast(bool(saved))
    # A large model's checkpoint takes gigabytes.
    del saved
    # Its file must stay until all have read it.
    group.wait_for_all()

    meter = ProgressMeter(options, trainer.updates)
    with trainer.on_cores():
        while True:
            if stop_monitor.is_asked_to_keep_best():
                log.warning("Training was ended at update %d by `bergamill stop --keep-best`.", trainer.updates)
                break
            trainer.last_update = _last_update(trainer, history, pacer)
            batches = _next_batches(trainer, stream, history)
            if not batches:
                break
            history.enter(stream.stage, trainer.updates)
            group.broadcast((stream.message_for(batches), trainer.alphas, trainer.last_update))
            loss = trainer.update(batches)
            if trainer.updates % options.disp_freq == 0:
                trainer.check_divergence()
            meter.add(trainer.updates, trainer.last_update, loss, trainer.pieces, history)
            validation_due = trainer.updates % options.valid_freq == 0
            if validation_due:
                validate()
            if validation_due or trainer.updates % options.disp_freq == 0:
                publish(history)
            stop = stop_monitor.stop_reason()
            if stop or trainer.updates % options.save_freq == 0:
                save()
            if stop:
                log.info("Saved at update %d.", trainer.updates)
                group.broadcast(None)
                raise stop
    group.broadcast(None)

    if not history.validations or history.validations[-1]["update"] != trainer.updates:
        validate()
    publish(history)
    save()
    trainer.load_kept_weights(best_weights)
    log.info("Stopped after %d updates; keeping the model of update %d.", trainer.updates, history.best_update)
    return history


def finish(
    checkpoint: Checkpoint, model: Path, record: Path, updates: int, history: History, lines: Counter[str]
) -> None:
    """Write the record of a training whose model is written, and clear away what it needed on the way."""
    write_json(record, {"updates": updates, "best-update": history.best_update, "lines": lines} | history.curves())
    model.with_name(paths.PROGRESS_NAME).unlink(missing_ok=True)
    checkpoint.finish([model, record])
    model.with_name(paths.KEEP_BEST_REQUEST_NAME).unlink(missing_ok=True)


def _last_update(trainer: Learner, history: History, pacer: Pacer | None) -> int:
    """Return the update at which training ends as things stand, or 0 if none is set."""
    after_batches = trainer.settings.options.after_batches
    limit = max(after_batches, history.least_last_update) if after_batches else 0
    if not pacer:
        return limit
    # A longer training has time of its own, for the updates that it adds.
    start = trainer.carried_on_from
    return min(limit, start + pacer.last_update(trainer.updates - start))


def _stage_end(trainer: Learner, stage: str) -> float:
    """Return the share of a budget by which a stage must end. The last one gets half, and the others share the rest."""
    earlier = [each.name for each in trainer.settings.stages[:-1]]
    return 0.5 * (earlier.index(stage) + 1) / len(earlier)


def _next_batches(trainer: Learner, stream: Stream, history: History) -> Sequence[Batch]:
    """Return the batches of the next update, or an empty list when training is over."""
    options = trainer.settings.options
    budget = trainer.last_update
    stalled = history.out_of_patience(options)
    if 0 < budget <= trainer.updates or (stalled and stream.in_last_stage):
        return []
    share_done = (trainer.updates - trainer.carried_on_from) / (budget - trainer.carried_on_from) if budget else 0
    if not stream.in_last_stage and (stalled or share_done >= _stage_end(trainer, stream.stage)):
        stream.leave_stage()
    batches = stream.take(options.optimizer_delay)
    if len(batches) < trainer.group.size:
        return []
    return batches


def run_worker(trainer: Trainer, checkpoint: Checkpoint, read_message: Callable[[Any], Sequence[Batch]]) -> None:
    """Take part in each update that the main process broadcasts, until it sends None.

    `read_message` turns what the stream's `message_for` made into batches again.
    """
    if trainer.group.receive():
        # Mapped, the file's pages are shared among the processes, and only those that are needed are read.
        trainer.load_state_dict(read_checkpoint(checkpoint.path, mapped=True)["learner"])
    trainer.group.wait_for_all()
    while message := trainer.group.receive():
        about_batches, alphas, trainer.last_update = message
        trainer.alphas.update(alphas)
        trainer.update(read_message(about_batches))
