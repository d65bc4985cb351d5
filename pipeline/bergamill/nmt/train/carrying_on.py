"""Turn what a finished training left into the checkpoint of a longer one."""

import logging
import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bergamill import paths
from bergamill.errors import UserError
from bergamill.nmt.train.checkpoint import Checkpoint, read_checkpoint
from bergamill.nmt.train.history import History
from bergamill.nmt.train.loop import Learner, Selector
from bergamill.text.atomic import read_json
from bergamill.text.tally import progress

log = logging.getLogger(__name__)
# A model that has had all its updates gets this share of them again for text that is new to it.
_SHARE_FOR_NEW_TEXT = 0.5


def prepare_checkpoint(
    checkpoint: Checkpoint, trainer: Learner, validator: Selector, take_weights: Callable[[Path], None]
) -> None:
    """Write the checkpoint from which training carries on, if the model's folder asks for that.

    It does so with earlier/, which has a finished training, or with a mark that the corpus has been made anew.
    `take_weights` gives the trainer those of a model's file.
    """
    earlier = checkpoint.path.with_name(paths.EARLIER_TRAINING_NAME)
    new_text_mark = checkpoint.path.with_name(paths.NEW_TEXT_NAME)
    has_new_text = new_text_mark.exists()
    state = None
    if checkpoint.path.exists():
        state = read_checkpoint(checkpoint.path) if has_new_text else None
    elif earlier.exists():
        state = _read_last_state(earlier) or _state_from_model(earlier, trainer, validator, take_weights)
    if state:
        checkpoint.save(_reopened(state, trainer.settings.options.after_batches, has_new_text))
        progress.info("Carrying on from update %d.", state["learner"]["updates"])
    new_text_mark.unlink(missing_ok=True)


def _read_last_state(earlier: Path) -> dict[str, Any] | None:
    file = earlier / paths.LAST_STATE_NAME
    try:
        return read_checkpoint(file) if file.exists() else None
    except UserError:
        log.warning("%s is damaged, so training carries on from the model's weights alone.", file.name)
        return None


def _state_from_model(
    earlier: Path, trainer: Learner, validator: Selector, take_weights: Callable[[Path], None]
) -> dict[str, Any]:
    """Return a state with the finished model's weights and history, a new optimizer, and no place in the corpus."""
    record = read_json(earlier / paths.TRAINING_RECORD_NAME)
    take_weights(earlier / paths.MODEL_NAME)
    trainer.updates = record["updates"]
    best = next(each for each in record["validations"] if each["update"] == record["best-update"])
    history = History(
        validations=record["validations"],
        losses=record["losses"],
        stages=record["stages"],
        best=validator.selection_score(best),
        best_update=record["best-update"],
        stage=best["stage"],
    )
    return {"learner": trainer.state_dict(), "stream": None, "history": asdict(history), "best": trainer.kept_weights()}


def _reopened(state: dict[str, Any], after_batches: int, has_new_text: bool) -> dict[str, Any]:
    """Return the state with updates left to make. Its best model stays the one to beat."""
    updates = state["learner"]["updates"]
    history = History(**state["history"])
    # Scores dip while the rate is high again, so patience must not count against the earlier end.
    history.stalled = 0
    history.stage_best = -math.inf
    if has_new_text and 0 < after_batches <= updates and history.least_last_update <= updates:
        history.least_last_update = updates + math.ceil(_SHARE_FOR_NEW_TEXT * after_batches)
    return {
        "learner": state["learner"] | {"carried-on-from": updates},
        "stream": None if has_new_text else state["stream"],
        "history": asdict(history),
        "best": state["best"],
    }
