"""Compile an inner loop with Numba, once for each kind of processor."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from bergamill.locations import cache_folder

F = TypeVar("F", bound=Callable[..., Any])


def _compile(function: F, **options: Any) -> F:
    # An installed package's own folder is often read-only.
    numba.config.CACHE_DIR = str(cache_folder() / "compiled")  # type: ignore[attr-defined]
    return cast(F, numba.njit(cache=True, **options)(function))


def compiled(function: F) -> F:
    """Decorate a function so that Numba compiles it, and keeps the result in Bergamill's cache."""
    return _compile(function)


def compiled_loop(function: F) -> F:
    """Compile a loop over floats that may sum in any order, and so be vectorised. NaN and infinity still spread.

    It cannot make arrays, and so the views that it takes need not be counted.
    """
    return _compile(function, _nrt=False, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"})


def inlined(function: F) -> F:
    """Compile a function into each loop that calls it. Its own sums keep their order."""
    return _compile(function, _nrt=False, error_model="numpy", fastmath={"contract"}, forceinline=True)
