"""Compiled loops over the rows of matrices, each of which does in the cache what takes PyTorch several passes.

A matrix with no rows stands for one that is absent. No loop checks its bounds. An inner loop touches few arrays, since
the compiler does not vectorise one for which it would have to rule out many overlaps.
"""

import math

import numpy as np
from numpy import float32

from bergamill.nmt.models.scalars import ONE, ZERO, exp, store, widened
from bergamill.toolchain.jit import compiled_loop

Array = np.ndarray


@compiled_loop
def add_norm(
    x: Array, change: Array, mask: Array, scale: Array, bias: Array, epsilon: float,
    normalized: Array, factors: Array, out: Array, cast: Array,
) -> None:  # fmt: skip
    """Write the layer norm of `x + change * mask` to `out` and `cast`, and what its gradient needs."""
    width = x.shape[1]
    for row in range(len(x)):
        total = ZERO
        for column in range(width):
            added = widened(change[row, column])
            if len(mask):
                added *= mask[row, column]
            normalized[row, column] = x[row, column] + added
            total += normalized[row, column]
        mean = total / float32(width)
        squares = ZERO
        for column in range(width):
            squares += (normalized[row, column] - mean) ** 2
        factor = float32(1 / math.sqrt(squares / width + epsilon))
        factors[row] = factor
        for column in range(width):
            normalized[row, column] = (normalized[row, column] - mean) * factor
            out[row, column] = normalized[row, column] * scale[column] + bias[column]
        if len(cast):
            for column in range(width):
                store(cast[row], column, out[row, column])


@compiled_loop
def add_norm_backward(
    grad_out: Array, grad_cast: Array, mask: Array, scale: Array, normalized: Array, factors: Array,
    grad_x: Array, grad_change: Array, grad_scale: Array, grad_bias: Array,
) -> None:  # fmt: skip
    """Write the gradients of `add_norm`'s inputs. Those of the scale and the bias are added to."""
    width = normalized.shape[1]
    for row in range(len(normalized)):
        grad = grad_x[row]
        grad[:] = 0
        if len(grad_out):
            for column in range(width):
                grad[column] = grad_out[row, column]
        if len(grad_cast):
            for column in range(width):
                grad[column] += widened(grad_cast[row, column])
        for column in range(width):
            grad_bias[column] += grad[column]
            grad_scale[column] += grad[column] * normalized[row, column]
        mean = ZERO
        mean_along = ZERO
        for column in range(width):
            share = grad[column] * scale[column] / float32(width)
            mean += share
            mean_along += share * normalized[row, column]
        factor = factors[row]
        for column in range(width):
            grad[column] = (grad[column] * scale[column] - mean - normalized[row, column] * mean_along) * factor
        if len(mask):
            for column in range(width):
                store(grad_change[row], column, grad[column] * mask[row, column])
        else:
            for column in range(width):
                store(grad_change[row], column, grad[column])


@compiled_loop
def ssru(projected: Array, starts: Array, gates: Array, cells: Array, out: Array) -> None:
    """Run an SSRU along each sentence, whose rows are from `starts[n]` to `starts[n + 1]`.

    `projected` is [rows, 2, width]: the candidates, and the gates' logits.
    """
    width = out.shape[1]
    for sentence in range(len(starts) - 1):
        for row in range(starts[sentence], starts[sentence + 1]):
            for column in range(width):
                gates[row, column] = ONE / (ONE + exp(-widened(projected[row, 1, column])))
            gate = gates[row]
            cell = cells[row]
            for column in range(width):
                cell[column] = (ONE - gate[column]) * widened(projected[row, 0, column])
            if row > starts[sentence]:
                before = cells[row - 1]
                for column in range(width):
                    cell[column] += gate[column] * before[column]
            for column in range(width):
                store(out[row], column, ZERO if cell[column] < 0 else cell[column])


@compiled_loop
def ssru_backward(
    projected: Array, starts: Array, gates: Array, cells: Array, grad_out: Array, grad: Array, grad_cell: Array
) -> None:
    """Write the gradient of `ssru`'s projections. `grad_cell` is room for one row."""
    width = cells.shape[1]
    for sentence in range(len(starts) - 1):
        grad_cell[:] = 0
        for row in range(starts[sentence + 1] - 1, starts[sentence] - 1, -1):
            gate = gates[row]
            cell = cells[row]
            for column in range(width):
                arriving = widened(grad_out[row, column])
                grad_cell[column] += arriving if cell[column] > 0 else ZERO
            for column in range(width):
                grad_candidate = grad_cell[column] * (ONE - gate[column])
                store(grad[row, 0], column, grad_candidate)
                store(grad[row, 1], column, grad_candidate * (cell[column] - widened(projected[row, 0, column])))
            for column in range(width):
                grad_cell[column] *= gate[column]


@compiled_loop
def _largest(values: Array) -> float32:
    """The compiler vectorises the maximum of integers but not of floats, so this compares the floats' bits."""
    bits = values.view(np.int32)
    highest = bits[0]
    lowest = bits[0]
    for index in range(len(bits)):
        highest = max(highest, bits[index])
        lowest = min(lowest, bits[index])
    # Negative floats are in the reverse order of their bits.
    return np.int32(highest if highest >= 0 else lowest).view(float32)


@compiled_loop
def cross_entropy(
    logits: Array, bias: Array, labels: Array, counts: Array, smoothing: float, grad_bias: Array, scores: Array
) -> float:
    """Return the rows' label-smoothed losses times `counts`, summed. The logits are replaced by their gradients.

    The bias is added first, and its gradient is added to. `scores` is room for one row.
    """
    size = logits.shape[1]
    loss = 0.0
    for row in range(len(logits)):
        total = ZERO
        for column in range(size):
            scores[column] = widened(logits[row, column]) + bias[column]
            total += scores[column]
        expected = (1 - smoothing) * scores[labels[row]] + smoothing * total / size
        top = _largest(scores)
        total = ZERO
        for column in range(size):
            scores[column] = exp(scores[column] - top)
            total += scores[column]
        loss += counts[row] * (top + math.log(total) - expected)
        scores[labels[row]] -= (1 - smoothing) * total
        factor = counts[row] / total
        even_part = float32(counts[row] * smoothing / size)
        for column in range(size):
            grad = scores[column] * factor - even_part
            store(logits[row], column, grad)
            grad_bias[column] += grad
    return loss
