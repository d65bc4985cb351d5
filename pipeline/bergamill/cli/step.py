"""Run one job: `python -m bergamill.cli.step --config SNAPSHOT STEP --log FILE [OPTIONS]`."""

import argparse
import errno
import importlib
import inspect
import logging
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

from bergamill.cli.steps import STEPS, deciding, settings_record
from bergamill.config import deriving
from bergamill.config.loading import read_snapshot
from bergamill.config.schema import Config
from bergamill.errors import ERROR_PREFIX, UserError
from bergamill.locations import cache_folder
from bergamill.text.atomic import write_json
from bergamill.text.tally import progress
from bergamill.toolchain.devices import claimed_gpus

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def _parse_job(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("step", choices=STEPS)
    parser.add_argument("--subject", default="")
    parser.add_argument("--config", type=Path, required=True)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--gpus", type=int, default=0)
    return parser.parse_known_args(arguments)


def _call(job: argparse.Namespace, options: list[str], config: Config) -> None:
    step = STEPS[job.step]
    module, _, name = step.function.partition(":")
    function: Callable[..., None] = getattr(importlib.import_module(f"bergamill.{module}"), name)
    given: dict[str, Any] = {"threads": job.threads, "gpus": job.gpus, "places": config.places}
    if step.settings:
        given["settings"] = step.settings(config, job.subject)
    parser, kinds = argparse.ArgumentParser(job.step, allow_abbrev=False), get_type_hints(function)
    for name in inspect.signature(function).parameters.keys() - given.keys():
        count, optional = "+" if kinds[name] == list[Path] else None, kinds[name] == Path | None
        parser.add_argument(f"--{name.replace('_', '-')}", type=Path, nargs=count, required=not optional)
    function(**vars(parser.parse_args(options)), **{name: given[name] for name in given.keys() & kinds.keys()})


def _log_to(path: Path) -> None:
    """Everything goes to the log, the output of other programs too. Progress and warnings also stay on screen."""
    screen = logging.StreamHandler(os.fdopen(os.dup(2), "w"))
    screen.addFilter(lambda record: record.name == progress.name or record.levelno == logging.WARNING)
    label = "/".join(path.with_suffix("").parts[1:]).replace("%", "%%")
    screen.setFormatter(logging.Formatter(f"{label}: %(message)s"))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger().addHandler(screen)


def _under_torchrun(arguments: list[str], processes: int) -> int:
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={processes}"]
    return subprocess.run([*launcher, "-m", "--", "bergamill.cli.step", *arguments]).returncode


def _run(job: argparse.Namespace, options: list[str], arguments: list[str]) -> int:
    config = read_snapshot(job.config)
    if "TORCHELASTIC_RUN_ID" in os.environ:
        _call(job, options, config)
        return 0
    with claimed_gpus(job.gpus, cache_folder() / "gpus" / os.uname().nodename):
        # Each process needs a batch of its own in every update.
        batches = deriving.training(config, job.subject).options.optimizer_delay if job.step == "train" else 1
        processes = min(job.gpus, batches)
        if processes > 1:
            if status := _under_torchrun(arguments, processes):
                return status
        else:
            _call(job, options, config)
    write_json(settings_record(job.log), deciding(config, job.step, job.subject))
    return 0


def main(arguments: list[str]) -> int:
    job, options = _parse_job(arguments)
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(job.threads)))
    _log_to(job.log)
    try:
        return _run(job, options, arguments)
    except UserError as error:
        message = str(error)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        message = "The disk is full. Free space in the run folder and in TMPDIR, and run again."
    progress.error("%s%s", ERROR_PREFIX, message)
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
