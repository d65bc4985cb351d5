"""The one module that touches Snakemake's objects, most of which are no public interface.

Another minor version is refused, since one that no longer called our replacements would delete finished models.
tests/integration/test_reruns.py and the Slurm test show whether a new one still allows all of this.
"""

import importlib.util
import shlex
import subprocess
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

from snakemake import __version__, cli
from snakemake.dag import DAG
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.shell import shell
from snakemake_interface_executor_plugins.executors.real import RealExecutor
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

from bergamill.errors import UserError
from bergamill.runs import slurm
from bergamill.workflow.gpu_request import NODE_GPUS, gpu_count
from bergamill.workflow.graph import REVERSE_RULE_PREFIX, Job, NamedFiles

T = TypeVar("T")
_REPORTED_RESOURCES = ("mem_mb", "disk_mb", "runtime")
_CLUSTER_CORES = 256
SUPPORTED_VERSION = "9.27"
# Slurm's plugin waits 40 seconds between its looks at the queue, and longer while nothing ends, up to 180.
_LONGEST_WAIT_FACTOR = 180 / 40
_SHELL_PREFIX = "set -euo pipefail; "
# Takes the jobs, the files that the targets name and the names of forced jobs. Returns the names of those that are due.
Decide = Callable[[list[Job], set[str], set[str]], Collection[str]]


class Directives(NamedTuple):
    """The part of a rule that follows from its step's declaration."""

    log: str
    benchmark: str
    threads: Callable[..., int]
    resources: dict[str, Any]
    params: dict[str, Any]


def check_version(version: str = __version__) -> None:
    if not f"{version}.".startswith(f"{SUPPORTED_VERSION}."):
        raise UserError(
            f"Snakemake is {version}, but only {SUPPORTED_VERSION} lets Bergamill guard finished work. Install it:"
            f" pip install 'snakemake=={SUPPORTED_VERSION}.*'"
        )


def _limit_waits_for_slurm() -> None:
    """Shorten the plugin's longest wait in step with its first. It adds 10 seconds at a time, whatever that is."""
    sleep = RemoteExecutor.sleep

    async def limited_sleep(executor: Any) -> None:
        first = getattr(executor.workflow.executor_settings, "init_seconds_before_status_checks", None)
        if first:
            longest = first * _LONGEST_WAIT_FACTOR
            executor.next_seconds_between_status_checks = min(executor.next_seconds_between_status_checks, longest)
        await sleep(executor)

    RemoteExecutor.sleep = limited_sleep


def _fail_preempted_jobs() -> None:
    """Have Slurm's plugin retry a job that preemption has cancelled. It would wait for that job for ever."""
    if not importlib.util.find_spec("snakemake_executor_plugin_slurm"):
        return
    plugin: Any = importlib.import_module("snakemake_executor_plugin_slurm")
    query = plugin.query_job_status

    async def query_with_preemption(*arguments: Any) -> tuple[dict[str, str] | None, Any]:
        statuses, seconds = await query(*arguments)
        return statuses and slurm.with_preempted_as_cancelled(statuses), seconds

    plugin.query_job_status = query_with_preemption


def _start_cluster_jobs_with(module: str) -> None:
    format_job_exec = RealExecutor.format_job_exec

    def format_with_module(executor: Any, job: Any) -> str:
        return format_job_exec(executor, job).replace(" -m snakemake --snakefile ", f" -m {module} --snakefile ", 1)

    RealExecutor.format_job_exec = format_with_module


def run_command_line(count_cores: Callable[[], int], module: str) -> None:
    """Run Snakemake's own command, in which `--cores all` then means what `count_cores` returns.

    A job on Slurm starts Snakemake twice more, and does so through `module`.
    """
    cli.available_cpu_count = count_cores
    _limit_waits_for_slurm()
    _fail_preempted_jobs()
    _start_cluster_jobs_with(module)
    cli.main()


def named_files(files: Any) -> NamedFiles:
    """Return a job's inputs or outputs by their names, without the names that have no file."""
    listed = {name: [paths] if isinstance(paths, str) else paths for name, paths in files.items()}
    return {name: [str(path) for path in paths] for name, paths in listed.items() if paths}


