# Describe Snakemake's graph in the package's own terms, for `plan`, `status` and the guards.

import atexit

from bergamill.cli.jobs import GRAPH_VARIABLE, Graph, Job
from bergamill.cli.steps import deciding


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
