"""Start Snakemake on the workflow, and learn from it what the graph was."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from bergamill.cli.jobs import CONFIG_VARIABLE, GRAPH_VARIABLE, PLANNING_VARIABLE, Graph
from bergamill.errors import UserError
from bergamill.locations import workflow_folder


class Outcome(NamedTuple):
    status: int
    # None if Snakemake stopped before it had a graph.
    graph: Graph | None


def find_profile(name: str) -> str:
    """A folder, one of ours, or one that Snakemake finds in the user's config folder."""
    ours = workflow_folder() / "profiles"
    for folder in (Path(name), ours / name, Path.home() / ".config/snakemake" / name, Path("/etc/xdg/snakemake", name)):
        if any(folder.glob("*.yaml")):
            return str(folder.absolute())
    known = ", ".join(sorted(folder.name for folder in ours.iterdir()))
    raise UserError(f"--profile is {name!r}, but no such folder holds a config.yaml. Give a folder, or one of: {known}.")


def snakemake(config: Path, target: str, profile: str, arguments: list[str], planning: bool = False) -> Outcome:
    command = [sys.executable, "-m", "snakemake", target, "--snakefile", str(workflow_folder() / "Snakefile")]
    command += ["--profile", find_profile(profile)]
    if planning:
        command += ["--dry-run", "--quiet", "all"]
    elif not {"-n", "--dry-run", "--dryrun", "-p", "--printshellcmds", "--verbose"}.intersection(arguments):
        command += ["--quiet", "rules", "host"]
    with tempfile.TemporaryDirectory() as scratch:
        graph = Path(scratch) / "graph.json"
        variables = {CONFIG_VARIABLE: str(config), GRAPH_VARIABLE: str(graph)}
        variables |= {PLANNING_VARIABLE: scratch} if planning else {}
        with subprocess.Popen([*command, *arguments], env=os.environ | variables) as process:
            status = _wait(process)
        return Outcome(status, Graph.read(graph) if graph.exists() else None)


def _wait(process: subprocess.Popen[bytes]) -> int:
    """Snakemake must end its jobs before we end. Ctrl-C reaches it from the terminal; SIGTERM is passed on."""
    handlers = {signal.SIGINT: lambda *_: None, signal.SIGTERM: lambda *_: process.terminate()}
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        return process.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
