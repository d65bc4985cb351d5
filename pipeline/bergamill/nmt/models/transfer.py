"""Bring a batch from the host to a device."""

import torch
from torch import Tensor

from bergamill.nmt.batches import Batch


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """Send a tensor to a device without waiting for it."""
    # A copy from ordinary memory may wait for all that the card has queued.
    return (tensor.pin_memory() if device.type == "cuda" and tensor.is_cpu else tensor).to(device, non_blocking=True)


def to_tensors(batch: Batch, device: torch.device) -> tuple[Tensor, ...]:
    """Return a batch's sources, their mask, its targets, their mask and its links, on a device."""
    arrays = batch.src, batch.src_mask, batch.trg, batch.trg_mask, batch.links
    return tuple(to_device(torch.from_numpy(array), device) for array in arrays)
