"""The output layer and its loss in one operation, so that the logits of a whole batch never exist."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from bergamill.nmt.models.kernels import add_product, matmul

# Takes a chunk's inputs, the weight, the bias, the chunk's labels and counts, the smoothing, and the bias's gradient
# to add to. Returns the chunk's summed loss, and its gradient at the logits.
ChunkLoss = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor, float, Tensor], tuple[Tensor, Tensor]]


class ChunkedCrossEntropy(torch.autograd.Function):
    """See `PackedLayout.cross_entropy`. Gradients are taken in the forward pass, `chunk_rows` at a time."""

    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor,
        labels: Tensor,
        counts: Tensor,
        smoothing: float,
        chunk_loss: ChunkLoss,
        chunk_rows: int,
    ) -> Tensor:
        cast_weight = weight.to(hidden.dtype)
        grad_weight = torch.zeros_like(weight)
        grad_bias = torch.zeros_like(bias)
        grad_hidden = []
        losses = []
        chunks = zip(*(column.split(chunk_rows) for column in (hidden, labels, counts)), strict=True)
        for inputs, own_labels, own_counts in chunks:
            loss, grad_logits = chunk_loss(inputs, cast_weight, bias, own_labels, own_counts, smoothing, grad_bias)
            losses.append(loss)
            grad_hidden.append(matmul(grad_logits, cast_weight))
            add_product(grad_weight, grad_logits.T, inputs)
        ctx.save_for_backward(torch.cat(grad_hidden), grad_weight, grad_bias)
        return torch.stack(losses).sum()

    @staticmethod
    def backward(ctx: Any, *grad_loss: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient.float() * grad_loss[0] for gradient in ctx.saved_tensors), None, None, None, None, None