def _unquoted(value: str) -> str:
    """Remove the second pair of quotes that keeps Snakemake from evaluating a profile's text."""
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def _as_job(job: Any) -> Job:
    return Job(
        step_name=job.rule.name.removeprefix(REVERSE_RULE_PREFIX),
        is_reverse=job.rule.name.startswith(REVERSE_RULE_PREFIX),
        wildcards=dict(job.wildcards_dict),
        inputs=named_files(job.input),
        outputs=named_files(job.output),
    )


def _step_jobs(dag: Any) -> list[Any]:
    """Return Snakemake's jobs in order, without those of the targets, which make nothing."""
    levels = (sorted(level, key=lambda job: list(map(str, job.output))) for level in dag.toposorted())
    return [job for level in levels for job in level if job.output]


class SnakemakeWorkflow:
    """Snakemake's `workflow` object, in our own terms."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    def once(self, make: Callable[["SnakemakeWorkflow"], T]) -> T:
        """Return what `make` gave when it was first called for this workflow."""
        if not hasattr(self._workflow, "bergamill_run"):
            self._workflow.bergamill_run = make(self)
        return self._workflow.bergamill_run

    def complete_rules_with(self, directives_of: Callable[[str, dict[str, Any]], Directives]) -> None:
        """Add to each named rule the directives for its name and its own params, as if it had written them."""
        workflow = self._workflow
        define_rule = workflow.rule

        def define_completed_rule(name: str | None = None, **options: Any) -> Any:
            def complete(rule: Any) -> Any:
                if name:
                    directives = directives_of(name, rule.params[1] if rule.params else {})
                    workflow.log(directives.log)(rule)
                    workflow.benchmark(directives.benchmark)(rule)
                    workflow.threads(directives.threads)(rule)
                    workflow.resources(**directives.resources)(rule)
                    workflow.params(**directives.params)(rule)
                return define_rule(name, **options)(rule)

            return complete

        workflow.rule = define_completed_rule

    def call_before_running(self, before_graph: Callable[[], None], before_jobs: Callable[[], None]) -> None:
        """Have these called if Snakemake is to run jobs, and does not only describe them. No flag turns them off."""
        workflow = self._workflow
        execute = workflow.execute
        schedule = JobScheduler.schedule

        def execute_after(*arguments: Any, **options: Any) -> Any:
            if not workflow.output_settings.dryrun:
                before_graph()
            return execute(*arguments, **options)

        def schedule_after(scheduler: Any) -> Any:
            if not workflow.dryrun:
                before_jobs()
            return schedule(scheduler)

        workflow.execute = execute_after
        JobScheduler.schedule = schedule_after

    def move_files_of_module(self, move: Callable[[str], str]) -> None:
        """Pass each path of the module that is being parsed through `move`. Snakemake itself only changes prefixes."""
        modifier = self._workflow.modifier
        modifier.path_modifier._replace_prefix = lambda path, _: move(str(path))
        modifier.bergamill_moves_files = True

    @property
    def is_in_moved_module(self) -> bool:
        """Tell whether the rules that are being parsed are those of a module whose files are moved."""
        return hasattr(self._workflow.modifier, "bergamill_moves_files")

    @property
    def is_controller(self) -> bool:
        """Tell whether this Snakemake schedules the run. Each job on a cluster parses the workflow too."""
        return self._workflow.is_main_process

    @property
    def runs_jobs_here(self) -> bool:
        return self._workflow.local_exec

    @property
    def cores(self) -> int:
        """Return the cores that jobs may use together. A cluster's profile may set no limit."""
        return min(self._workflow.resource_settings.cores or _CLUSTER_CORES, _CLUSTER_CORES)

    @property
    def has_directory_option(self) -> bool:
        return bool(self._workflow.overwrite_workdir)

    @property
    def config_files(self) -> list[Path]:
        return [Path(file) for file in self._workflow.config_settings.configfiles]

    @property
    def config_overrides(self) -> dict[str, Any]:
        """Return what was given with --config."""
        return dict(self._workflow.config_settings.config)

    def site_settings(self) -> dict[str, str]:
        """Return the profile's default-resources."""
        defaults = self._workflow.resource_settings.default_resources or {}
        return {name: _unquoted(str(resource.raw)) for name, resource in defaults.items()}

    def profile_limits(self, count_gpus: Callable[[], int]) -> dict[str, Any]:
        """Return the profile's resources. If it does not say how many GPUs there are, they are counted."""
        if self._workflow.global_resources.get("gpu").value is None:
            self._workflow.register_resource("gpu", count_gpus())
        self._workflow.register_resource(NODE_GPUS, self._workflow.global_resources.get("gpu").value)
        return dict(self._workflow.global_resources.unwrapped_items())

    def give_jobs_config(self, snapshot: Path) -> None:
        """Have each cluster job parse the workflow with the snapshot, and not with the user's file."""
        self._workflow.config_settings.configfiles = [snapshot]

    def default_conda_prefix(self, folder: Path) -> None:
        settings = self._workflow.deployment_settings
        settings.conda_prefix = settings.conda_prefix or folder

    def keep_temporary_files(self) -> None:
        self._workflow.storage_settings.notemp = True

    def decide_due_jobs_with(self, decide: Decide) -> None:
        """Replace Snakemake's own decision, which goes by file times and reruns all that follows a missing file."""

        async def update_needrun(dag: Any, create_inventory: bool = False) -> None:
            jobs = {job: _as_job(job) for job in _step_jobs(dag)}
            wanted = {str(path) for job in dag.targetjobs for path in job.output or job.input}
            forced = {ours.name for theirs, ours in jobs.items() if _is_forced(dag, theirs)}
            due_names = decide(list(jobs.values()), wanted, forced)
            due = {theirs for theirs, ours in jobs.items() if ours.name in due_names}
            for job in due:
                dag.reason(job).forced = jobs[job].name in forced
                dag.reason(job).missing_output.update(job.output)
            if due:
                for job in dag.targetjobs - jobs.keys():
                    dag.reason(job).updated_input_run.update(job.input)
                    due.add(job)
            _set_due(dag, due)

        async def check_incomplete(dag: Any) -> None:
            """Do nothing, because a job that Snakemake did not see end may have recorded its success."""

        DAG.update_needrun = update_needrun
        DAG.check_incomplete = check_incomplete

    def start_commands_with(self, start: Callable[[list[str], dict[str, str]], Any]) -> None:
        """Offer each local job's words and environment to `start`. If that returns no process, the shell starts one."""

        def open_process(command: str, **options: Any) -> Any:
            # A command that is wrapped for conda or a container begins with other words than a job's.
            words = shlex.split(command.removeprefix(_SHELL_PREFIX))
            return start(words, options["env"]) or subprocess.Popen(command, **options)

        module: Any = sys.modules[shell.__module__]
        module.sp = SimpleNamespace(**vars(subprocess) | {"Popen": open_process})

    def describe_jobs(self) -> list[Job] | None:
        """Return the jobs with their resources and whether they have yet to run, or None if there is no graph."""
        dag = self._workflow.dag
        if dag is None:
            return None
        jobs = []
        for theirs in _step_jobs(dag):
            job = _as_job(theirs)
            job.is_due = dag.needrun(theirs) and (self._workflow.dryrun or not dag.finished(theirs))
            job.resources = {"threads": theirs.threads} | {name: theirs.resources[name] for name in _REPORTED_RESOURCES}
            job.resources["gpu"] = gpu_count(theirs.resources)
            job.log = str(theirs.log[0])
            jobs.append(job)
        return jobs

    def resubmit_without_retry(self, has_paused: Callable[[Path], bool]) -> None:
        """Submit a job again if it has paused. Snakemake knows only failure and success, and would count a retry."""
        scheduler = self._workflow.scheduler
        handle_error = scheduler._handle_error

        def handle(job: Any, *arguments: Any, **options: Any) -> None:
            if job.is_group() or not job.log or not has_paused(Path(job.log[0])):
                handle_error(job, *arguments, **options)
                return
            retries = job.rule.restart_times
            job.rule.restart_times = job.attempt
            handle_error(job, *arguments, **options)
            job.rule.restart_times = retries
            job.attempt -= 1

        scheduler._handle_error = handle


def _is_forced(dag: Any, job: Any) -> bool:
    is_rule_forced = job.rule in dag.forcerules and job not in dag.omitforce
    return is_rule_forced or not dag.forcefiles.isdisjoint(job.output)


def _set_due(dag: Any, due: set[Any]) -> None:
    dag._needrun.clear()
    dag._needrun.update(due)
    dag._ready_jobs.clear()
    dag._n_until_ready.clear()
    for job in due:
        dag._n_until_ready[job] = len(due.intersection(dag.job_dependencies(job)))
    dag._len = len(dag._finished | due)
