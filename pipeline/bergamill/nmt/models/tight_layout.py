"""The layout of a CPU's training. It is apart from the others because it needs Numba, which a GPU does not."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from bergamill.nmt.batches import Batch
from bergamill.nmt.models import fused
from bergamill.nmt.models.kernels import dropout_mask
from bergamill.nmt.models.layouts import NORM_EPSILON, Rows
from bergamill.nmt.models.packed_layout import PackedLayout
from bergamill.nmt.models.transformer import Transformer

# oneDNN compiles a kernel for each shape of product, so the number of rows is a multiple of this.
_ROW_MULTIPLE = 16


def _slots_and_starts(used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the slots that get a row, and the row at which each sentence starts or the last one ends."""
    filled = used.flatten()
    filled[np.flatnonzero(~filled)[: -filled.sum() % _ROW_MULTIPLE]] = True
    return np.flatnonzero(filled), np.cumsum([0, *filled.reshape(used.shape).sum(1)])


class TightLayout(PackedLayout):
    """One batch without its padding. Compiled loops do all that lies between the matrix products."""

    def __init__(self, model: Transformer, batch: Batch, dtype: torch.dtype, alphas: Mapping[str, float]) -> None:
        super().__init__(model, [batch], dtype, alphas)
        needed = batch.trg_mask.copy()
        needed[batch.links[:, 0], batch.links[:, 2]] = True
        needed[:, 0] = True
        self.src_slots, src_starts = _slots_and_starts(batch.src_mask)
        self.trg_slots, trg_starts = _slots_and_starts(np.logical_or.accumulate(needed[:, ::-1], axis=1)[:, ::-1])
        src_lengths = batch.src_mask.sum(1)
        self._within_source = src_starts, src_starts, src_lengths
        self._within_target = trg_starts, trg_starts, np.diff(trg_starts)
        self._to_source = trg_starts, src_starts, src_lengths
        self._trg_starts = trg_starts
        self._sentences, self._src_length = batch.src.shape
        self._trg_length = batch.trg.shape[1]

    def attend_within_source(self, projected: Tensor) -> Tensor:
        shape = self._sentences, self.heads, self._src_length, self._src_length
        return fused.Attention.apply(projected, None, self._within_source, shape, False, False)

    def attend_within_target(self, projected: Tensor) -> Tensor:
        shape = self._sentences, self.heads, self._trg_length, self._trg_length
        return fused.Attention.apply(projected, None, self._within_target, shape, True, False)

    def attend_to_source(self, queries: Tensor, memory: Tensor) -> Tensor:
        shape = self._sentences, self.heads, self._trg_length, self._src_length
        return fused.Attention.apply(queries, memory, self._to_source, shape, False, False)

    def attention_weights(self, queries: Tensor, keys: Tensor, heads: int, from_target: bool) -> Tensor:
        length = self._trg_length if from_target else self._src_length
        sentences = self._to_source if from_target else self._within_source
        shape = self._sentences, heads, length, self._src_length
        return fused.Attention.apply(queries, keys, sentences, shape, False, True)[
            :, :, :length, : self._src_length
        ].flatten()

    def ssru(self, projected: Tensor) -> Tensor:
        return fused.Ssru.apply(projected, self._trg_starts)

    def add_norm(self, x: Rows, change: Tensor, dropout_rate: float, scale: Tensor, bias: Tensor) -> Rows:
        mask = dropout_mask(change, dropout_rate) if dropout_rate else None
        exact, cast = fused.AddNorm.apply(x.exact, change, mask, scale, bias, NORM_EPSILON)
        return Rows(exact, exact if cast is None else cast)
