"""Compiled loops for attention over rows that hold sentences one after another. No loop checks its bounds.

Projections are [rows, parts, heads, size]. Sentence n has the query rows from `starts[n]` to `starts[n + 1]`, and
`key_counts[n]` keys from `key_starts[n]` on. Weights are [sentences, heads, queries, keys], with both lengths padded.
"""

import numpy as np
from numpy import float32

from bergamill.nmt.models.scalars import ONE, ZERO, exp, store, widened
from bergamill.nmt.models.small_products import COLUMNS, multiply
from bergamill.toolchain.jit import compiled_loop

Array = np.ndarray
# starts, key_starts, key_counts
Sentences = tuple[Array, Array, Array]
Scratch = tuple[Array, Array, Array, Array]


@compiled_loop
def _read(rows: Array, part: int, head: int, matrix: Array) -> None:
    """Copy one head of a sentence's rows into a matrix, or into the transposed view of one."""
    for row in range(len(rows)):
        for column in range(rows.shape[3]):
            matrix[row, column] = widened(rows[row, part, head, column])


@compiled_loop
def _write_product(left: Array, right: Array, terms: int, product: Array, rows: Array, part: int, head: int) -> None:
    """Multiply two matrices into one head of a sentence's rows, by way of `product`."""
    multiply(left, right, product, len(rows), terms, rows.shape[3])
    for row in range(len(rows)):
        for column in range(rows.shape[3]):
            store(rows[row, part, head], column, product[row, column])


@compiled_loop
def _softmax(scores: Array, queries: int, keys: int, scale: float32, causal: bool) -> None:
    """Turn scores into weights. Those of padding become zero."""
    for query in range(queries):
        seen = query + 1 if causal else keys
        largest = scores[query, 0]
        for key in range(seen):
            largest = scores[query, key] if scores[query, key] > largest else largest
        for key in range(scores.shape[1]):
            scores[query, key] = (scores[query, key] - largest) * scale if key < seen else float32(-np.inf)
    flat = scores[:queries].reshape(-1)
    for index in range(len(flat)):
        flat[index] = exp(flat[index])
    for query in range(queries):
        total = ZERO
        for key in range(scores.shape[1]):
            total += scores[query, key]
        share = ONE / total
        for key in range(scores.shape[1]):
            scores[query, key] *= share
    scores[queries:] = 0


@compiled_loop
def _softmax_gradient(weights: Array, grad: Array, queries: int, scale: float32) -> None:
    """Turn the gradient at the weights into that at the scores."""
    for query in range(queries):
        mean = ZERO
        for key in range(grad.shape[1]):
            mean += weights[query, key] * grad[query, key]
        for key in range(grad.shape[1]):
            grad[query, key] = (grad[query, key] - mean) * weights[query, key] * scale
    grad[queries:] = 0


@compiled_loop
def _spans(sentences: Sentences, index: int) -> tuple[slice, slice]:
    """Return a sentence's rows of queries and of keys."""
    starts, key_starts, key_counts = sentences
    return slice(starts[index], starts[index + 1]), slice(key_starts[index], key_starts[index] + key_counts[index])


def make_scratch(weights: Array, size: int) -> Scratch:
    """Return room for one head: a row for each query, a row for each key, a column for each key, and a product."""
    _, _, queries, keys = weights.shape
    size += -size % COLUMNS
    return (
        np.zeros((queries, size), float32),
        np.zeros((keys, size), float32),
        np.zeros((size, keys), float32),
        np.zeros((max(queries, keys), size), float32),
    )


@compiled_loop
def attend(
    x: Array, memory: Array, sentences: Sentences, causal: bool, weights: Array, out: Array, scratch: Scratch
) -> None:
    """Write the weights and, if `out` has rows, the mixed values. Queries are `x`'s first part.

    Keys and values are the last two parts of `memory`. Without `out`, it may have keys alone.
    """
    key_part = max(0, memory.shape[1] - 2)
    size = x.shape[3]
    scale = float32(size**-0.5)
    query_rows, key_rows, key_columns, product = scratch
    for sentence in range(len(weights)):
        queries, keys = _spans(sentences, sentence)
        own_x = x[queries]
        own_memory = memory[keys]
        for head in range(weights.shape[1]):
            own_weights = weights[sentence, head]
            _read(own_x, 0, head, query_rows)
            _read(own_memory, key_part, head, key_columns.T)
            multiply(query_rows, key_columns, own_weights, len(own_x), size, len(own_memory))
            _softmax(own_weights, len(own_x), len(own_memory), scale, causal)
            if len(out):
                _read(own_memory, key_part + 1, head, key_rows)
                _write_product(own_weights, key_rows, len(own_memory), product, out[queries], 0, head)


@compiled_loop
def attend_backward(
    x: Array,
    memory: Array,
    sentences: Sentences,
    weights: Array,
    grad_weights: Array,
    grad_out: Array,
    grad_x: Array,
    grad_memory: Array,
    scratch: Scratch,
) -> None:
    """Write the gradients of the queries, and of the keys and values that were seen. `grad_weights` is overwritten.

    If `grad_out` has rows, `grad_weights` is only room for one sentence.
    """
    key_part = max(0, memory.shape[1] - 2)
    size = x.shape[3]
    scale = float32(size**-0.5)
    query_rows, key_rows, key_columns, product = scratch
    for sentence in range(len(weights)):
        queries, keys = _spans(sentences, sentence)
        own_x = x[queries]
        own_memory = memory[keys]
        for head in range(weights.shape[1]):
            own_weights = weights[sentence, head]
            grad = grad_weights[0 if len(grad_out) else sentence, head]
            if len(grad_out):
                _read(grad_out[queries], 0, head, query_rows)
                _read(own_memory, key_part + 1, head, key_columns.T)
                multiply(query_rows, key_columns, grad, len(own_x), size, weights.shape[3])
                _write_product(own_weights.T, query_rows, len(own_x), product, grad_memory[keys], key_part + 1, head)
            _softmax_gradient(own_weights, grad, len(own_x), scale)
            _read(own_x, 0, head, query_rows)
            _write_product(grad.T, query_rows, len(own_x), product, grad_memory[keys], key_part, head)
            _read(own_memory, key_part, head, key_rows)
            _write_product(grad, key_rows, len(own_memory), product, grad_x[queries], 0, head)
