# Load the config, enter the run folder, and check the graph before any job starts.

import atexit
import os
import sys
from pathlib import Path

from bergamill.cli import guards
from bergamill.cli.jobs import CONFIG_VARIABLE, GRAPH_VARIABLE, PLANNING_VARIABLE, REFUSAL_END, Graph, Job
from bergamill.cli.steps import deciding
from bergamill.config.loading import load_config, read_snapshot, snapshot_path, write_snapshot
from bergamill.errors import ERROR_PREFIX, NOTICE_PREFIX, UserError
from bergamill.locations import cache_folder
from bergamill.runs import ownership
from bergamill.runs.job_state import CONTROLLER_VARIABLE, JobState
from bergamill.text.atomic import read_json, write_json

SWITCHES = ("retrain", "allow-cpu")
LOOKING_OPTIONS = (
    "--dag",
    "--rulegraph",
    "--filegraph",
    "--d3dag",
    "--list",
    "--summary",
    "--detailed",
    "--lint",
    "--report",
)


def refuse(message):
    print(ERROR_PREFIX + message, end=REFUSAL_END, file=sys.stderr)
    sys.exit(1)


def switched_on(name):
    return str(workflow.config_settings.config.get(name)).lower() in ("true", "yes", "1")


def only_looks():
    """The workflow is parsed before Snakemake tells it what it is parsed for."""
    asked = {argument.partition("=")[0] for argument in sys.argv}
    return workflow.output_settings.dryrun or any(each.startswith(LOOKING_OPTIONS) for each in asked)


def load():
    files = list(workflow.config_settings.configfiles)
    if not workflow.is_main_process:
        return read_snapshot(Path(files[-1])), None
    files = [*filter(None, [os.environ.get(CONFIG_VARIABLE)]), *files]
    if not files:
        refuse("No config was given. Add --configfile CONFIG; `bergamill init SRC TRG` writes one.")
    if workflow.overwrite_workdir:
        refuse("--directory cannot place the run folder. Set output-dir in the config.")
    overrides = {key: value for key, value in workflow.config_settings.config.items() if key not in SWITCHES}
    try:
        loaded = load_config([Path(file) for file in files], overrides)
        if loaded.resolved.ignored:
            print(f"{NOTICE_PREFIX}These are ignored: {'; '.join(loaded.resolved.ignored)}.", file=sys.stderr)
        return loaded, None if only_looks() else ownership.take(loaded.run_folder)
    except UserError as error:
        refuse(str(error))


resolved, lock = load()
SNAPSHOT = snapshot_path(resolved)
# A cluster job parses the workflow again, and must find the snapshot and not the user's file.
workflow.config_settings.configfiles = [resolved.run_folder / SNAPSHOT]
# Planning leaves no folder behind.
FOLDER = resolved.run_folder if resolved.run_folder.exists() else os.environ.get(PLANNING_VARIABLE, resolved.run_folder)
# All runs share one conda environment, if they use one.
workflow.deployment_settings.conda_prefix = workflow.deployment_settings.conda_prefix or cache_folder() / "conda"


workdir: FOLDER


def own_cause(job):
    reason, asked = workflow.dag.reason(job), workflow.dag_settings
    for cause, holds in {
        "forced" if asked.forceall or asked.forcerun or asked.forcetargets else "unfinished": reason.forced,
        "settings": reason.params_changed,
        "inputs": reason.input_changed,
        "newer": reason.updated_input,
        "missing": reason.missing_output,
    }.items():
        if holds:
            return cause, sorted(map(str, holds)) if isinstance(holds, set) else []
    return None, []


def describe_graph():
    dag, jobs = workflow.dag, []
    for job in dag.jobs:
        if job.log:
            due = dag.needrun(job) and (workflow.dryrun or not dag.finished(job))
            jobs.append(
                Job(
                    str(job.log[0]),
                    [str(file) for file in job.output],
                    [str(parent.log[0]) for parent in dag.job_dependencies(job)],
                    {"threads": job.threads, **{name: job.resources[name] for name in RESOURCES}},
                    due,
                    *(own_cause(job) if due else (None, [])),
                    deciding(resolved, *job.params.job),
                    *job.params.job,
                )
            )
    return Graph(str(resolved.run_folder), jobs)


def hand_graph_to_launcher():
    if workflow.dag is not None:
        describe_graph().write(Path(os.environ[GRAPH_VARIABLE]))


if workflow.is_main_process and GRAPH_VARIABLE in os.environ:
    atexit.register(hand_graph_to_launcher)


def resubmit_paused_jobs(scheduler):
    """Snakemake knows only failure and success, and would count training that saved in time as a retry."""
    handle_error = scheduler._handle_error

    def handle(job, *arguments, **options):
        state = None if job.is_group() or not job.log else JobState.read(Path(job.log[0]))
        if not state or state.state != "paused" or state.started in resubmitted:
            return handle_error(job, *arguments, **options)
        resubmitted.add(state.started)
        retries, job.rule.restart_times = job.rule.restart_times, job.attempt
        handle_error(job, *arguments, **options)
        job.rule.restart_times, job.attempt = retries, job.attempt - 1

    resubmitted = set()
    scheduler._handle_error = handle


onstart:
    graph = describe_graph()
    for switch, objection in zip(SWITCHES, [guards.overwriting(graph), guards.training_on_cpu(graph, resolved)]):
        if objection and not switched_on(switch):
            refuse(objection)
    write_snapshot(resolved)
    if not STATED_FILE.exists() or read_json(STATED_FILE) != STATED:
        write_json(STATED_FILE, STATED)
    resubmit_paused_jobs(workflow.scheduler)
    if workflow.local_exec:
        os.environ[CONTROLLER_VARIABLE] = str(os.getpid())
    # Imported text is kept for the run that cleans it.
    if not any(job.target == "clean" for job in graph.jobs):
        workflow.storage_settings.notemp = True
