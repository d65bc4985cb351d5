"""Run one job: `python -m bergamill.cli.step --config SNAPSHOT STEP --log FILE [OPTIONS]`."""

import argparse
import errno
import importlib
import inspect
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, get_type_hints

from bergamill.cli.jobs import GRAPH_VARIABLE
from bergamill.cli.steps import STEPS, TRAINING_STEPS, deciding, settings_record
from bergamill.config import deriving
from bergamill.config.loading import read_snapshot
from bergamill.config.schema import Config
from bergamill.errors import ERROR_PREFIX, OutOfTime, Stopped, UserError
from bergamill.locations import cache_folder
from bergamill.runs import slurm
from bergamill.runs.job_state import JobState, log_carried_on, watched
from bergamill.text.atomic import write_json
from bergamill.text.tally import progress
from bergamill.toolchain.devices import claimed_gpus

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_DEADLINE_VARIABLE = "BERGAMILL_DEADLINE"
_MOST_WARNINGS = 10


def _parse_job(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("step", choices=STEPS)
    parser.add_argument("--subject", default="")
    parser.add_argument("--config", type=Path, required=True)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--gpus", type=int, default=0)
    parser.add_argument("--minutes", type=int, default=0)
    return parser.parse_known_args(arguments)


def _deadline(minutes: int) -> float | None:
    """The job's clock began before this process did, and saving takes time too."""
    if minutes and _DEADLINE_VARIABLE not in os.environ:
        end = min(time.time() + 60 * minutes, slurm.end_of_own_job())
        os.environ[_DEADLINE_VARIABLE] = str(end - min((end - time.time()) / 3, 300))
    return float(os.environ[_DEADLINE_VARIABLE]) if minutes else None


def _call(job: argparse.Namespace, options: list[str], config: Config) -> None:
    step = STEPS[job.step]
    module, _, name = step.function.partition(":")
    function: Callable[..., None] = getattr(importlib.import_module(f"bergamill.{module}"), name)
    given: dict[str, Any] = {name: getattr(job, name) for name in ("threads", "gpus", "subject", "deadline")}
    given |= {"places": config.places, "config": config}
    if step.settings:
        given["settings"] = step.settings(config, job.subject)
    parser, kinds = argparse.ArgumentParser(job.step, allow_abbrev=False), get_type_hints(function)
    for name in inspect.signature(function).parameters.keys() - given.keys():
        flag = f"--{name.replace('_', '-')}"
        if kinds[name] == list[Path]:
            parser.add_argument(flag, type=Path, nargs="+", default=[])
        else:
            parser.add_argument(flag, type=Path, required=kinds[name] != Path | None)
    function(**vars(parser.parse_args(options)), **{name: given[name] for name in given.keys() & kinds.keys()})


def _log_to(path: Path, warnings: list[str]) -> None:
    """Everything goes to the log, the output of other programs too. Progress and warnings also stay on screen."""

    def is_shown(record: logging.LogRecord) -> bool:
        is_warning = record.levelno == logging.WARNING and record.name.startswith("bergamill")
        if is_warning and len(warnings) < _MOST_WARNINGS:
            warnings.append(record.getMessage())
        return is_warning or record.name == progress.name

    screen = logging.StreamHandler(os.fdopen(os.dup(2), "w"))
    screen.addFilter(is_shown)
    label = "/".join(path.with_suffix("").parts[1:]).replace("%", "%%")
    screen.setFormatter(logging.Formatter(f"{label}: %(message)s"))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger().addHandler(screen)
    # The terminal may be gone, with the controller.
    logging.raiseExceptions = False


def _under_torchrun(arguments: list[str], processes: int, log: Path) -> None:
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={processes}"]
    with subprocess.Popen([*launcher, "-m", "--", "bergamill.cli.step", *arguments]) as process:
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        signal.signal(signal.SIGINT, lambda *_: None)
        process.wait()
    if process.returncode:
        # The process that failed has left its cause.
        left = JobState.read(log) or JobState()
        raise {"paused": OutOfTime(), "stopped": Stopped()}.get(left.state, UserError(left.cause or "torchrun failed."))


def _run(job: argparse.Namespace, options: list[str], arguments: list[str]) -> None:
    config = read_snapshot(job.config)
    if "TORCHELASTIC_RUN_ID" in os.environ:
        return _call(job, options, config)
    with watched(job.log), claimed_gpus(job.gpus, cache_folder() / "gpus" / os.uname().nodename):
        # Each process needs a batch of its own in every update.
        batches = deriving.training(config, job.subject).options.optimizer_delay if job.step == "train" else 1
        if (processes := min(job.gpus, batches)) > 1:
            _under_torchrun(arguments, processes, job.log)
        else:
            _call(job, options, config)
    write_json(settings_record(job.log), deciding(config, job.step, job.subject))


def _is_disk_full(error: BaseException | None) -> bool:
    """A library often fails again as it clears up, and hides the first error."""
    if error is None:
        return False
    is_own = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "No space left" in str(error)
    return is_own or _is_disk_full(error.__context__)


def _cause(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    if _is_disk_full(error):
        return "The disk is full. Free space in the run folder, the cache and TMPDIR, and run again."
    if isinstance(error, BrokenProcessPool | MemoryError):
        return "A worker was killed or ran out of memory. Run again; if it recurs, give the step more memory."
    logging.error("The job failed.", exc_info=error)
    return f"{type(error).__name__}: {error}"


def _stop(*_: object) -> None:
    raise Stopped


def main(arguments: list[str]) -> int:
    job, options = _parse_job(arguments)
    job.deadline, is_worker = (
        _deadline(job.minutes if job.step in TRAINING_STEPS else 0),
        "TORCHELASTIC_RUN_ID" in os.environ,
    )
    # For trying a cluster's set-up where its GPU nodes have no working card.
    given, job.gpus = job.gpus, 0 if os.environ.get("BERGAMILL_DEVICE") == "cpu" else job.gpus
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(job.threads)))
    signal.signal(signal.SIGTERM, _stop)
    before, state = JobState.read(job.log), JobState(gpus=given)
    state.seconds = before.seconds if before and before.state in ("paused", "stopped") and job.step == "train" else 0
    try:
        with log_carried_on(job.log) if job.step in TRAINING_STEPS and not is_worker else nullcontext():
            _log_to(job.log, state.warnings)
            if not is_worker:
                state.write(job.log)
            _run(job, options, arguments)
        state.state = "done"
    except OutOfTime:
        state.state = "paused"
        progress.info("The job's time is nearly up. Training has saved, and goes on in the next job.")
    except (Stopped, KeyboardInterrupt):
        state.state, state.cause = "stopped", "It was told to stop."
    except Exception as error:
        state.state, state.cause = "failed", _cause(error)
        logging.error("%s%s", ERROR_PREFIX, state.cause)
        if GRAPH_VARIABLE not in os.environ:
            progress.info("%s%s", ERROR_PREFIX, state.cause)
    state.seconds += time.time() - state.started
    if not is_worker or (state.state != "done" and os.environ["RANK"] == "0"):
        with suppress(OSError):
            state.write(job.log)
    return int(state.state != "done")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
