"""Count on a CPU the reads by the host, which would keep a GPU idle."""

import torch
from torch.overrides import TorchFunctionMode


class HostReads(TorchFunctionMode):
    """Counts the calls at which the host would wait for a GPU."""

    count = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = getattr(function, "__name__", "")
        indices = args[1] if name in ("__getitem__", "__setitem__") else ()
        indices = indices if isinstance(indices, tuple) else (indices,)
        has_mask = any(isinstance(index, torch.Tensor) and index.dtype == torch.bool for index in indices)
        self.count += has_mask or name in ("cpu", "item", "tolist", "nonzero", "__bool__", "__float__", "__int__")
        return function(*args, **kwargs or {})
