"""The product of two small float32 matrices, for compiled loops. BLAS is slower at this size, and may wake threads.

Numba's cache does not see a change to this file: after one, touch the modules that use it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bergamill.toolchain.jit import compiled_loop

# The product is made in tiles of this size, so its sides are padded to multiples of them.
ROWS = 4
COLUMNS = 16


@intrinsic
def _write_tile(_typing: Any, left: Any, right: Any, out: Any, row: Any, column: Any, terms: Any) -> Any:
    """Write one tile, whose sums stay in vector registers. The compiler does not find that form of a plain loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), COLUMNS)
        first_row, first_column, count = arguments[3:]
        rows = [builder.add(first_row, first_row.type(offset)) for offset in range(ROWS)]

        def place(matrix: int, indices: list[Any], kind: Any) -> Any:
            array = context.make_array(signature.args[matrix])(context, builder, arguments[matrix])
            pointer = cgutils.get_item_pointer(context, builder, signature.args[matrix], array, indices)
            return builder.bitcast(pointer, kind.as_pointer())

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, count) as term:
            others = builder.load(place(1, [term.index, first_column], vector), align=4)
            for own_row, total in zip(rows, sums, strict=True):
                factor = builder.load(place(0, [own_row, term.index], vector.element))
                first_lane = builder.insert_element(vector(None), factor, ir.IntType(32)(0))
                factors = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(ir.IntType(32), COLUMNS)(None))
                product = builder.fmul(factors, others, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for own_row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), place(2, [own_row, first_column], vector), align=4)

    return types.void(left, right, out, types.intp, types.intp, types.intp), generate


@compiled_loop
def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray, rows: int, terms: int, columns: int) -> None:
    """Write the product of `left[:rows, :terms]` and `right[:terms, :columns]`, and whatever fills its last tiles.

    The rows of `right` and `out` must be contiguous.
    """
    for row in range(0, rows, ROWS):
        for column in range(0, columns, COLUMNS):
            _write_tile(left, right, out, row, column, terms)  # type: ignore[call-arg]
