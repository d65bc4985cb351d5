"""`bergamill run`."""

import argparse
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import yaml

from bergamill import paths
from bergamill.cli.options import add_workflow_arguments
from bergamill.cli.report import write_report
from bergamill.config.loading import load_config
from bergamill.errors import UserError
from bergamill.runs import slurm
from bergamill.runs.job_state import JobState
from bergamill.steps.common.given_models import awaits_trial
from bergamill.text.atomic import write_text
from bergamill.workflow import guards
from bergamill.workflow.graph import Graph
from bergamill.workflow.launch import DRY_RUN_OPTIONS, Outcome, find_profile, plan_workflow, run_workflow
from bergamill.workflow.snakemake_arguments import with_config_values, without_forcing
from bergamill.workflow.summaries import describe_failures, describe_finished_run

PASSES_ARGUMENTS_ON = True
# A shell reports a command that a signal has ended by this plus the signal's number.
_SIGNAL_STATUS = 128
_TARGETS_BEFORE_CHOICES = ("toolchain", "download", "analyze")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workflow_arguments(parser)
    parser.add_argument(
        "--retrain", action="store_true", help="agree to train again, by today's rules; replaced/ keeps the models"
    )
    parser.add_argument("--allow-cpu", action="store_true", help="train a gpu or production preset without a GPU")
    parser.add_argument("--skip-missing", action="store_true", help="go on without corpora that their servers lack")
    parser.add_argument("--submit", action="store_true", help="download here, then run the controller as a Slurm job")


def run(
    *,
    config: Path,
    until: str,
    profile: str,
    retrain: bool,
    allow_cpu: bool,
    skip_missing: bool,
    submit: bool,
    arguments: list[str],
) -> int:
    """Run what is not done yet."""
    # A mistake in the config is named sooner here than by Snakemake.
    loaded = load_config([config], retrains=retrain)
    start = time.time()
    switches = [name for name, is_on in ((guards.RETRAIN, retrain), (guards.ALLOW_CPU, allow_cpu)) if is_on]
    if skip_missing:
        switches.append("skip-missing-datasets")
    switched_arguments = with_config_values(arguments, [f"{name}=true" for name in switches])
    # A time budget's choices rest on the corpus's size and its lengths of line, and on the speeds of the card and
    # of a given teacher.
    is_budget_open = loaded.experiment.time_budget and not loaded.resolved.budget
    if is_budget_open and until not in _TARGETS_BEFORE_CHOICES and DRY_RUN_OPTIONS.isdisjoint(arguments):
        for target in ("analyze", "teacher") if awaits_trial(loaded) else ("analyze",):
            outcome = run_workflow(config, target, profile, ["toolchain", *without_forcing(switched_arguments)])
            if outcome.status or outcome.interrupted_by:
                _print_outcome(outcome, start)
                return outcome.status or 1
    if submit:
        _check_submission(plan_workflow(config, until, profile, switched_arguments), switches)
        # A submitted controller may have no network, so what needs one is done here first.
        outcome = run_workflow(config, "fetch", profile, without_forcing(switched_arguments))
    else:
        outcome = run_workflow(config, until, profile, switched_arguments)

    graph = outcome.graph
    if graph and outcome.status and (graph.run_folder / paths.STOP_REQUEST).exists():
        outcome = outcome._replace(interrupted_by=outcome.interrupted_by or signal.SIGTERM)
    if submit and graph and not outcome.status:
        _submit_controller(graph.run_folder, profile, sys.argv[1:])
    elif outcome.status or DRY_RUN_OPTIONS.isdisjoint(arguments):
        if graph and not outcome.interrupted_by:
            _refresh_report(graph, start)
        _print_outcome(outcome, start)

    if not outcome.interrupted_by:
        return outcome.status
    if graph and DRY_RUN_OPTIONS.isdisjoint(arguments):
        slurm.cancel_jobs(graph.run_folder)
        # Slurm warns a controller so when its time is nearly up. What it was told to force has been forced by now.
        if outcome.interrupted_by == signal.SIGUSR1 and "SLURM_JOB_ID" in os.environ:
            _submit_controller(graph.run_folder, profile, without_forcing(sys.argv[1:]))
    return _SIGNAL_STATUS + outcome.interrupted_by


def _check_submission(graph: Graph, switches: list[str]) -> None:
    """Refuse now what the submitted controller would refuse when nobody is looking."""
    controllers = slurm.queued_controllers(graph.run_folder)
    if controllers:
        job = controllers[0]
        raise UserError(f"Slurm job {job} is this run's controller already. Wait for it, or stop it: scancel {job}")
    for objection in graph.objections:
        if objection.switch not in switches:
            raise UserError(objection.message)


def _submit_controller(folder: Path, profile: str, own_arguments: list[str]) -> None:
    """Submit this very command as a job."""
    command = [sys.executable, "-m", "bergamill", *(argument for argument in own_arguments if argument != "--submit")]
    profile_file = next(find_profile(profile).glob("config*.yaml"))
    job = slurm.submit_controller(folder, command, yaml.safe_load(profile_file.read_text()))
    write_text(folder / paths.CONTROLLER_JOB, job)
    log = folder / paths.CONTROLLER_LOG
    print(f"The controller is Slurm job {job}. Its log is {log}, and `scancel {job}` stops the run.")


def _refresh_report(graph: Graph, start: float) -> None:
    """Write a report of what the run has, if it did any work and did not get as far as the report's own job."""
    states = [JobState.read(graph.run_folder / job.log) for job in graph.jobs]
    has_worked = any(state and state.started >= start for state in states)
    has_report = any(job.step_name == "write_report" and not job.is_due for job in graph.jobs)
    if has_worked and not has_report:
        # The run's own end is what matters now, and a full disk would end this too.
        with suppress(OSError, UserError):
            write_report(graph.run_folder)


def _print_outcome(outcome: Outcome, start: float) -> None:
    graph = outcome.graph
    if outcome.interrupted_by:
        print("Stopped. The same command carries on from here.", file=sys.stderr)
    elif outcome.status:
        failures = describe_failures(graph, start) if graph else []
        print("\n".join(failures) or outcome.complaint, file=sys.stderr)
    elif graph and not graph.due_jobs:
        print(f"\n{describe_finished_run(graph)}")
