"""Attention over packed rows on a GPU. A program takes a tile of rows, whichever sentences they belong to.

PyTorch's kernels give each sentence a tile of 64 or 128 rows, most of which is empty.
"""

from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

# The fastest of twelve settings on an H200, with heads of 32 and 64.
_TILE = 16
_WARPS = 1
_STAGES = 2


class Spans(NamedTuple):
    """Query row n sees the keys from `firsts[n]` up to `ends[n]`. Neither falls from one row to the next."""

    firsts: Tensor
    ends: Tensor
    # The same for the queries that see each key.
    first_queries: Tensor
    end_queries: Tensor

    @classmethod
    def of(cls, query_sentences: Tensor, key_sentences: Tensor, causal: bool = False) -> "Spans":
        """Return the spans within sentences. The last sentence only fills, and sees nothing."""
        firsts = torch.searchsorted(key_sentences, query_sentences, out_int32=True)
        ends = torch.searchsorted(key_sentences, query_sentences, right=True, out_int32=True)
        keys = torch.arange(len(key_sentences), dtype=torch.int32, device=firsts.device)
        ends = torch.minimum(keys + 1 if causal else ends, firsts[-1])
        first_queries = torch.searchsorted(ends, keys, right=True, out_int32=True)
        return cls(firsts, ends, first_queries, torch.searchsorted(firsts, keys, right=True, out_int32=True))


@triton.constexpr_function
def _padded(size):
    """Return the least width of a product's tile that holds a head."""
    return max(16, triton.next_power_of_2(size))


@triton.jit
def _head_of(matrix, stride, rows, end, SIZE: tl.constexpr):
    """Return the addresses of this program's head in the rows before `end`, and the mask of those that exist."""
    columns = tl.arange(0, _padded(SIZE))[None, :]
    addresses = matrix + rows[:, None] * stride + tl.program_id(0) * SIZE + columns
    return addresses, (rows[:, None] < end) & (columns < SIZE)


@triton.jit
def _read(matrix, stride, rows, end, SIZE: tl.constexpr):
    addresses, exists = _head_of(matrix, stride, rows, end, SIZE)
    return tl.load(addresses, exists, other=0.0)


@triton.jit
def _write(matrix, stride, rows, end, tile, SIZE: tl.constexpr):
    addresses, exists = _head_of(matrix, stride, rows, end, SIZE)
    tl.store(addresses, tile, exists)


@triton.jit
def _product(left, right):
    return tl.dot(left.to(right.dtype), right, input_precision="ieee")


@triton.jit
def _scores(query, key, key_rows, first, end, SIZE: tl.constexpr):
    is_seen = (key_rows[None, :] >= first[:, None]) & (key_rows[None, :] < end[:, None])
    return tl.where(is_seen, _product(query, tl.trans(key)) * SIZE**-0.5, float("-inf"))


