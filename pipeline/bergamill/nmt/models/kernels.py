"""Operations for which PyTorch's own kernels are slow at a translation model's sizes."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bergamill.toolchain import processor

_MIN_MASK_POOL = 1 << 20


def _suits_onednn(x: Tensor) -> bool:
    """Say whether to ask for oneDNN's product. In bfloat16, torch picks it by itself."""
    if x.device.type != "cpu" or x.dtype != torch.float32 or not x.numel() or torch.is_autocast_enabled("cpu"):
        return False
    return processor.onednn_is_faster()


def affine(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Compute `F.linear` with the fastest kernel, without gradients."""
    return processor.onednn_linear(x, weight, bias) if _suits_onednn(x) else F.linear(x, weight, bias)


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """Multiply two matrices, without gradients."""
    return affine(left, right.T, None)


def add_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    """Add the product of two matrices to a float32 one, without gradients."""
    if left.dtype == torch.float32 and not _suits_onednn(left):
        total.addmm_(left, right)
    else:
        total += matmul(left, right)


def batched_matmul(left: Tensor, right: Tensor) -> Tensor:
    """Compute `torch.bmm` with the fastest kernel, without gradients."""
    return torch.stack(list(map(matmul, left, right))) if _suits_onednn(left) else left @ right


def add_batched_product(start: Tensor, left: Tensor, right: Tensor, beta: float, alpha: float) -> Tensor:
    """Compute `torch.baddbmm` with the fastest kernel, without gradients."""
    if _suits_onednn(left):
        return batched_matmul(left, right).mul_(alpha).add_(start, alpha=beta)
    return torch.baddbmm(start, left, right, beta=beta, alpha=alpha)


class _FastLinear(torch.autograd.Function):
    """A linear layer whose three products, one forward and two backward, all use the fastest kernel."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        rows = x.flatten(0, -2)
        ctx.save_for_backward(rows, weight)
        return affine(x.contiguous(), weight, bias)

    @staticmethod
    def backward(ctx: Any, *grad_output: Tensor) -> tuple[Tensor | None, ...]:
        rows, weight = ctx.saved_tensors
        grad_rows = grad_output[0].flatten(0, -2)
        grad_x = matmul(grad_rows, weight).unflatten(0, grad_output[0].shape[:-1])
        grad_weight = matmul(grad_rows.T, rows)
        grad_bias = grad_rows.sum(0) if ctx.needs_input_grad[2] else None
        return grad_x, grad_weight, grad_bias


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Compute `F.linear`, with faster kernels while a CPU trains."""
    if weight.requires_grad and _suits_onednn(x):
        return _FastLinear.apply(x, weight, bias)
    return F.linear(x, weight, bias)


@lru_cache(maxsize=4)
def _mask_pool(rate: float, size: int) -> Tensor:
    kept = np.random.default_rng(0).random(size, np.float32) >= rate
    return torch.from_numpy(kept * np.float32(1 / (1 - rate)))


def dropout_mask(like: Tensor, rate: float) -> Tensor:
    """Return a window at a random place in one long mask. A CPU takes longer to draw a mask than to apply it."""
    count = like.numel()
    pool = _mask_pool(rate, max(_MIN_MASK_POOL, 2 << count.bit_length()))
    start = int(torch.randint(len(pool) - count, ()))
    return pool[start : start + count].view(like.shape)


def dropout(x: Tensor, rate: float) -> Tensor:
    """Apply dropout, by the state of torch's generator."""
    if not rate:
        return x
    return x * dropout_mask(x, rate) if x.device.type == "cpu" else F.dropout(x, rate)


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, causal: bool) -> Tensor:
    """Apply attention to tensors of [batch, heads, length, width / heads]. The mask is true where it may go."""
    if queries.device.type != "cpu":
        return F.scaled_dot_product_attention(queries, keys, values, mask, is_causal=causal)
    # For sentences, the CPU's fused kernel is ten times slower in bfloat16 than in float32.
    with torch.autocast("cpu", enabled=False):
        return F.scaled_dot_product_attention(queries.float(), keys.float(), values.float(), mask, is_causal=causal)


def round_input(x: Tensor, alpha: float) -> Tensor:
    """Round and clip a product's input as the engine does. The gradient passes wherever nothing was clipped."""
    return torch.fake_quantize_per_tensor_affine(x, 1 / alpha, 0, -127, 127)
