"""Arithmetic on one number, for compiled loops. It calls no library, so the compiler can vectorise a loop around it.

Arrays hold float32, or bfloat16 as uint16. Numba's cache does not see a change to this file: after one, touch the
modules that use it.
"""

import math
from typing import Any

import numpy as np
from numpy import float32, uint32

from bergamill.toolchain.jit import inlined

# A bare literal would turn the arithmetic into float64.
ZERO = float32(0)
ONE = float32(1)
# Adding this to a float rounds it to a whole number, which is then in the sum's lowest bits.
_ROUNDER = float32(1.5 * 2**23)
_SERIES = np.array([1 / math.factorial(degree) for degree in range(6, -1, -1)], float32)


@inlined
def widened(stored: Any) -> Any:
    """Return an array's element as float32."""
    if isinstance(stored, np.uint16):
        return uint32(uint32(stored) << 16).view(float32)
    return float32(stored)


@inlined
def store(row: np.ndarray, column: int, value: Any) -> None:
    """Write a float32. In bfloat16 it is rounded to the nearest, and a tie to the even one."""
    if isinstance(row[column], np.uint16):
        bits = float32(value).view(uint32)
        row[column] = uint32(bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    else:
        row[column] = value


@inlined
def exp(x: Any) -> Any:
    """Return e to the power of a float32. It is 0 below -87, and stops growing at 88."""
    if x > 88:
        x = float32(88)
    # x is n ln 2 + rest, so the result is 2 to the n, times the series of e to the rest.
    rounded = float32(x * float32(1 / math.log(2)) + _ROUNDER)
    rest = x - (rounded - _ROUNDER) * float32(math.log(2))
    series = ZERO
    for degree in range(len(_SERIES)):
        series = series * rest + _SERIES[degree]
    power = uint32((rounded.view(uint32) + 127) << 23).view(float32)
    return ZERO if x < -87 else series * power
