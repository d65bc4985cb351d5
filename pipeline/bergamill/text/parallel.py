"""The process pool: apply one function on several cores."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Generic, Literal, Self, TypeVar

from bergamill.errors import UserError

T = TypeVar("T")
R = TypeVar("R")
# Fewer sentences are translated sooner than processes start.
_FEWEST_TO_SHARE = 32
_CHUNK_SIZE = 8
_SECONDS_TO_FINISH = 2
# Set in each worker, so that a forked one inherits the function and never unpickles it.
_function: Any = None


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _start_worker(function: Any) -> None:
    global _function
    _function = function
    # Ctrl-C reaches every process, and the first one ends the others.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # An inherited handler would keep a worker alive, and one that died at once could leave half a result in the pipe.
    # Either way the pool would wait for it for ever.
    signal.signal(signal.SIGTERM, lambda *_: signal.alarm(_SECONDS_TO_FINISH))
    # If that one is killed, a worker would wait for work forever, and hold its pipes open.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _call(item: Any) -> Any:
    return _function(item)


class Workers(Generic[T, R]):
    """Processes that each apply one function, and start when they are first needed.

    Forked ones share the models that the function holds. A process that has threads must spawn them instead.
    """

    def __init__(self, function: Callable[[T], R], count: int, start: Literal["fork", "spawn"] = "fork") -> None:
        self._function = function
        self._count = count
        self._context = multiprocessing.get_context(start)
        self._lock = threading.Lock()
        self._executor: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)

    def _pool(self, broken: ProcessPoolExecutor | None = None) -> ProcessPoolExecutor:
        """Return the executor, or a new one in the place of a broken one."""
        with self._lock:
            if self._executor is None or self._executor is broken:
                self._executor = ProcessPoolExecutor(self._count, self._context, _start_worker, (self._function,))
            return self._executor

    def stream(self, items: Iterable[T]) -> Iterator[R]:
        """Yield the result for each of a stream of large items, in order, with few of them in memory."""
        if self._count <= 1:
            yield from map(self._function, items)
            return
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(self._pool().submit(_call, item))
            if len(pending) >= 2 * self._count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def map(self, items: Sequence[T]) -> Iterator[R]:
        """Yield the result for each of a command's small items, such as sentences, in order."""
        if self._count <= 1 or len(items) < _FEWEST_TO_SHARE:
            yield from map(self._function, items)
            return
        try:
            yield from self._pool().map(_call, items, chunksize=_CHUNK_SIZE)
        except BrokenProcessPool as error:
            raise UserError("A worker process was killed, perhaps for memory. Try fewer --cores.") from error

    def call(self, item: T) -> R:
        """Return one item's result from a worker. Any thread may call this, and workers that die are replaced."""
        pool = self._pool()
        try:
            return pool.submit(_call, item).result()
        except BrokenProcessPool:
            # One death fails every waiting call, so each gets a second try.
            return self._pool(broken=pool).submit(_call, item).result()


def ordered_map(function: Callable[[T], R], items: Iterable[T], workers: int) -> Generator[R, None, None]:
    """Yield the function's result for each item, in order, from forked workers. If one dies, an error is raised."""
    with Workers(function, workers) as pool:
        yield from pool.stream(items)