@triton.jit
def _attend(
    queries, keys, values, stride, key_stride, firsts, ends, count, out, log_sums,
    HEADS: tl.constexpr, SIZE: tl.constexpr, TILE: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(1) * TILE + tl.arange(0, TILE)
    first = tl.load(firsts + rows)
    end = tl.load(ends + rows)
    last_end = tl.max(end)
    query = _read(queries, stride, rows, count, SIZE)
    top = tl.full([TILE], -1e30, tl.float32)
    total = tl.zeros([TILE], tl.float32)
    mixed = tl.zeros(query.shape, tl.float32)
    for start in range(tl.min(first), last_end, TILE):
        key_rows = start + tl.arange(0, TILE)
        scores = _scores(query, _read(keys, key_stride, key_rows, last_end, SIZE), key_rows, first, end, SIZE)
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights = tl.exp(scores - new_top[:, None])
        decay = tl.exp(top - new_top)
        total = total * decay + tl.sum(weights, 1)
        mixed = mixed * decay[:, None] + _product(weights, _read(values, key_stride, key_rows, last_end, SIZE))
        top = new_top
    total = tl.where(end > first, total, 1.0)
    _write(out, HEADS * SIZE, rows, count, mixed / total[:, None], SIZE)
    tl.store(log_sums + tl.program_id(0) * count + rows, tl.where(end > first, top + tl.log(total), 0.0))


@triton.jit
def _query_gradients(
    queries, keys, values, stride, key_stride, firsts, ends, count, out, log_sums, grad_out, grad_log_sums, offsets,
    grad_queries, HEADS: tl.constexpr, SIZE: tl.constexpr, TILE: tl.constexpr,
):  # fmt: skip
    """It also writes each row's offset, which turns the gradients at its weights into those at their logarithms."""
    rows = tl.program_id(1) * TILE + tl.arange(0, TILE)
    places = tl.program_id(0) * count + rows
    first = tl.load(firsts + rows)
    end = tl.load(ends + rows)
    last_end = tl.max(end)
    query = _read(queries, stride, rows, count, SIZE)
    grad_mixed = _read(grad_out, HEADS * SIZE, rows, count, SIZE)
    mixed = _read(out, HEADS * SIZE, rows, count, SIZE)
    offset = tl.load(grad_log_sums + places) - tl.sum(grad_mixed.to(tl.float32) * mixed.to(tl.float32), 1)
    log_sum = tl.load(log_sums + places)
    grad_query = tl.zeros(query.shape, tl.float32)
    for start in range(tl.min(first), last_end, TILE):
        key_rows = start + tl.arange(0, TILE)
        key = _read(keys, key_stride, key_rows, last_end, SIZE)
        weights = tl.exp(_scores(query, key, key_rows, first, end, SIZE) - log_sum[:, None])
        grad_weights = _product(grad_mixed, tl.trans(_read(values, key_stride, key_rows, last_end, SIZE)))
        grad_query += _product(weights * (grad_weights + offset[:, None]), key)
    _write(grad_queries, stride, rows, count, grad_query * SIZE**-0.5, SIZE)
    tl.store(offsets + places, offset)


@triton.jit
def _key_gradients(
    queries, keys, values, stride, key_stride, first_queries, end_queries, count, key_count, log_sums, grad_out,
    offsets, grad_keys, grad_values, HEADS: tl.constexpr, SIZE: tl.constexpr, TILE: tl.constexpr,
):  # fmt: skip
    key_rows = tl.program_id(1) * TILE + tl.arange(0, TILE)
    first = tl.load(first_queries + key_rows)
    end = tl.load(end_queries + key_rows)
    last_end = tl.max(tl.where(end > first, end, 0))
    key = _read(keys, key_stride, key_rows, key_count, SIZE)
    value = _read(values, key_stride, key_rows, key_count, SIZE)
    grad_key = tl.zeros(key.shape, tl.float32)
    grad_value = tl.zeros(key.shape, tl.float32)
    for start in range(tl.min(first), last_end, TILE):
        rows = start + tl.arange(0, TILE)
        places = tl.program_id(0) * count + rows
        query = _read(queries, stride, rows, last_end, SIZE)
        grad_mixed = _read(grad_out, HEADS * SIZE, rows, last_end, SIZE)
        log_sum = tl.load(log_sums + places, rows < last_end, other=0.0)
        offset = tl.load(offsets + places, rows < last_end, other=0.0)
        weights = tl.exp(_scores(key, query, rows, first, end, SIZE) - log_sum[None, :])
        grad_value += _product(weights, grad_mixed)
        grad_key += _product(weights * (_product(value, tl.trans(grad_mixed)) + offset[None, :]), query)
    _write(grad_keys, key_stride, key_rows, key_count, grad_key * SIZE**-0.5, SIZE)
    _write(grad_values, key_stride, key_rows, key_count, grad_value, SIZE)


def _parts(x: Tensor, memory: Tensor | None) -> tuple[Tensor, ...]:
    return x.chunk(3, dim=1) if memory is None else (x, *memory.chunk(2, dim=1))


class Attention(torch.autograd.Function):
    """Attention from queries `x` to a `memory` of keys and values, or within an `x` that has all three side by side.

    Both are contiguous, in whole tiles. It returns the mixed values, and the log of each softmax's sum: [heads, rows].
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, memory: Tensor | None, spans: Spans, heads: int) -> tuple[Tensor, Tensor]:
        queries, keys, values = _parts(x, memory)
        count = len(x)
        out = x.new_empty(queries.shape)
        log_sums = x.new_empty(heads, count, dtype=torch.float32)
        ctx.sizes = {
            "HEADS": heads,
            "SIZE": out.size(1) // heads,
            "TILE": _TILE,
            "num_warps": _WARPS,
            "num_stages": _STAGES,
        }
        ctx.spans = spans
        ctx.save_for_backward(x, memory, out, log_sums)
        inputs = (queries, keys, values, queries.stride(0), keys.stride(0))
        _attend[heads, count // _TILE](*inputs, spans.firsts, spans.ends, count, out, log_sums, **ctx.sizes)
        return out, log_sums

    @staticmethod
    def backward(ctx: Any, *grad_output: Tensor) -> tuple[Tensor | None, ...]:
        x, memory, out, log_sums = ctx.saved_tensors
        spans = ctx.spans
        heads, count = log_sums.shape
        queries, keys, values = _parts(x, memory)
        grad_out, grad_log_sums = (each.contiguous() for each in grad_output)
        offsets = torch.empty_like(log_sums)
        grad_x = torch.empty_like(x)
        grad_memory = None if memory is None else torch.empty_like(memory)
        grad_queries, grad_keys, grad_values = _parts(grad_x, grad_memory)
        inputs = (queries, keys, values, queries.stride(0), keys.stride(0))
        _query_gradients[heads, count // _TILE](
            *inputs, spans.firsts, spans.ends, count, out, log_sums, grad_out, grad_log_sums, offsets,
            grad_queries, **ctx.sizes,
        )  # fmt: skip
        _key_gradients[heads, len(keys) // _TILE](
            *inputs, spans.first_queries, spans.end_queries, count, len(keys), log_sums, grad_out, offsets,
            grad_keys, grad_values, **ctx.sizes,
        )  # fmt: skip
        return grad_x, grad_memory, None, None
