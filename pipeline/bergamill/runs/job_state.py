"""What each job is doing, in a small file that the job keeps up to date."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

import psutil

from bergamill.text.atomic import read_json, write_json

# The process id of the Snakemake that runs jobs on its own machine.
CONTROLLER_VARIABLE = "BERGAMILL_CONTROLLER"
_HEARTBEAT_SECONDS = 20


def is_alive(pid: int) -> bool:
    with suppress(psutil.Error):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@dataclass
class JobState:
    # A paused job ran out of time and saved, and goes on in another.
    state: Literal["running", "done", "failed", "stopped", "paused"] = "running"
    host: str = field(default_factory=socket.gethostname)
    pid: int = field(default_factory=os.getpid)
    started: float = field(default_factory=time.time)
    # With those of earlier jobs that this one carried on from.
    seconds: float = 0
    gpus: int = 0
    cause: str = ""
    warnings: list[str] = field(default_factory=list)

    @staticmethod
    def path(log: Path) -> Path:
        """`log` is a job's log, in or relative to the run folder."""
        return log.with_suffix(".state.json")

    @classmethod
    def read(cls, log: Path) -> "JobState | None":
        """A job that was killed reads as failed."""
        try:
            path = cls.path(log)
            found, quiet = cls(**read_json(path)), time.time() - path.stat().st_mtime
        except FileNotFoundError:
            return None
        is_gone = not is_alive(found.pid) if found.host == socket.gethostname() else quiet > 6 * _HEARTBEAT_SECONDS
        if found.state == "running" and is_gone:
            found.state, found.cause = "failed", "It was killed from outside, perhaps for lack of memory or time."
        return found

    def write(self, log: Path) -> None:
        write_json(self.path(log), asdict(self))


@contextmanager
def log_carried_on(log: Path) -> Iterator[None]:
    """Snakemake deletes a job's log before it starts the job again. A hard link keeps it until the work is done."""
    kept = log.with_name(f".{log.name}")
    log.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        log.hardlink_to(kept)
    with suppress(OSError):
        log.touch()
        kept.hardlink_to(log)
    yield
    kept.unlink(missing_ok=True)


@contextmanager
def watched(log: Path) -> Iterator[None]:
    """Show that the job lives, and end it if its controller dies: the next one would start it a second time."""
    controller, over = int(os.environ.get(CONTROLLER_VARIABLE) or 0), threading.Event()

    def watch() -> None:
        beats = 0
        while not over.wait(0.5):
            if controller and not is_alive(controller):
                return os.kill(os.getpid(), signal.SIGTERM)
            if (beats := beats + 1) % (2 * _HEARTBEAT_SECONDS) == 0:
                with suppress(OSError):
                    JobState.path(log).touch()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()
