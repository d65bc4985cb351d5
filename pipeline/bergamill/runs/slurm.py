"""Find and cancel a run's jobs on Slurm, and submit its controller. Snakemake's plugin submits all else."""

import math
import os
import re
import shlex
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from bergamill.errors import UserError
from bergamill.text.hashing import digest

# Slurm warns the controller this long before its time is up, and it hands over to a successor.
_WARNING_SECONDS = 300
_JOB_LOGS = ".snakemake/slurm_logs"


def _ask(*command: str, script: str | None = None) -> str:
    # Those of a job would make a job that it submits inherit its shape.
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith("SLURM_") or name == "SLURM_CONF"
    }
    try:
        return subprocess.run(command, input=script, capture_output=True, text=True, check=True, env=variables).stdout
    except FileNotFoundError as error:
        raise UserError(f"{command[0]} is not on this machine. Run this on the cluster's login node.") from error
    except subprocess.CalledProcessError as error:
        raise UserError(f"{command[0]} failed: {error.stderr.strip()}. Check the profile, and try again.") from error


def jobs_of(folder: Path) -> list[str]:
    """They are known by where their logs go."""
    if not (folder / _JOB_LOGS).exists():
        return []
    rows = (
        line.split(maxsplit=1)
        for line in _ask("squeue", "--me", "--noheader", "--Format=JobID:30,StdOut:4096").splitlines()
    )
    return [row[0] for row in rows if row[-1].startswith(f"{folder.resolve() / _JOB_LOGS}/")]


def cancel_jobs(folder: Path) -> None:
    """And wait until they are gone. Training saves as it is cancelled."""
    if jobs := jobs_of(folder):
        _ask("scancel", *jobs)
    while jobs and jobs_of(folder):
        time.sleep(2)


def end_of_own_job() -> float:
    """In seconds since the epoch. Infinite outside Slurm, or where it does not answer."""
    with suppress(UserError, KeyError, ValueError):
        left = _ask("squeue", "--noheader", "--format=%L", f"--jobs={os.environ['SLURM_JOB_ID']}").strip()
        parts = map(int, re.split("[-:]", left)[::-1])
        return time.time() + sum(part * unit for part, unit in zip(parts, (1, 60, 3600, 86400), strict=False))
    return math.inf


def _controller_name(folder: Path) -> str:
    return f"bergamill-{folder.name}-{digest(str(folder.resolve()))[:8]}"


def queued_controllers(folder: Path) -> list[str]:
    found = _ask("squeue", "--me", "--noheader", "--format=%i", f"--name={_controller_name(folder)}").split()
    return [job for job in found if job != os.environ.get("SLURM_JOB_ID")]


def submit_controller(folder: Path, command: Sequence[str], profile: dict[str, Any]) -> str:
    site, limits = profile.get("default-resources") or {}, profile.get("resources") or {}
    options = {
        "job-name": _controller_name(folder),
        "dependency": "singleton",
        "output": folder / "controller.log",
        "open-mode": "append",
        "signal": f"B:USR1@{_WARNING_SECONDS}",
        "cpus-per-task": 1,
        "mem": min(4000, limits.get("max_mem_mb", 4000)),
        "time": limits.get("controller_runtime") or limits.get("max_runtime"),
        "account": site.get("slurm_account"),
        "partition": site.get("controller_partition") or site.get("slurm_partition"),
        "qos": site.get("qos"),
    }
    script = "\n".join(["#!/bin/sh", "set -e", profile.get("precommand") or "", f"exec {shlex.join(command)}\n"])
    arguments = [f"--{name}={value}" for name, value in options.items() if value]
    return _ask("sbatch", "--parsable", *arguments, script=script).strip().partition(";")[0]
