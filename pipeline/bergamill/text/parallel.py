"""Map a function over a stream on several cores, keeping the order."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_work: Any = None


def _install(function: Any) -> None:
    global _work
    _work = function


def _call(item: Any) -> Any:
    return _work(item)


def ordered_map(function: Callable[[T], R], items: Iterable[T], workers: int) -> Generator[R, None, None]:
    """Workers are forked, so they share the models that `function` holds. One that dies raises here."""
    if workers <= 1:
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _install, (function,))
    try:
        for item in items:
            pending.append(pool.submit(_call, item))
            if len(pending) >= 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
