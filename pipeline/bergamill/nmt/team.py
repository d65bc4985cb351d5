"""The processes that train one model together under torchrun. The first leads: it reads and writes."""

import os
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist

T = TypeVar("T")
# The others wait while the leader unpacks and shuffles a corpus.
_PATIENCE = timedelta(hours=12)


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    messages: Any = None

    @classmethod
    def join(cls, on_gpus: bool) -> "Team":
        if "TORCHELASTIC_RUN_ID" not in os.environ:
            return cls()
        dist.init_process_group("nccl" if on_gpus else "gloo", timeout=_PATIENCE)
        return cls(dist.get_rank(), dist.get_world_size(), dist.new_group(backend="gloo", timeout=_PATIENCE))

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def from_leader(self, value: T) -> T:
        box = [value]
        if self.size > 1:
            dist.broadcast_object_list(box, group=self.messages)
        return box[0]

    def sum(self, tensors: list[torch.Tensor]) -> None:
        """Add up each tensor over the team, in place."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            dist.all_reduce(flat)
            for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))

    def leave(self) -> None:
        if self.size > 1:
            dist.destroy_process_group()
