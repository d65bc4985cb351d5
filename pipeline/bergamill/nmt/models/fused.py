"""The compiled loops of a CPU's training, as operations that autograd can follow.

Tensors are [rows, width], in float32 or bfloat16. The loops run on one thread, and compute in float32.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from bergamill.nmt.models import attention_loops, row_loops
from bergamill.nmt.models.attention_loops import Sentences
from bergamill.nmt.models.kernels import matmul
from bergamill.nmt.models.small_products import COLUMNS, ROWS


def _array(x: Tensor | None, dtype: torch.dtype = torch.float32) -> np.ndarray:
    """Return a tensor as a loop takes it, which is a view if it is contiguous. None gives no rows of `dtype`."""
    if x is None:
        return np.empty((0, 0), np.uint16 if dtype == torch.bfloat16 else np.float32)
    x = x.detach().contiguous()
    return (x.view(torch.uint16) if x.dtype == torch.bfloat16 else x).numpy()


def _by_head(x: Tensor, heads: int, size: int) -> np.ndarray:
    return _array(x).reshape(len(x), x.size(1) // (heads * size), heads, size)


def _halves(x: Tensor) -> np.ndarray:
    return _array(x).reshape(len(x), 2, -1)


class Attention(torch.autograd.Function):
    """Attention from `x` to `memory`, or to itself if that is None. See `attention_loops.attend` for their parts.

    Returns the mixed values, or with `weights_only` [sentences, heads, queries, keys] with both lengths padded.
    """

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        memory: Tensor | None,
        sentences: Sentences,
        weights_shape: tuple[int, int, int, int],
        causal: bool,
        weights_only: bool,
    ) -> Tensor:
        count, heads, queries, keys = weights_shape
        size = x.size(1) // heads // (3 if memory is None else 1)
        weights = torch.empty(count, heads, queries + -queries % ROWS, keys + -keys % COLUMNS)
        out = x.new_empty(0 if weights_only else len(x), heads * size)
        ctx.size = size
        ctx.scratch = attention_loops.make_scratch(weights.numpy(), size)
        ctx.sentences = sentences
        ctx.weights_only = weights_only
        ctx.save_for_backward(x, memory, weights)
        x_parts, memory_parts, out_parts = (
            _by_head(each, heads, size) for each in (x, x if memory is None else memory, out)
        )
        attention_loops.attend(x_parts, memory_parts, sentences, causal, weights.numpy(), out_parts, ctx.scratch)
        return weights if weights_only else out

    @staticmethod
    def backward(ctx: Any, *grad_output: Tensor) -> tuple[Tensor | None, ...]:
        x, memory, weights = ctx.saved_tensors
        heads = weights.size(1)
        size = ctx.size
        if ctx.weights_only:
            grad_weights = grad_output[0].clone(memory_format=torch.contiguous_format)
            grad_out = x.new_empty(0, heads * size)
        else:
            grad_weights = torch.empty_like(weights[:1])
            grad_out = grad_output[0]
        # Rows that only fill the matrix are nobody's keys.
        grad_memory = x.new_zeros((x if memory is None else memory).shape)
        grad_x = grad_memory if memory is None else x.new_empty(x.shape)
        attention_loops.attend_backward(
            _by_head(x, heads, size),
            _by_head(x if memory is None else memory, heads, size),
            ctx.sentences,
            _array(weights),
            _array(grad_weights),
            _by_head(grad_out, heads, size),
            _by_head(grad_x, heads, size),
            _by_head(grad_memory, heads, size),
            ctx.scratch,
        )
        return grad_x, None if memory is None else grad_memory, None, None, None, None


class AddNorm(torch.autograd.Function):
    """The layer norm of `x + change * mask`: in float32, and also in the type of `change` if that is another."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, change: Tensor, mask: Tensor | None, scale: Tensor, bias: Tensor, epsilon: float
    ) -> tuple[Tensor, Tensor | None]:
        out = x.new_empty(x.shape)
        cast = None if change.dtype == x.dtype else change.new_empty(x.shape)
        normalized = x.new_empty(x.shape)
        factors = x.new_empty(len(x))
        ctx.dtype = change.dtype
        ctx.save_for_backward(mask, scale, normalized, factors)
        ctx.set_materialize_grads(False)
        inputs = (_array(x), _array(change), _array(mask), _array(scale), _array(bias))
        row_loops.add_norm(*inputs, epsilon, _array(normalized), factors.numpy(), _array(out), _array(cast))
        return out, cast

    @staticmethod
    def backward(ctx: Any, *grad_output: Tensor | None) -> tuple[Tensor | None, ...]:
        mask, scale, normalized, factors = ctx.saved_tensors
        grad_x = torch.empty_like(normalized)
        grad_change = torch.empty_like(normalized, dtype=ctx.dtype)
        grad_scale = torch.zeros_like(scale)
        grad_bias = torch.zeros_like(scale)
        row_loops.add_norm_backward(
            _array(grad_output[0]),
            _array(grad_output[1], ctx.dtype),
            _array(mask),
            _array(scale),
            _array(normalized),
            factors.numpy(),
            *map(_array, (grad_x, grad_change, grad_scale, grad_bias)),
        )
        return grad_x, grad_change, None, grad_scale, grad_bias, None


class Ssru(torch.autograd.Function):
    """An SSRU's output, from [rows, 2 * width] of candidates and the gates' logits."""

    @staticmethod
    def forward(ctx: Any, projected: Tensor, starts: np.ndarray) -> Tensor:
        out = projected.new_empty(len(projected), projected.size(1) // 2)
        gates = torch.empty(out.shape)
        cells = torch.empty(out.shape)
        ctx.starts = starts
        ctx.save_for_backward(projected, gates, cells)
        row_loops.ssru(_halves(projected), starts, _array(gates), _array(cells), _array(out))
        return out

    @staticmethod
    def backward(ctx: Any, *grad_output: Tensor) -> tuple[Tensor | None, ...]:
        projected, gates, cells = ctx.saved_tensors
        grad = projected.new_empty(projected.shape)
        grad_cell = np.empty(cells.size(1), np.float32)
        row_loops.ssru_backward(
            _halves(projected),
            ctx.starts,
            _array(gates),
            _array(cells),
            _array(grad_output[0]),
            _halves(grad),
            grad_cell,
        )
        return grad, None


def chunk_loss(
    inputs: Tensor, weight: Tensor, bias: Tensor, labels: Tensor, counts: Tensor, smoothing: float, grad_bias: Tensor
) -> tuple[Tensor, Tensor]:
    """See `cross_entropy.ChunkLoss`."""
    logits = matmul(inputs, weight.T).contiguous()
    scratch = np.empty(len(bias), np.float32)
    loss = row_loops.cross_entropy(
        _array(logits), _array(bias), labels.numpy(), counts.numpy(), smoothing, _array(grad_bias), scratch
    )
    return torch.tensor(loss), logits
