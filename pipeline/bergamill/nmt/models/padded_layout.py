"""The plain layout: [batch, length, width], with the whole target or with one step of a search."""

from collections.abc import Sequence

import torch
from torch import Tensor

from bergamill.nmt.models.kernels import attend
from bergamill.nmt.models.layouts import Layout, Rows
from bergamill.nmt.models.model import QuantizableLinear


class PaddedLayout(Layout):
    """One pass over a batch. Layers are called as modules, so autocast and the hooks of 8-bit emulation apply."""

    def __init__(self, heads: int, mask: Tensor, history: Sequence[Tensor] = ()) -> None:
        """`mask` is [batch, 1, 1 or source, source], and true where attention may go.

        With the `history` that the pass before has left, the target is the one position after that pass's.
        """
        super().__init__(heads)
        self._mask = mask
        self._past = iter(history)
        # For each decoder layer so far: the keys and values of all positions, or the SSRU's last cell.
        self.history: list[Tensor] = []

    def rows(self, exact: Tensor) -> Rows:
        return Rows(exact, exact)

    def project(self, x: Tensor | Rows, *layers: QuantizableLinear) -> Tensor:
        inputs = x.exact if isinstance(x, Rows) else x
        outputs = [layer(inputs) for layer in layers]
        return torch.cat(outputs, dim=-1) if len(outputs) > 1 else outputs[0]

    def _attend(self, queries: Tensor, memory: Tensor, mask: Tensor | None, causal: bool = False) -> Tensor:
        """`memory` is [batch, 2 * heads, length, width / heads]: the heads' keys, and then their values."""
        keys, values = memory.chunk(2, dim=1)
        return attend(_split_heads(queries, self.heads), keys, values, mask, causal).transpose(1, 2).flatten(2)

    def _queries_and_memory(self, projected: Tensor) -> tuple[Tensor, Tensor]:
        width = projected.size(-1) // 3
        queries, memory = projected.split([width, 2 * width], dim=-1)
        return queries, _split_heads(memory, 2 * self.heads)

    def attend_within_source(self, projected: Tensor) -> Tensor:
        return self._attend(*self._queries_and_memory(projected), self._mask)

    def attend_within_target(self, projected: Tensor, remembered: Tensor | None = None) -> Tensor:
        """From the second step on, `remembered` keys and values stand in for those that `projected` has."""
        queries, memory = self._queries_and_memory(projected)
        seen = memory if remembered is None else _split_heads(remembered, 2 * self.heads)
        past = next(self._past, None)
        if past is not None:
            seen = torch.cat([past, seen], dim=2)
            memory = seen
        self.history.append(seen)
        return self._attend(queries, memory, None, causal=past is None)

    def attend_to_source(self, queries: Tensor, memory: Tensor) -> Tensor:
        # A sentence's hypotheses ask as one row of queries, so its keys need not be repeated.
        by_sentence = queries.reshape(len(memory), -1, queries.size(-1))
        return self._attend(by_sentence, _split_heads(memory, 2 * self.heads), self._mask).reshape(queries.shape)

    def ssru(self, projected: Tensor) -> Tensor:
        candidates, logits = projected.float().chunk(2, dim=-1)
        cell = next(self._past, None)
        if cell is None:
            cell = torch.zeros_like(candidates[:, 0])
        cells = ssru_cells(candidates, logits, cell)
        self.history.append(cells[:, -1])
        return cells.relu()


def ssru_cells(candidates: Tensor, logits: Tensor, cell: Tensor) -> Tensor:
    """Return an SSRU's cells after the one given. They and its inputs are [batch, length, width]."""
    cells = []
    for candidate, gate in zip(candidates.unbind(1), logits.sigmoid().unbind(1), strict=True):
        cell = torch.lerp(candidate, cell, gate)
        cells.append(cell)
    return torch.stack(cells, dim=1)


def _split_heads(x: Tensor, heads: int) -> Tensor:
    """Turn [batch, length, width] into [batch, heads, length, width / heads]."""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)
