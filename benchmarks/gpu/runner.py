"""Run checks in another process, so that one that fails, crashes or hangs does not hide the others' results."""

import multiprocessing
import os
import pkgutil
import shutil
import signal
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal, NamedTuple

from benchmarks.gpu.pretend_hooks import load_hooks

Verdict = Literal["ok", "FAILED", "skipped"]


@dataclass(frozen=True)
class Trial:
    """What each check is given."""

    # An empty folder of its own.
    folder: Path
    # The card is the pretend one, and speed is measured on toy models.
    is_rehearsal: bool = False
    peak_tflops: float | None = None


class Check(NamedTuple):
    name: str
    # As "module:function". It takes a `Trial` and the arguments, and returns its figures.
    function: str
    arguments: tuple[str, ...] = ()
    max_seconds: float = 60


class Result(NamedTuple):
    name: str
    verdict: Verdict
    figures: str
    seconds: float = 0


class SkippedError(Exception):
    """The machine lacks what the check needs."""


class WrongResultError(Exception):
    """The check ran to its end, and what it found is wrong."""


def require(condition: object, figures: str) -> str:
    """Return the figures, or fail with them."""
    if not condition:
        raise WrongResultError(figures)
    return figures


def _outcome(check: Check, trial: Trial) -> tuple[Verdict, str]:
    try:
        return "ok", pkgutil.resolve_name(check.function)(trial, *check.arguments)
    except SkippedError as reason:
        return "skipped", str(reason)
    except WrongResultError as figures:
        return "FAILED", str(figures)
    except Exception as error:
        traceback.print_exc()
        cause = str(error).partition("\n")[0]
        return "FAILED", f"{type(error).__name__}: {cause}"


def _card(is_rehearsal: bool) -> AbstractContextManager[None]:
    if not is_rehearsal:
        return nullcontext()
    load_hooks()
    from benchmarks.gpu.pretend_card import pretend_card

    return pretend_card()


def _serve(connection: Connection, is_rehearsal: bool) -> None:
    # A group of its own lets it be ended together with the processes that a check has started.
    os.setpgid(0, 0)
    with suppress(EOFError), _card(is_rehearsal):
        while True:
            connection.send(_outcome(*connection.recv()))


class _CheckProcess:
    def __init__(self, is_rehearsal: bool) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, its_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(its_end, is_rehearsal))
        self._process.start()
        its_end.close()

    def run(self, check: Check, trial: Trial, seconds: float) -> tuple[Verdict, str]:
        try:
            self._connection.send((check, trial))
            if self._connection.poll(seconds):
                return self._connection.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            return "FAILED", f"its process ended with status {self._process.exitcode}"
        return "FAILED", f"it did not end within {seconds:.0f} s"

    def end(self) -> None:
        assert self._process.pid
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()


def run_checks(checks: Iterable[Check], trial: Trial, max_seconds: float) -> Iterator[Result]:
    """Yield each check's result. Each gets a folder within the trial's, and all of them end within `max_seconds`."""
    end = time.monotonic() + max_seconds
    process = None
    try:
        for number, check in enumerate(checks):
            start = time.monotonic()
            if start >= end:
                yield Result(check.name, "FAILED", "no time was left for it")
                continue
            folder = trial.folder / str(number)
            folder.mkdir()
            process = process or _CheckProcess(trial.is_rehearsal)
            verdict, figures = process.run(check, replace(trial, folder=folder), min(check.max_seconds, end - start))
            if verdict == "FAILED":
                # After an error on the card, every later call to it in that process fails too.
                process.end()
                process = None
            shutil.rmtree(folder, ignore_errors=True)
            yield Result(check.name, verdict, figures, time.monotonic() - start)
    finally:
        if process:
            process.end()
