"""Keep float16 gradients in range, and notice when training has diverged, without making the host wait for a GPU."""

from typing import Any

import torch
from torch import Tensor

_FIRST_SCALE = 2.0**16
# The scale doubles after this many updates in a row with no overflow.
_GROWTH_INTERVAL = 2000
# A mean loss's gradients fit float16 at any scale near 1, so overflows that drive it below this have another cause.
_MIN_SCALE = 2.0**-4


class LossScale:
    """The factor by which the loss is multiplied before its gradients are taken. It is 1 unless it `adapts`."""

    def __init__(self, device: torch.device, adapts: bool) -> None:
        self.adapts = adapts
        self.scale = torch.full((), _FIRST_SCALE if adapts else 1.0, device=device)
        self.diverged = torch.zeros((), dtype=torch.bool, device=device)
        self._clean_updates = torch.zeros((), dtype=torch.int64, device=device)

    def record(self, is_finite: Tensor) -> None:
        """Note whether an update's loss and gradients were finite."""
        if not self.adapts:
            self.diverged |= ~is_finite
            return
        self._clean_updates = (self._clean_updates + 1) * is_finite % _GROWTH_INTERVAL
        growth = torch.where(self._clean_updates == 0, 2.0, 1.0)
        self.scale = self.scale * torch.where(is_finite, growth, 0.5)
        self.diverged |= self.scale < _MIN_SCALE

    def state_dict(self) -> dict[str, Any]:
        """Return the state under the names of torch's GradScaler."""
        return {"scale": float(self.scale), "_growth_tracker": int(self._clean_updates)} if self.adapts else {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        # Training may have moved to a card with another precision.
        if self.adapts and state:
            self.scale.fill_(state["scale"])
            self._clean_updates.fill_(state["_growth_tracker"])
