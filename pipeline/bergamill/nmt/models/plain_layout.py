"""A CPU's training in plain PyTorch operators: the fastest such layout that was found, as a peer for the loops."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from bergamill.nmt.batches import Batch
from bergamill.nmt.models.packed_layout import PackedLayout
from bergamill.nmt.models.transformer import Transformer


class PlainLayout(PackedLayout):
    """One batch with its padding. Attention is two products in float32, which beats PyTorch's fused kernel here."""

    def __init__(self, model: Transformer, batch: Batch, dtype: torch.dtype, alphas: Mapping[str, float]) -> None:
        super().__init__(model, [batch], dtype, alphas)
        self.src_slots = np.arange(batch.src.size)
        self.trg_slots = np.arange(batch.trg.size)
        self._sentences, trg_length = batch.trg.shape
        self._src_bias = torch.where(torch.from_numpy(batch.src_mask), 0.0, -math.inf)[:, None, None]
        self._causal_bias = torch.full((trg_length, trg_length), -math.inf).triu(1)

    def _by_head(self, x: Tensor, heads: int) -> Tensor:
        by_head = x.view(self._sentences, -1, heads, x.size(1) // heads).transpose(1, 2)
        return by_head.to(torch.float32, memory_format=torch.contiguous_format)

    def _weights(self, queries: Tensor, keys: Tensor, heads: int, bias: Tensor) -> Tensor:
        scores = self._by_head(queries, heads) @ self._by_head(keys, heads).mT
        return torch.add(bias, scores, alpha=(queries.size(1) / heads) ** -0.5).softmax(-1)

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        mixed = self._weights(queries, keys, self.heads, bias) @ self._by_head(values, self.heads)
        return mixed.transpose(1, 2).to(self._dtype, memory_format=torch.contiguous_format).reshape(queries.shape)

    def attend_within_source(self, projected: Tensor) -> Tensor:
        queries, keys, values = projected.chunk(3, dim=1)
        return self._attend(queries, keys, values, self._src_bias)

    def attend_within_target(self, projected: Tensor) -> Tensor:
        queries, keys, values = projected.chunk(3, dim=1)
        return self._attend(queries, keys, values, self._causal_bias)

    def attend_to_source(self, queries: Tensor, memory: Tensor) -> Tensor:
        keys, values = memory.chunk(2, dim=1)
        return self._attend(queries, keys, values, self._src_bias)

    def attention_weights(self, queries: Tensor, keys: Tensor, heads: int, from_target: bool) -> Tensor:
        return self._weights(queries, keys, heads, self._src_bias).flatten()

    def ssru(self, projected: Tensor) -> Tensor:
        candidates, logits = projected.float().view(self._sentences, -1, projected.size(1)).chunk(2, dim=-1)
        cell = torch.zeros_like(candidates[:, 0])
        cells = []
        for candidate, gate in zip(candidates.unbind(1), logits.sigmoid().unbind(1), strict=True):
            cell = torch.lerp(candidate, cell, gate)
            cells.append(cell)
        return torch.stack(cells, dim=1).relu().flatten(0, 1)
