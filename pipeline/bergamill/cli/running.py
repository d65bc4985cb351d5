"""The commands that go through Snakemake: `plan`, `status` and `run`."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import yaml

from bergamill.cli import drawing, estimates, guards, summaries
from bergamill.cli.jobs import Graph
from bergamill.cli.judging import write_report
from bergamill.cli.launch import DRY_RUN_OPTIONS, Outcome, find_profile, snakemake
from bergamill.cli.status import report as status_report
from bergamill.config.loading import load_config
from bergamill.config.schema import Config
from bergamill.errors import ERROR_PREFIX, UserError
from bergamill.runs import slurm
from bergamill.runs.job_state import JobState
from bergamill.text.atomic import write_text


def _with_switches(arguments: list[str], switches: list[str]) -> list[str]:
    """Snakemake heeds only the last --config, so ours join the user's."""
    places = [index for index, argument in enumerate(arguments) if argument in ("--config", "-C")]
    if not places:
        return [*arguments, "--config", *switches] if switches else arguments
    return [*arguments[: places[-1] + 1], *switches, *arguments[places[-1] + 1 :]]


def _planned(config: Path, until: str, profile: str, arguments: list[str]) -> Graph:
    outcome = snakemake(config, until, profile, arguments, planning=True)
    if outcome.status or outcome.graph is None:
        raise UserError(outcome.complaint.removeprefix(ERROR_PREFIX))
    return outcome.graph


def _objections(graph: Graph, config: Config, retrain: bool = False, allow_cpu: bool = False) -> list[str]:
    found = None if retrain else guards.overwriting(graph), None if allow_cpu else guards.training_on_cpu(graph, config)
    return [objection for objection in found if objection]


def plan(*, config: Path, until: str, profile: str, dag: Path | None, arguments: list[str]) -> int:
    if dag and dag.suffix.lower() != ".svg":
        raise UserError(f"--dag is {dag}, but the graph is drawn as SVG. Give a name that ends in .svg.")
    resolved = load_config([config])
    graph = _planned(config, until, profile, arguments)
    print(summaries.plan(graph), estimates.in_words(graph, resolved), sep="\n")
    for objection in _objections(graph, resolved):
        print(f"\nA run would be refused. {objection}")
    if dag:
        write_text(dag, drawing.svg(graph))
    return 0


def status(*, config: Path, until: str, profile: str, arguments: list[str]) -> int:
    load_config([config])
    print(status_report(_planned(config, until, profile, arguments)))
    return 0


def _submit_controller(folder: Path, profile: str) -> None:
    """This very command, as a job."""
    command = [sys.executable, "-m", "bergamill", *(argument for argument in sys.argv[1:] if argument != "--submit")]
    settings = yaml.safe_load(next(Path(find_profile(profile)).glob("config*.yaml")).read_text())
    job = slurm.submit_controller(folder, command, settings)
    print(
        f"The controller is Slurm job {job}. Its log is {folder / 'controller.log'}, and `scancel {job}` stops the run."
    )


def _refresh_report(outcome: Outcome, start: float) -> None:
    """A run that failed, or stopped short of the report's own job, gets a report of what it has."""
    if not outcome.graph or outcome.interrupted_by:
        return
    folder, jobs = Path(outcome.graph.run_folder), outcome.graph.jobs
    states = (JobState.read(folder / job.log) for job in jobs)
    if any(state and state.started >= start for state in states) and not any(
        job.step == "report" and not job.due for job in jobs
    ):
        # The run's own end is what matters now, and a full disk would end this too.
        with suppress(OSError, UserError):
            write_report(folder)


def _report_end(outcome: Outcome, start: float) -> None:
    graph = outcome.graph
    if outcome.interrupted_by:
        print("Stopped. The same command carries on from here.", file=sys.stderr)
    elif outcome.status:
        print(*(summaries.failures(graph, start) if graph else []) or [outcome.complaint], sep="\n", file=sys.stderr)
    elif graph and not any(job.due for job in graph.jobs):
        folder, targets = Path(graph.run_folder), {job.target for job in graph.jobs}
        parts = [*([summaries.results(folder)] if "evaluate" in targets else []), *summaries.warnings(graph)]
        parts.append(f"The model is in {folder / 'export'}" if "export" in targets else f"The run is in {folder}")
        if "study" in targets:
            parts[-1] = (folder / "study/README.md").read_text().split("\n\n")[1].strip(
                "*"
            ) + f"\nThe study is in {folder / 'study'}"
        if (folder / "report/index.html").exists():
            parts[-1] += f"\nIts report is {folder / 'report/index.html'}"
        print("", "\n\n".join(parts), sep="\n")


def run(
    *, config: Path, until: str, profile: str, retrain: bool, allow_cpu: bool, submit: bool, arguments: list[str]
) -> int:
    resolved, start = load_config([config]), time.time()
    switches = [f"{name}=true" for name, given in (("retrain", retrain), ("allow-cpu", allow_cpu)) if given]
    if submit:
        graph = _planned(config, until, profile, arguments)
        for job in slurm.queued_controllers(Path(graph.run_folder)):
            raise UserError(f"Slurm job {job} is this run's controller already. Wait for it, or stop it: scancel {job}")
        for objection in _objections(graph, resolved, retrain, allow_cpu):
            raise UserError(objection)
    # A submitted controller may have no network, so what needs one is done here first.
    outcome = snakemake(config, "fetch" if submit else until, profile, _with_switches(arguments, switches))
    folder = Path(outcome.graph.run_folder) if outcome.graph else None
    if submit and folder and not outcome.status:
        _submit_controller(folder, profile)
    elif outcome.status or DRY_RUN_OPTIONS.isdisjoint(arguments):
        _refresh_report(outcome, start)
        _report_end(outcome, start)
    if outcome.interrupted_by and folder:
        slurm.cancel_jobs(folder)
        if outcome.interrupted_by == signal.SIGUSR1 and "SLURM_JOB_ID" in os.environ:
            _submit_controller(folder, profile)
    return 128 + outcome.interrupted_by if outcome.interrupted_by else outcome.status
