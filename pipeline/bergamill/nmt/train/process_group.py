"""The processes that train one model together. Only the main one writes files."""

import importlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist

T = TypeVar("T")
# The workers wait while the main process unpacks and shuffles a corpus.
_TIMEOUT = timedelta(hours=12)


@dataclass
class ProcessGroup:
    """This process's place among those that train. The default is a single process."""

    rank: int = 0
    size: int = 1
    # A group on the CPU, through which Python objects are sent.
    messages: Any = None

    @classmethod
    def join(cls, on_gpus: bool, timeout: timedelta = _TIMEOUT) -> "ProcessGroup":
        """Join the other processes if this one was started among them."""
        if "TORCHELASTIC_RUN_ID" not in os.environ:
            return cls()
        # Its functions' default arguments would keep the group alive, if an optimizer imported it later.
        importlib.import_module("torch.distributed.nn")
        dist.init_process_group("nccl" if on_gpus else "gloo", timeout=timeout)
        return cls(dist.get_rank(), dist.get_world_size(), dist.new_group(backend="gloo", timeout=timeout))

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def broadcast(self, value: T) -> T:
        """Return the main process's value in every process."""
        box = [value]
        if self.size > 1:
            dist.broadcast_object_list(box, group=self.messages)
        return box[0]

    def receive(self) -> Any:
        """Return, in a worker, what the main process broadcasts next."""
        return self.broadcast(None)

    def wait_for_all(self) -> None:
        if self.size > 1:
            dist.barrier(group=self.messages)

    def copy_from_main(self, tensors: Iterable[torch.Tensor]) -> None:
        """Give the tensors the values that they have in the main process."""
        if self.size > 1:
            for tensor in tensors:
                dist.broadcast(tensor.detach(), src=0)

    def sum(self, tensor: torch.Tensor) -> None:
        """Sum a tensor over the processes, in place. The host does not wait for GPUs to do so."""
        if self.size > 1:
            dist.all_reduce(tensor)

    def leave(self) -> None:
        """End the group's threads. One that is still at work when the interpreter exits aborts the process."""
        if self.size > 1:
            dist.destroy_process_group()
            self.messages = None
