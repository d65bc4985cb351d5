"""The layout of a GPU's training. It is apart from the others because it needs Triton, which a CPU does not."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count, islice
from typing import Any

import torch
from torch import Tensor

from bergamill.nmt.models import triton_rows
from bergamill.nmt.models.blocks import Product
from bergamill.nmt.models.cross_entropy import ChunkedCrossEntropy
from bergamill.nmt.models.layouts import NORM_EPSILON, Rows
from bergamill.nmt.models.model import QuantizableLinear
from bergamill.nmt.models.packed_layout import PackedLayout, bias_of
from bergamill.nmt.models.packed_pairs import PackedPairs
from bergamill.nmt.models.transformer import Transformer
from bergamill.nmt.models.triton_attention import Attention, Spans

# Chunks bound the memory of the logits, and keep sums over their rows within float16's range.
_CHUNK_ROWS = 8192


def _converted(tensors: Sequence[Tensor], dtype: torch.dtype) -> list[Tensor]:
    """Return copies that lie one after another in memory. A few launches make them all."""
    sizes = [each.numel() for each in tensors]
    parts = tensors[0].new_empty(sum(sizes), dtype=dtype).split(sizes)
    copies = [part.view(each.shape) for part, each in zip(parts, tensors, strict=True)]
    torch._foreach_copy_(copies, list(tensors))
    return copies


class _Joined(torch.autograd.Function):
    """Casts float32 tensors, and joins them along their first axis in groups of these sizes."""

    @staticmethod
    def forward(ctx: Any, dtype: torch.dtype, groups: list[int], *tensors: Tensor) -> tuple[Tensor, ...]:
        copies = iter(_converted(tensors, dtype))
        members = [list(islice(copies, count)) for count in groups]
        ctx.lengths = [list(map(len, group)) for group in members]
        return tuple(
            first.as_strided((sum(lengths), *first.shape[1:]), first.stride())
            for (first, *_), lengths in zip(members, ctx.lengths, strict=True)
        )

    @staticmethod
    def backward(ctx: Any, *grad_output: Tensor) -> tuple[Tensor | None, ...]:
        joined = zip(_converted(grad_output, torch.float32), ctx.lengths, strict=True)
        return None, None, *(part for gradient, lengths in joined for part in gradient.split(lengths))


def _joined_weights(products: list[Product], dtype: torch.dtype) -> dict[Product, tuple[Tensor, Tensor]]:
    """Return each product's weight and bias."""
    groups = [len(layers) for layers in products]
    weights = _Joined.apply(dtype, groups, *(layer.weight for layers in products for layer in layers))
    biases = _Joined.apply(dtype, groups, *(bias_of(layer) for layers in products for layer in layers))
    return dict(zip(products, zip(weights, biases, strict=True), strict=True))


class TritonLayout(PackedLayout):
    """Triton's kernels do all that lies between the matrix products. The pairs must be packed coarsely."""

    goes_by_rows = True

    def __init__(self, model: Transformer, pairs: PackedPairs, dtype: torch.dtype, alphas: Mapping[str, float]) -> None:
        super().__init__(model, pairs, dtype, alphas)
        self._weights = _joined_weights(model.products(), dtype)
        self._within_source = Spans.of(pairs.src_sentences, pairs.src_sentences)
        self._to_source = Spans.of(pairs.trg_sentences, pairs.src_sentences)
        self._seed = torch.randint(1 << 62, (1,), device=pairs.src.device)
        self._salts = count()

    @cached_property
    def _within_target(self) -> Spans:
        return Spans.of(self._pairs.trg_sentences, self._pairs.trg_sentences, causal=True)

    @cached_property
    def _target_ends(self) -> Tensor:
        return Spans.of(self._pairs.trg_sentences, self._pairs.trg_sentences).ends

    def project(self, x: Tensor | Rows, *layers: QuantizableLinear) -> Tensor:
        return triton_rows.Linear.apply(self._input(x, layers[0]), *self._weights[layers], False)

    def project_and_activate(self, x: Rows, layer: QuantizableLinear, activation: str) -> Tensor:
        if activation != "relu":
            return super().project_and_activate(x, layer, activation)
        return triton_rows.Linear.apply(self._input(x, layer), *self._weights[layer,], True)

    def attend_within_source(self, projected: Tensor) -> Tensor:
        return Attention.apply(projected, None, self._within_source, self.heads)[0]

    def attend_within_target(self, projected: Tensor) -> Tensor:
        return Attention.apply(projected, None, self._within_target, self.heads)[0]

    def attend_to_source(self, queries: Tensor, memory: Tensor) -> Tensor:
        return Attention.apply(queries, memory, self._to_source, self.heads)[0]

    def attention_at(self, queries: Tensor, keys: Tensor, from_target: bool, rows: Tensor, key_rows: Tensor) -> Tensor:
        heads = key_rows.size(1)
        size = queries.size(1) // heads
        spans = self._to_source if from_target else self._within_source
        _, log_sums = Attention.apply(queries.contiguous(), torch.cat([keys, keys], dim=1), spans, heads)
        key_places = key_rows * heads + torch.arange(heads, device=rows.device)
        own_queries = queries.float().index_select(0, rows).view(-1, heads, size)
        own_keys = keys.float().reshape(-1, size).index_select(0, key_places.flatten()).view(-1, heads, size)
        scores = (own_queries * own_keys).sum(-1) * size**-0.5
        # A filler row has no softmax to bound its score.
        return (scores - log_sums.T.index_select(0, rows)).clamp(max=1).exp()

    def ssru(self, projected: Tensor) -> Tensor:
        return triton_rows.Ssru.apply(projected, self._pairs.trg_positions, self._target_ends)

    def add_norm(self, x: Rows, change: Tensor, dropout_rate: float, scale: Tensor, bias: Tensor) -> Rows:
        dropout = (float(dropout_rate), self._seed, next(self._salts))
        return Rows(*triton_rows.AddNorm.apply(x.exact, change, scale, bias, *dropout, NORM_EPSILON))

    @staticmethod
    def cross_entropy(
        hidden: Tensor, weight: Tensor, bias: Tensor, labels: Tensor, counts: Tensor, smoothing: float
    ) -> Tensor:
        chunk_loss = triton_rows.chunk_loss
        return ChunkedCrossEntropy.apply(hidden, weight, bias, labels, counts, smoothing, chunk_loss, _CHUNK_ROWS)
