"""Training in plain PyTorch operators, which any device has."""

import math
from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from bergamill.nmt.models.packed_layout import PackedLayout
from bergamill.nmt.models.packed_pairs import PackedPairs
from bergamill.nmt.models.padded_layout import ssru_cells
from bergamill.nmt.models.transformer import Transformer


class PlainLayout(PackedLayout):
    """Rows are padded for attention, which is two products in float32."""

    def __init__(self, model: Transformer, pairs: PackedPairs, dtype: torch.dtype, alphas: Mapping[str, float]) -> None:
        super().__init__(model, pairs, dtype, alphas)
        self._src, self._trg = pairs.paddings()
        count = self._src.sentences
        hidden = pairs.counts.new_full((count * pairs.src_length,), -math.inf)
        self._src_bias = hidden.index_fill_(0, self._src.slots, 0).view(count, 1, 1, -1)
        self._causal_bias = pairs.counts.new_full((pairs.trg_length, pairs.trg_length), -math.inf).triu(1)

    def attention_weights(
        self, queries: Tensor, keys: Tensor, heads: int, from_target: bool, causal: bool = False
    ) -> Tensor:
        """Return [sentences, heads, queries, keys]."""
        own = self._trg if from_target else self._src
        scores = own.by_head(queries, heads) @ (self._trg if causal else self._src).by_head(keys, heads).mT
        bias = self._causal_bias if causal else self._src_bias
        return torch.add(bias, scores, alpha=(queries.size(1) / heads) ** -0.5).softmax(-1)

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, from_target: bool, causal: bool) -> Tensor:
        weights = self.attention_weights(queries, keys, self.heads, from_target, causal)
        mixed = weights @ (self._trg if causal else self._src).by_head(values, self.heads)
        by_row = mixed.transpose(1, 2).to(self._dtype, memory_format=torch.contiguous_format)
        return (self._trg if from_target else self._src).packed(by_row)

    def attend_within_source(self, projected: Tensor) -> Tensor:
        queries, keys, values = projected.chunk(3, dim=1)
        return self._attend(queries, keys, values, from_target=False, causal=False)

    def attend_within_target(self, projected: Tensor) -> Tensor:
        queries, keys, values = projected.chunk(3, dim=1)
        return self._attend(queries, keys, values, from_target=True, causal=True)

    def attend_to_source(self, queries: Tensor, memory: Tensor) -> Tensor:
        keys, values = memory.chunk(2, dim=1)
        return self._attend(queries, keys, values, from_target=True, causal=False)

    def attention_at(self, queries: Tensor, keys: Tensor, from_target: bool, rows: Tensor, key_rows: Tensor) -> Tensor:
        weights = self.attention_weights(queries, keys, key_rows.size(1), from_target)
        return self._weights_at(weights, from_target, rows, key_rows)

    def ssru(self, projected: Tensor) -> Tensor:
        candidates, logits = self._trg.padded(projected).float().chunk(2, dim=-1)
        return self._trg.packed(ssru_cells(candidates, logits, torch.zeros_like(candidates[:, 0]))).relu()

    @staticmethod
    def cross_entropy(
        hidden: Tensor, weight: Tensor, bias: Tensor, labels: Tensor, counts: Tensor, smoothing: float
    ) -> Tensor:
        logits = F.linear(hidden, weight.to(hidden.dtype), bias.to(hidden.dtype)).float()
        return F.cross_entropy(logits, labels, reduction="none", label_smoothing=smoothing) @ counts
