# What happens once the graph is built, before any job starts.

from bergamill.cli import guards
from bergamill.config.loading import write_snapshot
from bergamill.runs.job_state import CONTROLLER_VARIABLE, JobState
from bergamill.text.atomic import read_json, write_json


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
