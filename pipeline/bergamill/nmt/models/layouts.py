"""What a transformer asks of the way in which its sentences lie in tensors.

| Layout | Rows | For |
|---|---|---|
| `PaddedLayout` | [batch, length, width] | Scoring and search. It is the plain one, to which tests hold the others |
| `TightLayout` | [rows, width] | Training on a CPU, in loops that Numba compiles |
| `TritonLayout` | [rows, width] | Training on a GPU, in kernels that Triton compiles |
| `PlainLayout` | [rows, width] | Training on a GPU that Triton cannot serve |
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from bergamill.nmt.models.kernels import dropout
from bergamill.nmt.models.model import QuantizableLinear

NORM_EPSILON = 1e-6
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    # In place saves a pass over memory. A padded product is a view, on which autograd forbids that.
    "relu": lambda x: F.relu(x, inplace=x.ndim == 2),
    "swish": F.silu,
    # Marian's approximation.
    "gelu": lambda x: x * torch.sigmoid(1.702 * x),
}


class Rows(NamedTuple):
    """What passes from block to block: a row for each piece in float32, and the same as the products take it."""

    exact: Tensor
    cast: Tensor


class Layout(ABC):
    """The operations of a transformer that must know where sentences are, or that a device wants done its own way."""

    def __init__(self, heads: int) -> None:
        self.heads = heads

    @abstractmethod
    def rows(self, exact: Tensor) -> Rows:
        """Make a tensor ready for the products."""

    @abstractmethod
    def project(self, x: Tensor | Rows, *layers: QuantizableLinear) -> Tensor:
        """Return the outputs of layers that read one input, side by side."""

    def project_and_activate(self, x: Rows, layer: QuantizableLinear, activation: str) -> Tensor:
        return _ACTIVATIONS[activation](self.project(x, layer))

    @abstractmethod
    def attend_within_source(self, projected: Tensor) -> Tensor:
        """Apply the encoder's attention to source rows of queries, keys and values, side by side."""

    @abstractmethod
    def attend_within_target(self, projected: Tensor) -> Tensor:
        """Apply causal attention to target rows of queries, keys and values, side by side."""

    @abstractmethod
    def attend_to_source(self, queries: Tensor, memory: Tensor) -> Tensor:
        """Apply attention from target rows to source rows of keys and values, side by side."""

    @abstractmethod
    def ssru(self, projected: Tensor) -> Tensor:
        """Run an SSRU along each target, from rows of candidates and the gates' logits, side by side."""

    def add_norm(self, x: Rows, change: Tensor, dropout_rate: float, scale: Tensor, bias: Tensor) -> Rows:
        """Return the layer norm of `x` plus what dropout leaves of `change`."""
        total = x.exact + dropout(change, dropout_rate)
        return self.rows(F.layer_norm(total, scale.shape, scale, bias, NORM_EPSILON))
