"""A transformer's input: scaled embeddings, with the signal of their positions."""

import math
from functools import cache
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from bergamill.nmt.models.positions import position_table


class Pieces(NamedTuple):
    """Ids, and their positions in their sentences: both [rows], or [batch, length] and [length]."""

    ids: Tensor
    positions: Tensor
    # No position is higher. Reading that from a tensor would make the host wait for a GPU.
    last_position: int

    @classmethod
    def padded(cls, ids: Tensor, start: int = 0) -> "Pieces":
        """Return [batch, length] ids, of which the first column has the position `start`."""
        end = start + ids.size(1)
        return cls(ids, torch.arange(start, end, device=ids.device), end - 1)


@cache
def _position_table(length: int, width: int, device: torch.device) -> Tensor:
    return torch.from_numpy(position_table(length, width)).to(device)


def _position_signal(pieces: Pieces, width: int) -> Tensor:
    # The table's length is a power of two, so that few tables are cached.
    table = _position_table(1 << pieces.last_position.bit_length(), width, pieces.ids.device)
    return table.index_select(0, pieces.positions)


def table_rows(ids: Tensor, table: Tensor) -> Tensor:
    """Look pieces up. A CPU's gradient is sparse, since a batch has few of the rows. A card could not replay that."""
    return F.embedding(ids, table, sparse=table.is_cpu)


def embed_source(pieces: Pieces, table: Tensor) -> Tensor:
    width = table.size(1)
    return torch.add(_position_signal(pieces, width), table_rows(pieces.ids, table), alpha=math.sqrt(width))


def embed_target(previous: Pieces, table: Tensor) -> Tensor:
    """Embed the piece before each position. There is no start token: the first gets zeros, whatever its id."""
    width = table.size(1)
    is_later = previous.positions[:, None] > 0
    embedded = table_rows(previous.ids, table)
    return torch.addcmul(_position_signal(previous, width), embedded, is_later, value=math.sqrt(width))
