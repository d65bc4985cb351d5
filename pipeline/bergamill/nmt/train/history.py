"""How training is going: its validations, when to stop, and the time that is left."""

import math
import time
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from torch import Tensor

from bergamill.config.options import Training
from bergamill.text.position import position
from bergamill.text.tally import progress

# Scores of one training's validations differ by this much chrF or BLEU by chance.
_NOISE = 0.5


@dataclass
class History:
    """The losses and validations so far. A checkpoint stores these fields under their names."""

    # Each has the update, the stage, and a score under each metric's name.
    validations: list[dict[str, Any]] = field(default_factory=list)
    # Each is an update, and the mean training loss since the entry before.
    losses: list[tuple[int, float]] = field(default_factory=list)
    # The update after which each stage began.
    stages: list[tuple[int, str]] = field(default_factory=list)
    # The highest selection score.
    best: float = -math.inf
    best_update: int = 0
    # Validations in a row that did not improve on `stage_best`.
    stalled: int = 0
    # Patience is counted within a stage, and the best model is the best of all stages.
    stage: str = ""
    stage_best: float = -math.inf
    # A model that has had its after-batches, and then gets new text, trains on to this update.
    least_last_update: int = 0

    def enter(self, stage: str, update: int) -> None:
        """Note the stage that training is in. A new stage starts with full patience."""
        if stage != self.stage:
            progress.info("Stage: %s", stage)
            self.stages.append((update, stage))
            self.stage = stage
            self.stage_best = -math.inf
            self.stalled = 0

    def add(self, update: int, scores: dict[str, float], selection_score: float, keeps_last: bool = False) -> bool:
        """Record a validation, and return whether its model is the one to keep so far."""
        self.validations.append({"update": update, "stage": self.stage, **scores})
        self.stalled = 0 if selection_score > self.stage_best else self.stalled + 1
        self.stage_best = max(self.stage_best, selection_score)
        # Of two that score the same, the later has also learnt more of what no score shows, such as word links.
        is_best = keeps_last or selection_score >= self.best
        if is_best:
            self.best = selection_score
            self.best_update = update
        listed = ", ".join(f"{name} {value:.2f}" for name, value in scores.items())
        verdict = "new best" if is_best else f"stalled {self.stalled} times"
        if keeps_last:
            verdict = "the last model is kept"
        progress.info("Validation at update %d: %s; %s", update, listed, verdict)
        return is_best

    def is_within_noise_of_best(self, scores: dict[str, float], selection_score: float) -> bool:
        """Tell whether a model scores a little under the best, while the steadier cross-entropy is in its favour."""
        best = next(each for each in reversed(self.validations) if each["update"] == self.best_update)
        return self.best - _NOISE < selection_score < self.best and scores["ce-mean-words"] < best["ce-mean-words"]

    def curves(self) -> dict[str, Any]:
        """Return what the report draws, ready to be stored as JSON."""
        return {"validations": self.validations, "losses": self.losses, "stages": self.stages}

    def out_of_patience(self, options: Training) -> bool:
        return 0 < options.early_stopping <= self.stalled


def time_left(options: Training, update: int, last_update: int, stalled: int, seconds_per_update: float) -> str:
    """Describe the time that is left: at most, if there is a budget, and at least, with early stopping alone."""

    def duration(updates: int) -> timedelta:
        return timedelta(seconds=round(max(0, updates) * seconds_per_update))

    if last_update:
        return f"at most {duration(last_update - update)} left"
    if options.early_stopping:
        updates = (options.early_stopping - stalled) * options.valid_freq - update % options.valid_freq
        return f"{duration(updates)} left if it stops improving"
    return f"ends after {options.after_epochs} epochs"


class ProgressMeter:
    """Logs the loss, the speed and the time left every disp-freq updates, and adds that loss to the history."""

    def __init__(self, options: Training, first_update: int) -> None:
        self._options = options
        self._first_update = first_update
        self._start = time.monotonic()
        self._last_display = self._start
        # The sums stay on the device until they are shown, since reading them waits for it.
        self._loss: Tensor | float = 0.0
        self._pieces: Tensor | float = 0.0

    def add(self, update: int, last_update: int, loss: Tensor, pieces: Tensor, history: History) -> None:
        self._loss += loss * pieces
        self._pieces += pieces
        if last_update:
            position.fraction = update / last_update
        if update % self._options.disp_freq != 0:
            return
        mean_loss = float(self._loss / self._pieces)
        now = time.monotonic()
        seconds_per_update = (now - self._start) / (update - self._first_update)
        progress.info(
            "Update %d: loss %.3f, %d pieces/s, %s",
            update,
            mean_loss,
            float(self._pieces) / (now - self._last_display),
            time_left(self._options, update, last_update, history.stalled, seconds_per_update),
        )
        history.losses.append((update, mean_loss))
        self._last_display = now
        self._loss = 0.0
        self._pieces = 0
