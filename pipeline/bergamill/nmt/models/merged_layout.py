"""The layout of a GPU's training."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bergamill.nmt.batches import Batch
from bergamill.nmt.models.blocks import Product
from bergamill.nmt.models.kernels import parallel_scan
from bergamill.nmt.models.packed_layout import PackedLayout, bias_of
from bergamill.nmt.models.transfer import joined, to_device
from bergamill.nmt.models.transformer import Transformer

# A GPU's attention kernel copies a mask whose rows are not a multiple of this.
_MASK_MULTIPLE = 16


def _key_bias(mask: np.ndarray) -> np.ndarray:
    return np.where(mask, np.float32(0), np.float32(-math.inf))


def _joined_weights(products: list[Product], dtype: torch.dtype) -> dict[Product, tuple[Tensor, Tensor]]:
    """Return each product's weight and bias. They are parts of one tensor, so that one launch casts them all."""
    tensors = []
    sizes = []
    for layers in products:
        tensors += [layer.weight.flatten() for layer in layers]
        tensors += [bias_of(layer) for layer in layers]
        outputs = sum(layer.out_features for layer in layers)
        sizes += [outputs * layers[0].in_features, outputs]
    parts = torch.cat(tensors).to(dtype).split(sizes)
    pairs = zip(products, parts[::2], parts[1::2], strict=True)
    return {layers: (weight.view(len(bias), -1), bias) for layers, weight, bias in pairs}


class MergedLayout(PackedLayout):
    """Several batches, each with its own padding. Only attention is launched for each of them."""

    def __init__(
        self, model: Transformer, batches: Sequence[Batch], dtype: torch.dtype, alphas: Mapping[str, float]
    ) -> None:
        super().__init__(model, batches, dtype, alphas)
        self._weights = _joined_weights(model.products(), dtype)
        self._src_shapes = [batch.src.shape for batch in batches]
        self._trg_shapes = [batch.trg.shape for batch in batches]
        self.src_slots = np.arange(sum(batch.src.size for batch in batches))
        self.trg_slots = np.arange(sum(batch.trg.size for batch in batches))
        masks = [np.pad(batch.src_mask, ((0, 0), (0, -batch.src.shape[1] % _MASK_MULTIPLE))) for batch in batches]
        biases = to_device(_key_bias(joined(masks)), self._device).to(dtype).split([mask.size for mask in masks])
        self._src_biases = [
            bias.view(sentences, 1, 1, -1)[..., :length]
            for bias, (sentences, length) in zip(biases, self._src_shapes, strict=True)
        ]
        is_later = joined([np.indices(shape)[1] > 0 for shape in self._trg_shapes])
        self._follows_a_row = to_device(is_later[:, None], self._device)

    def _weight_and_bias(self, layers: Product) -> tuple[Tensor, Tensor]:
        return self._weights[layers]

    @staticmethod
    def _padded(x: Tensor, shapes: list[tuple[int, ...]], heads: int) -> list[Tensor]:
        """View [rows, heads * size] as [batch, heads, length, size] for each batch."""
        pieces = x.split([math.prod(shape) for shape in shapes]) if len(shapes) > 1 else [x]
        return [piece.view(*shape, heads, -1).transpose(1, 2) for piece, shape in zip(pieces, shapes, strict=True)]

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, from_target: bool, causal: bool) -> Tensor:
        key_shapes = self._trg_shapes if causal else self._src_shapes
        each_batch = zip(
            self._padded(queries, self._trg_shapes if from_target else self._src_shapes, self.heads),
            self._padded(keys, key_shapes, self.heads),
            self._padded(values, key_shapes, self.heads),
            self._src_biases,
            strict=True,
        )
        rows = []
        for query, key, value, bias in each_batch:
            mixed = F.scaled_dot_product_attention(query, key, value, None if causal else bias, is_causal=causal)
            rows.append(mixed.transpose(1, 2).reshape(-1, queries.size(1)))
        return torch.cat(rows) if len(rows) > 1 else rows[0]

    def attend_within_source(self, projected: Tensor) -> Tensor:
        queries, keys, values = projected.chunk(3, dim=1)
        return self._attend(queries, keys, values, from_target=False, causal=False)

    def attend_within_target(self, projected: Tensor) -> Tensor:
        queries, keys, values = projected.chunk(3, dim=1)
        return self._attend(queries, keys, values, from_target=True, causal=True)

    def attend_to_source(self, queries: Tensor, memory: Tensor) -> Tensor:
        keys, values = memory.chunk(2, dim=1)
        return self._attend(queries, keys, values, from_target=True, causal=False)

    def attention_weights(self, queries: Tensor, keys: Tensor, heads: int, from_target: bool) -> Tensor:
        scaled = queries.float() * (queries.size(1) / heads) ** -0.5
        each_batch = zip(
            self._padded(scaled, self._trg_shapes if from_target else self._src_shapes, heads),
            self._padded(keys.float(), self._src_shapes, heads),
            self._src_biases,
            strict=True,
        )
        return torch.cat([(query @ key.mT + bias).softmax(-1).flatten() for query, key, bias in each_batch])

    def ssru(self, projected: Tensor) -> Tensor:
        candidates, logits = projected.float().chunk(2, dim=1)
        gates = logits.sigmoid()
        longest = max(length for _, length in self._trg_shapes)
        return parallel_scan(gates * self._follows_a_row, candidates - gates * candidates, longest).relu()
