"""Everything that training needs to carry on, in one file that is replaced atomically."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from bergamill.errors import UserError
from bergamill.text.atomic import atomic_path

log = logging.getLogger(__name__)
_FORMAT = 1


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    # Of the settings and data, so that a checkpoint is never resumed under others.
    fingerprint: str

    def save(self, state: dict[str, Any]) -> None:
        with atomic_path(self.path) as partial:
            torch.save({"format": _FORMAT, "fingerprint": self.fingerprint, **state}, partial)

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except Exception as error:  # torch raises half a dozen kinds for a broken file
            raise UserError(f"{self.path} is damaged ({error}). Delete it to train from the start.") from error
        if state["fingerprint"] == self.fingerprint:
            return state
        aside = self.path.with_suffix(f".{state['fingerprint']}.pt")
        self.path.replace(aside)
        log.warning("The checkpoint was made under other settings or data. Starting afresh; it is now %s.", aside)
        return None
