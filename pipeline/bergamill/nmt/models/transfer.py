"""Bring a batch's arrays from the host to a device."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Send an array to a device without waiting for it."""
    tensor = torch.from_numpy(array)
    # A copy from ordinary memory may wait for all that the card has queued.
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Return the elements of all the arrays, one array after another, so that one copy sends them all."""
    return np.concatenate([array.ravel() for array in arrays])
