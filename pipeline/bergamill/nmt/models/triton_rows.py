"""A GPU's kernels for the work on rows between the products. Each goes over memory once, and computes in float32."""

from typing import Any

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch import Tensor

# But for the SSRU's, the sizes were chosen among twelve settings on an H200, at widths of 256 and 1,024.
# The numbers in a layer norm's tile.
_NORM_TILE = 512
# So many programs fill any card. Each sums its own part of the gradients at a layer norm's weights.
_NORM_PROGRAMS = 1024
_SSRU_COLUMNS = 128
_LOGITS_TILE = 8192
# The rows and columns of a tile whose columns are summed, and the programs that share a matrix.
_SUM_TILE = (16, 64)
_SUM_PROGRAMS = 2048


@triton.jit(do_not_specialize=["tiles"])
def _bias_gradients(
    grad_out, out, tiles, grad, sums, RELU: tl.constexpr, WIDTH: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    """Sum the columns of this program's tiles. With RELU it first takes them back through that, and writes them."""
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    exists = columns < WIDTH
    total = tl.zeros([ROWS, COLUMNS], tl.float32)
    for tile in range(tl.program_id(1), tiles, tl.num_programs(1)):
        places = (tile * ROWS + tl.arange(0, ROWS)[:, None]) * WIDTH + columns
        values = tl.load(grad_out + places, exists, other=0.0).to(tl.float32)
        if RELU:
            values = tl.where(tl.load(out + places, exists, other=0.0).to(tl.float32) <= 0, 0.0, values)
            tl.store(grad + places, values, exists)
        total += values
    tl.store(sums + tl.program_id(1) * WIDTH + columns, tl.sum(total, 0, keep_dims=True), exists)


class Linear(torch.autograd.Function):
    """A linear layer, with a ReLU that takes no pass of its own if `relu` is set. The rows are a multiple of 16."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, relu: bool) -> Tensor:
        out = torch._addmm_activation(bias, x, weight.T) if relu else F.linear(x, weight, bias)
        ctx.save_for_backward(x, weight, out if relu else None)
        return out

    @staticmethod
    def backward(ctx: Any, *grad_output: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, out = ctx.saved_tensors
        grad_out = grad_output[0].contiguous()
        grad = grad_out if out is None else torch.empty_like(grad_out)
        width = len(weight)
        tiles = len(x) // _SUM_TILE[0]
        blocks = triton.cdiv(width, _SUM_TILE[1])
        sums = x.new_empty(min(triton.cdiv(tiles, 8), _SUM_PROGRAMS // blocks), width, dtype=torch.float32)
        _bias_gradients[blocks, len(sums)](grad_out, out, tiles, grad, sums, out is not None, width, *_SUM_TILE)
        return grad @ weight, grad.T @ x, sums.sum(0), None


@triton.jit
def _dropped(x, places, seed, salt, RATE: tl.constexpr):
    if RATE > 0:
        x = tl.where(tl.rand(tl.load(seed) + salt, places, n_rounds=7) >= RATE, x * (1 / (1 - RATE)), 0.0)
    return x


@triton.jit(do_not_specialize=["salt"])
def _add_norm(
    x, change, scale, bias, seed, salt, epsilon, normalized, factors, out, cast,
    RATE: tl.constexpr, WIDTH: tl.constexpr, ROWS: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.arange(0, triton.next_power_of_2(WIDTH))[None, :]
    exists = columns < WIDTH
    places = rows * WIDTH + columns
    added = _dropped(tl.load(change + places, exists, other=0.0).to(tl.float32), places, seed, salt, RATE)
    total = tl.load(x + places, exists, other=0.0) + added
    centred = tl.where(exists, total - tl.sum(total, 1, keep_dims=True) / WIDTH, 0.0)
    factor = tl.rsqrt(tl.sum(centred * centred, 1, keep_dims=True) / WIDTH + epsilon)
    result = centred * factor * tl.load(scale + columns, exists) + tl.load(bias + columns, exists)
    tl.store(factors + rows, factor)
    tl.store(normalized + places, centred * factor, exists)
    tl.store(out + places, result, exists)
    tl.store(cast + places, result, exists)


@triton.jit(do_not_specialize=["salt", "tiles"])
def _add_norm_backward(
    grad_out, grad_cast, scale, seed, salt, normalized, factors, tiles, grad_x, grad_change, weight_sums,
    RATE: tl.constexpr, WIDTH: tl.constexpr, ROWS: tl.constexpr,
):  # fmt: skip
    columns = tl.arange(0, triton.next_power_of_2(WIDTH))[None, :]
    exists = columns < WIDTH
    scales = tl.load(scale + columns, exists, other=0.0)
    grad_scale = tl.zeros([ROWS, columns.shape[1]], tl.float32)
    grad_bias = tl.zeros([ROWS, columns.shape[1]], tl.float32)
    for tile in range(tl.program_id(0), tiles, tl.num_programs(0)):
        rows = tile * ROWS + tl.arange(0, ROWS)[:, None]
        places = rows * WIDTH + columns
        grad = tl.load(grad_out + places, exists, other=0.0) + tl.load(grad_cast + places, exists, other=0.0)
        values = tl.load(normalized + places, exists, other=0.0).to(tl.float32)
        grad_scale += grad * values
        grad_bias += grad
        grad *= scales
        along = (tl.sum(grad, 1, keep_dims=True) + values * tl.sum(grad * values, 1, keep_dims=True)) / WIDTH
        grad = (grad - along) * tl.load(factors + rows)
        tl.store(grad_x + places, grad, exists)
        tl.store(grad_change + places, _dropped(grad, places, seed, salt, RATE), exists)
    own_sums = weight_sums + tl.program_id(0) * 2 * WIDTH + columns
    tl.store(own_sums, tl.sum(grad_scale, 0, keep_dims=True), exists)
    tl.store(own_sums + WIDTH, tl.sum(grad_bias, 0, keep_dims=True), exists)


class AddNorm(torch.autograd.Function):
    """The layer norm of `x` plus what dropout leaves of `change`: in float32, and in the type of `change`.

    The dropout follows from `seed`, which is on the card, plus `salt`. The rows are a multiple of 16.
    """

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        change: Tensor,
        scale: Tensor,
        bias: Tensor,
        rate: float,
        seed: Tensor,
        salt: int,
        epsilon: float,
    ) -> tuple[Tensor, Tensor]:
        count, width = x.shape
        rows = max(1, min(16, _NORM_TILE // triton.next_power_of_2(width)))
        out = x.new_empty(x.shape)
        cast = change.new_empty(x.shape)
        normalized = change.new_empty(x.shape)
        factors = x.new_empty(count)
        ctx.sizes = {"RATE": rate, "WIDTH": width, "ROWS": rows, "num_warps": 1}
        ctx.salt = salt
        ctx.save_for_backward(scale, seed, normalized, factors)
        _add_norm[(count // rows,)](
            x.contiguous(), change.contiguous(), scale, bias, seed, salt, epsilon, normalized, factors, out, cast,
            **ctx.sizes,
        )  # fmt: skip
        return out, cast

    @staticmethod
    def backward(ctx: Any, *grad_output: Tensor) -> tuple[Tensor | None, ...]:
        scale, seed, normalized, factors = ctx.saved_tensors
        grad_out, grad_cast = (each.contiguous() for each in grad_output)
        tiles = len(factors) // ctx.sizes["ROWS"]
        grad_x = torch.empty_like(grad_out)
        grad_change = torch.empty_like(grad_cast)
        sums = scale.new_empty(min(tiles, _NORM_PROGRAMS), 2, len(scale))
        _add_norm_backward[(len(sums),)](
            grad_out, grad_cast, scale, seed, ctx.salt, normalized, factors, tiles, grad_x, grad_change, sums,
            **ctx.sizes,
        )  # fmt: skip
        return grad_x, grad_change, *sums.sum(0), None, None, None, None


@triton.jit
def _sentence_from(row, positions, ends):
    """Return where the sentence ends that starts at a row. That is the row itself if none does."""
    return tl.where(tl.load(positions + row) == 0, tl.maximum(tl.load(ends + row), row + 1), row)


@triton.jit
def _ssru(projected, positions, ends, cells, out, WIDTH: tl.constexpr, COLUMNS: tl.constexpr):
    start = tl.program_id(0)
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    exists = columns < WIDTH
    cell = tl.zeros([COLUMNS], tl.float32)
    for row in tl.range(start, _sentence_from(start, positions, ends), num_stages=4):
        candidate = tl.load(projected + 2 * row * WIDTH + columns, exists).to(tl.float32)
        gate = tl.sigmoid(tl.load(projected + (2 * row + 1) * WIDTH + columns, exists).to(tl.float32))
        cell = candidate + gate * (cell - candidate)
        tl.store(cells + row * WIDTH + columns, cell, exists)
        tl.store(out + row * WIDTH + columns, tl.where(cell < 0, 0.0, cell), exists)


@triton.jit
def _ssru_backward(projected, positions, ends, cells, grad_out, grad, WIDTH: tl.constexpr, COLUMNS: tl.constexpr):
    start = tl.program_id(0)
    end = _sentence_from(start, positions, ends)
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    exists = columns < WIDTH
    grad_cell = tl.zeros([COLUMNS], tl.float32)
    for step in tl.range(0, end - start, num_stages=4):
        row = end - 1 - step
        candidate = tl.load(projected + 2 * row * WIDTH + columns, exists).to(tl.float32)
        gate = tl.sigmoid(tl.load(projected + (2 * row + 1) * WIDTH + columns, exists).to(tl.float32))
        cell = tl.load(cells + row * WIDTH + columns, exists)
        grad_cell += tl.where(cell > 0, tl.load(grad_out + row * WIDTH + columns, exists).to(tl.float32), 0.0)
        tl.store(grad + 2 * row * WIDTH + columns, grad_cell * (1 - gate), exists)
        tl.store(grad + (2 * row + 1) * WIDTH + columns, grad_cell * (1 - gate) * (cell - candidate), exists)
        grad_cell *= gate


class Ssru(torch.autograd.Function):
    """An SSRU's output, from [rows, 2 * width] of candidates and the gates' logits.

    Each row has its position, and the row at which its sentence ends.
    """

    @staticmethod
    def forward(ctx: Any, projected: Tensor, positions: Tensor, ends: Tensor) -> Tensor:
        width = projected.size(1) // 2
        out = projected.new_empty(len(projected), width)
        cells = torch.empty_like(out, dtype=torch.float32)
        ctx.grid = (len(out), triton.cdiv(width, _SSRU_COLUMNS))
        ctx.sizes = {"WIDTH": width, "COLUMNS": _SSRU_COLUMNS, "num_warps": 1}
        ctx.save_for_backward(projected, positions, ends, cells)
        _ssru[ctx.grid](projected, positions, ends, cells, out, **ctx.sizes)
        return out

    @staticmethod
    def backward(ctx: Any, *grad_output: Tensor) -> tuple[Tensor | None, ...]:
        projected, positions, ends, cells = ctx.saved_tensors
        grad = torch.empty_like(projected)
        _ssru_backward[ctx.grid](projected, positions, ends, cells, grad_output[0].contiguous(), grad, **ctx.sizes)
        return grad, None, None


@triton.jit
def _cross_entropy(logits, labels, counts, smoothing, losses, SIZE: tl.constexpr, TILE: tl.constexpr):
    """Write one row's loss, and replace its logits with their gradients."""
    row = tl.program_id(0)
    logits += row * SIZE
    label = tl.load(labels + row).to(tl.int32)
    count = tl.load(counts + row)
    expected = (1 - smoothing) * tl.load(logits + label).to(tl.float32)
    top = tl.full([], -1e30, tl.float32)
    total = tl.zeros([], tl.float32)
    for start in range(0, SIZE, TILE):
        columns = start + tl.arange(0, TILE)
        scores = tl.load(logits + columns, columns < SIZE, other=float("-inf")).to(tl.float32)
        expected += smoothing / SIZE * tl.sum(tl.where(columns < SIZE, scores, 0.0))
        new_top = tl.maximum(top, tl.max(scores))
        total = total * tl.exp(top - new_top) + tl.sum(tl.exp(scores - new_top))
        top = new_top
    log_sum = top + tl.log(total)
    tl.store(losses + row, count * (log_sum - expected))
    # No thread may overwrite the label's logit before all have read it.
    tl.debug_barrier()
    for start in range(0, SIZE, TILE):
        columns = start + tl.arange(0, TILE)
        scores = tl.load(logits + columns, columns < SIZE, other=0.0).to(tl.float32)
        wanted = tl.where(columns == label, 1 - smoothing, 0.0) + smoothing / SIZE
        tl.store(logits + columns, count * (tl.exp(scores - log_sum) - wanted), columns < SIZE)


def chunk_loss(
    inputs: Tensor, weight: Tensor, bias: Tensor, labels: Tensor, counts: Tensor, smoothing: float, grad_bias: Tensor
) -> tuple[Tensor, Tensor]:
    """See `cross_entropy.ChunkLoss`."""
    logits = F.linear(inputs, weight, bias.to(inputs.dtype))
    losses = torch.empty_like(counts)
    tile = min(_LOGITS_TILE, triton.next_power_of_2(len(bias)))
    _cross_entropy[(len(logits),)](logits, labels, counts, float(smoothing), losses, len(bias), tile, num_warps=8)
    grad_bias += logits.sum(0, dtype=torch.float32)
    return losses.sum(), logits
