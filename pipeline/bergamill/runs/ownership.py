"""One controller at a time for a run folder. The system frees its lock when it dies, however it dies."""

import os
import shutil
import socket
import sys
import time
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from bergamill.errors import NOTICE_PREFIX, UserError
from bergamill.runs import slurm
from bergamill.runs.job_state import JobState
from bergamill.text.atomic import read_json, write_json

_LOCK, _OWNER = ".snakemake/bergamill.lock", ".snakemake/bergamill.json"
_SECONDS_FOR_OLD_JOBS = 600


def owner(folder: Path) -> str | None:
    """The live controller, in words."""
    if not (folder / _OWNER).exists():
        return None
    try:
        with FileLock(folder / _LOCK, blocking=False):
            return None
    except Timeout:
        record = read_json(folder / _OWNER)
        return f"process {record['pid']} on {record['host']}"
    except OSError:
        return None


def take(folder: Path) -> BaseFileLock:
    """Keep the result for as long as the run lasts."""
    # A moment's patience, for a controller that is just dying or a `status` that is just looking.
    lock = FileLock(folder / _LOCK, timeout=2, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise UserError(
            f"{folder} is being run by {owner(folder) or 'another process'}. Wait for it, or stop it first;"
            " `bergamill status` shows its progress."
        ) from error
    write_json(folder / _OWNER, {"pid": os.getpid(), "host": socket.gethostname()})
    if any((folder / ".snakemake/locks").glob("*")):
        _clear_up_after_a_dead_owner(folder)
    return lock


def _running_jobs(folder: Path) -> list[Path]:
    logs = (path.with_name(path.name.replace(".state.json", ".log")) for path in folder.glob("logs/**/*.state.json"))
    return [log for log in logs if (state := JobState.read(log)) and state.state == "running"]


def _clear_up_after_a_dead_owner(folder: Path) -> None:
    print(f"{NOTICE_PREFIX}The last run did not end cleanly. Carrying on from what it finished.", file=sys.stderr)
    slurm.cancel_jobs(folder)
    # Its jobs end when they see that it is gone, and training saves first.
    limit = time.monotonic() + _SECONDS_FOR_OLD_JOBS
    while running := _running_jobs(folder):
        if time.monotonic() > limit:
            raise UserError(
                f"A job of the last run is still at work: {running[0]}. Wait for it, or end it, and run again."
            )
        time.sleep(0.2)
    for partial in list(folder.glob("**/.*.partial")):
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)
    shutil.rmtree(folder / ".snakemake/locks")
