"""The processes that share a CPU's training, one on each core. They are forked, and keep their tensors in one memory.

Threads would gain less: a translation model's products are small, and the loops between them have one thread.
"""

import mmap
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import Tensor

# With fewer pieces for each, processes spend their time on reading the weights and summing the gradients.
_MIN_PIECES_A_CORE = 150


def useful_cores(threads: int, pieces_an_update: int) -> int:
    return max(1, min(threads, pieces_an_update // _MIN_PIECES_A_CORE))


def _move_to_shared_memory(tensor: Tensor) -> None:
    # Unlike torch's own, this needs no room in /dev/shm, of which a container has little.
    memory = torch.frombuffer(mmap.mmap(-1, tensor.nbytes), dtype=tensor.dtype)
    tensor.data = memory.view(tensor.shape).copy_(tensor.detach())


def shared_zeros(*shape: int) -> Tensor:
    zeros = torch.zeros(shape)
    _move_to_shared_memory(zeros)
    return zeros


class CoreGroup:
    """Calls functions of the trainer in all processes at once. A group of one just calls them."""

    def __init__(self, size: int = 1) -> None:
        self.size = size
        self._functions: Sequence[Callable[..., Any]] = ()
        self._workers: list[Connection] = []
        self._threads = torch.get_num_threads()
        self._next_task = multiprocessing.get_context("fork").Value("i", 0) if size > 1 else None

    @contextmanager
    def started(self, functions: Sequence[Callable[..., Any]], shared: Iterable[Tensor]) -> Iterator[None]:
        """Fork the workers, which can then call `functions`. What one writes to a `shared` tensor, all see."""
        if self.size == 1:
            yield
            return
        for tensor in shared:
            _move_to_shared_memory(tensor)
        self._functions = functions
        torch.set_num_threads(1)
        children = [self._fork() for _ in range(1, self.size)]
        try:
            yield
        finally:
            self._workers.clear()
            for child in children:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
            torch.set_num_threads(self._threads)

    @contextmanager
    def lent_to_torch(self) -> Iterator[None]:
        """Let this process use all cores, for work that the others do not share."""
        before = torch.get_num_threads()
        torch.set_num_threads(self._threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def _fork(self) -> int:
        ours, theirs = multiprocessing.Pipe()
        self._workers.append(ours)
        if child := os.fork():
            theirs.close()
            return child
        try:
            self._serve(theirs)
        finally:
            os._exit(0)

    def _serve(self, main: Connection) -> None:
        """Answer calls until the main process is gone. A signal is that one's to heed, since it must save first."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        for connection in self._workers:
            connection.close()
        with suppress(EOFError, OSError):
            while True:
                index, arguments = main.recv()
                try:
                    main.send(self._functions[index](*arguments))
                except Exception as error:  # the main process raises it
                    main.send(error)

    def call(self, function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Call the function in each process, with that one's arguments, and return all results."""
        own, *others = arguments
        if self._next_task:
            self._next_task.value = 0
        try:
            for worker, theirs in zip(self._workers, others, strict=True):
                worker.send((self._functions.index(function), theirs))
            results = [function(*own), *(worker.recv() for worker in self._workers)]
        except (EOFError, ConnectionError) as error:
            raise BrokenProcessPool from error
        for result in results:
            if isinstance(result, Exception):
                raise result
        return results

    def take_tasks(self, count: int) -> Iterator[int]:
        """Within a call, yield the numbers below `count` that no other process has taken first."""
        if not self._next_task:
            yield from range(count)
            return
        while True:
            with self._next_task.get_lock():
                task = self._next_task.value
                self._next_task.value += 1
            if task >= count:
                return
            yield task
