"""Start Snakemake on the workflow, and learn from it what the graph was."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from bergamill.cli.jobs import CONFIG_VARIABLE, GRAPH_VARIABLE, PLANNING_VARIABLE, REFUSAL_END, TARGETS, Graph
from bergamill.errors import ERROR_PREFIX, NOTICE_PREFIX, UserError
from bergamill.locations import workflow_folder

DRY_RUN_OPTIONS = frozenset({"-n", "--dry-run", "--dryrun"})
# With one of these, the user wants all that Snakemake says.
_SPEAKING_OPTIONS = DRY_RUN_OPTIONS | {"-p", "--printshellcmds", "--verbose", "--report", "--unlock", "--lint"}
# Otherwise: what jobs say, the count of finished jobs, and what was sent to a cluster.
_FOR_THE_USER = re.compile(rf"({'|'.join(TARGETS)})/\S+: |\d+ of \d+ steps|Job \d+ has been submitted|{NOTICE_PREFIX}")
_LAST_LINES = 25


class Outcome(NamedTuple):
    status: int
    # None if Snakemake stopped before it had a graph.
    graph: Graph | None
    complaint: str
    # The signal that ended the run, if one did.
    interrupted_by: int | None


def find_profile(name: str) -> str:
    """A folder, one of ours, or one that Snakemake finds in the user's config folder."""
    ours = workflow_folder() / "profiles"
    for folder in (Path(name), ours / name, Path.home() / ".config/snakemake" / name, Path("/etc/xdg/snakemake", name)):
        if any(folder.glob("*.yaml")):
            return str(folder.absolute())
    known = ", ".join(sorted(folder.name for folder in ours.iterdir()))
    raise UserError(
        f"--profile is {name!r}, but no such folder holds a config.yaml. Give a folder, or one of: {known}."
        f" To adapt one, copy it from {ours}."
    )


def snakemake(config: Path, target: str, profile: str, arguments: list[str], planning: bool = False) -> Outcome:
    command = [sys.executable, "-m", "snakemake", *(["--dry-run"] if planning else [])]
    command += [f"--snakefile={workflow_folder() / 'Snakefile'}", f"--profile={find_profile(profile)}"]
    command += [target, *arguments]
    unfiltered = not planning and not _SPEAKING_OPTIONS.isdisjoint(arguments)
    received: list[int] = []
    others: deque[str] = deque(maxlen=_LAST_LINES)
    with tempfile.TemporaryDirectory() as scratch:
        graph = Path(scratch) / "graph.json"
        variables = {CONFIG_VARIABLE: str(config), GRAPH_VARIABLE: str(graph)}
        variables |= {PLANNING_VARIABLE: scratch} if planning else {}
        with (
            subprocess.Popen(
                command,
                env=os.environ | variables,
                stdout=subprocess.PIPE if planning else None,
                stderr=subprocess.STDOUT if planning else None if unfiltered else subprocess.PIPE,
                errors="replace",
                preexec_fn=_tie_to_launcher,
            ) as process,
            _signals_left_to(process, received),
        ):
            for line in process.stdout or process.stderr or ():
                if _FOR_THE_USER.match(line):
                    print(line, end="", file=sys.stderr, flush=True)
                else:
                    others.append(line)
            status = process.wait()
        return Outcome(
            status,
            Graph.read(graph) if graph.exists() else None,
            _complaint("".join(others)),
            next(iter(received), None),
        )


def _complaint(output: str) -> str:
    """Our own refusal if there is one, or else Snakemake's last words."""
    ours = re.search(rf"^{ERROR_PREFIX}.*", output, re.MULTILINE | re.DOTALL)
    if "No space left" in output:
        return "The disk is full. Free space in the run folder, and run again."
    return (ours[0].partition(REFUSAL_END)[0] if ours else output).strip()


def _tie_to_launcher() -> None:
    """Snakemake must not outlive a killed `bergamill run`, or the run would stay locked."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux":
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)


def _interrupt(process: subprocess.Popen[str]) -> None:
    """Interrupted, Snakemake cancels its cluster jobs, but only waits for those on this machine."""
    process.send_signal(signal.SIGINT)
    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if child.cmdline()[1:3] == ["-m", "bergamill.cli.step"]:
                    child.terminate()


@contextmanager
def _signals_left_to(process: subprocess.Popen[str], received: list[int]) -> Iterator[None]:
    """Snakemake must end its jobs before we end."""

    def pass_on(number: int, _: object) -> None:
        if not received:
            _interrupt(process)
        received.append(number)

    before = {number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
