# Load the config, enter the run folder, and check the graph before any job starts.

import atexit
import os
import sys
from pathlib import Path

from bergamill.cli import guards
from bergamill.cli.jobs import CONFIG_VARIABLE, GRAPH_VARIABLE, PLANNING_VARIABLE, REFUSAL_END, Graph, Job
from bergamill.cli.steps import deciding
from bergamill.config.loading import load_config, read_snapshot, snapshot_path, write_snapshot
from bergamill.errors import ERROR_PREFIX, UserError

SWITCHES = ("retrain", "allow-cpu")


def refuse(message):
    print(ERROR_PREFIX + message, end=REFUSAL_END, file=sys.stderr)
    sys.exit(1)


def switched_on(name):
    return str(workflow.config_settings.config.get(name)).lower() in ("true", "yes", "1")


def load():
    files = list(workflow.config_settings.configfiles)
    if not workflow.is_main_process:
        return read_snapshot(Path(files[-1]))
    files = [*filter(None, [os.environ.get(CONFIG_VARIABLE)]), *files]
    if not files:
        refuse("No config was given. Add --configfile CONFIG; `bergamill init SRC TRG` writes one.")
    if workflow.overwrite_workdir:
        refuse("--directory cannot place the run folder. Set output-dir in the config.")
    overrides = {key: value for key, value in workflow.config_settings.config.items() if key not in SWITCHES}
    try:
        return load_config([Path(file) for file in files], overrides)
    except UserError as error:
        refuse(str(error))


resolved = load()
SNAPSHOT = snapshot_path(resolved)
# A cluster job parses the workflow again, and must find the snapshot and not the user's file.
workflow.config_settings.configfiles = [resolved.run_folder / SNAPSHOT]
# Planning leaves no folder behind.
FOLDER = resolved.run_folder if resolved.run_folder.exists() else os.environ.get(PLANNING_VARIABLE, resolved.run_folder)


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
                )
            )
    return Graph(str(resolved.run_folder), jobs)


def hand_graph_to_launcher():
    if workflow.dag is not None:
        describe_graph().write(Path(os.environ[GRAPH_VARIABLE]))


if workflow.is_main_process and GRAPH_VARIABLE in os.environ:
    atexit.register(hand_graph_to_launcher)


onstart:
    graph = describe_graph()
    for switch, objection in zip(SWITCHES, [guards.overwriting(graph), guards.training_on_cpu(graph, resolved)]):
        if objection and not switched_on(switch):
            refuse(objection)
    write_snapshot(resolved)
