"""Record a function's kernels as CUDA graphs, and replay them. A host launches kernels slower than a card runs them."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bergamill.nmt.models.transfer import to_device

# Graphs keep their memory for themselves, so the rest of the card must hold all other work.
_MAX_MEMORY_SHARE = 0.6


class _Graph(NamedTuple):
    kernels: torch.cuda.CUDAGraph
    inputs: list[Any]


class Replayed:
    """Calls a function on a device. The second call with the same shapes and plain values is recorded.

    The function returns nothing. All that it reads or writes, but its arguments, must keep its place in memory.
    """

    def __init__(self, function: Callable[..., None], device: torch.device, records: bool) -> None:
        self._function = function
        self._device = device
        self._records = records and device.type == "cuda"
        self.forget()

    def forget(self) -> None:
        """Drop all graphs, and free their memory."""
        self._seen: set[Hashable] = set()
        # None where the card had no room for one.
        self._graphs: dict[Hashable, _Graph | None] = {}
        # No graph leaves a result in it, so they can share it in any order.
        self._pool = torch.cuda.graph_pool_handle() if self._records else None

    def __call__(self, *arguments: Any) -> None:
        inputs = [to_device(each, self._device) if isinstance(each, Tensor) else each for each in arguments]
        key = tuple(each.shape if isinstance(each, Tensor) else each for each in arguments)
        if key in self._seen and key not in self._graphs:
            self._graphs[key] = self._record(inputs)
        if graph := self._graphs.get(key):
            for recorded, new in zip(graph.inputs, inputs, strict=True):
                if isinstance(new, Tensor):
                    recorded.copy_(new)
            graph.kernels.replay()
            return
        # Kernels are compiled and caches filled in this call, which a recording cannot do.
        self._function(*inputs)
        if self._records:
            self._seen.add(key)

    def _record(self, inputs: list[Any]) -> _Graph | None:
        torch.cuda.empty_cache()
        most_needed = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
        total = torch.cuda.get_device_properties(self._device).total_memory
        if torch.cuda.memory_reserved() + most_needed > _MAX_MEMORY_SHARE * total:
            return None
        graph = _Graph(torch.cuda.CUDAGraph(), [each.clone() if isinstance(each, Tensor) else each for each in inputs])
        # NCCL's watchdog calls CUDA from a thread of its own.
        with torch.cuda.graph(graph.kernels, self._pool, capture_error_mode="thread_local"):
            self._function(*graph.inputs)
        return graph
