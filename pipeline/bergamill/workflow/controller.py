"""Open a run for Snakemake: load its config, own its folder, decide what is due, and guard it before any job starts."""

import atexit
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import BaseFileLock

from bergamill import migration, paths
from bergamill.budget.planning import plan_budget
from bergamill.config.budget import BudgetPlan
from bergamill.config.directions import directions_of
from bergamill.config.loading import WrittenConfig, load_config
from bergamill.config.schema import Config
from bergamill.config.snapshots import (
    folder_format,
    read_snapshot,
    snapshot_path,
    starting_folder,
    update_format_record,
    write_snapshot,
)
from bergamill.errors import ERROR_PREFIX, NOTICE_PREFIX, UserError
from bergamill.locations import cache_folder
from bergamill.runs import ownership
from bergamill.runs.job_state import CONTROLLER_VARIABLE, JobState
from bergamill.steps import load_step
from bergamill.steps.common.cards import with_measured_card
from bergamill.text.atomic import read_json, write_json, write_text
from bergamill.toolchain.devices import visible_gpus
from bergamill.toolchain.speed import this_machine
from bergamill.workflow import guards, variables
from bergamill.workflow.allocation import Allocation, gpus_per_job
from bergamill.workflow.freshness import Decision, Request, decide
from bergamill.workflow.gpu_request import check_site
from bergamill.workflow.graph import Graph, Job, Objection
from bergamill.workflow.interruption import watch_for_stop_request
from bergamill.workflow.job_forking import JobServers
from bergamill.workflow.launch import REFUSAL_END
from bergamill.workflow.longer_budget import with_changed_budget
from bergamill.workflow.recording import permit_jobs
from bergamill.workflow.records import RecordStore
from bergamill.workflow.replacing import keep_what_is_replaced
from bergamill.workflow.reuse import BaseRun, Reuse, open_bases
from bergamill.workflow.sealing import code_digest, confirm_records, open_records
from bergamill.workflow.second_direction import with_vocab_for_both
from bergamill.workflow.snakemake_internals import SnakemakeWorkflow, check_version
from bergamill.workflow.summaries import describe_taken
from bergamill.workflow.time_budget import start_run_clock
from bergamill.workflow.wiring import Wiring


@contextmanager
def _refuse_on_user_error() -> Iterator[None]:
    """End Snakemake with our own message. An exception would reach the user inside its traceback."""
    try:
        yield
    except UserError as error:
        print(f"{ERROR_PREFIX}{error}", end=REFUSAL_END, file=sys.stderr, flush=True)
        sys.exit(1)


def _notify(message: str) -> None:
    print(f"{NOTICE_PREFIX}{message}", file=sys.stderr)


def _hand_to_launcher(graph: Graph | None) -> None:
    if graph and variables.GRAPH in os.environ:
        write_text(Path(os.environ[variables.GRAPH]), graph.model_dump_json())


class Controller:
    """What the Snakemake that schedules a run does for it."""

    def __init__(self, snakemake: SnakemakeWorkflow) -> None:
        self._snakemake = snakemake
        self._wants_only_graph = variables.SNAPSHOT in os.environ
        self.profile_limits = snakemake.profile_limits(lambda: len(visible_gpus()))
        self._profile_warnings = check_site(snakemake.site_settings())
        self._machine = this_machine(snakemake.cores, gpus_per_job(self.profile_limits))
        self.config, self._budget_notice = with_changed_budget(self._load_config())
        self._lock: BaseFileLock | None = None
        self._untaken: dict[str, Path] = {}
        self._decision: Decision | None = None
        self._has_started = False
        self._resubmitted: set[float] = set()

        snakemake.give_jobs_config(self.config.run_folder / snapshot_path(self.config))
        snakemake.decide_due_jobs_with(self._decide)
        snakemake.call_before_running(self._take_ownership, self._start)
        if variables.GRAPH in os.environ:
            atexit.register(lambda: _hand_to_launcher(self._describe_graph()))

    @_refuse_on_user_error()
    def _take_ownership(self) -> None:
        self._lock = ownership.take_ownership(self.config.run_folder)

    @cached_property
    def _store(self) -> RecordStore:
        return open_records(self.config.run_folder, may_write=self._lock is not None)

    @cached_property
    def _bases(self) -> list[BaseRun]:
        return open_bases(self.config)

    def _load_config(self) -> Config:
        if self._wants_only_graph:
            return read_snapshot(Path(os.environ[variables.SNAPSHOT]))
        files = self._snakemake.config_files
        if variables.CONFIG in os.environ:
            files.insert(0, Path(os.environ[variables.CONFIG]))
        if not files:
            raise UserError("No config was given. Add --configfile CONFIG; `bergamill init SRC TRG` writes one.")
        if self._snakemake.has_directory_option:
            raise UserError("--directory cannot place the run folder. Set output-dir in the config.")
        given = self._snakemake.config_overrides
        overrides = {key: value for key, value in given.items() if key not in guards.SWITCHES}
        retrains = self._is_switched_on(guards.RETRAIN)
        config = load_config(files, overrides, plan_budget=self._plan_budget, retrains=retrains)
        config = with_vocab_for_both(config, retrains)
        if config.resolved.ignored:
            _notify(f"These are ignored: {'; '.join(config.resolved.ignored)}.")
        if config.resolved.bases and not (starting_folder(config) / paths.FORMAT).exists():
            _notify(f"The base has no run in {config.resolved.bases[0]} yet, so nothing is taken from it.")
        for stage, count in config.resolved.shard_counts.items():
            _notify(f"The {stage} is partly done, so it keeps its {count} shard(s). The new number applies afterwards.")
        return config

    def _plan_budget(self, written: WrittenConfig, config: Config) -> BudgetPlan:
        # The readers are slow to import.
        from bergamill.workflow.local_datasets import with_local_sizes

        return plan_budget(written, with_local_sizes(config), with_measured_card(self._machine, config))

    def _decide(self, jobs: list[Job], wanted: set[str], forced: set[str]) -> set[str]:
        # With --report-after-run, Snakemake builds the graph again once the jobs have run.
        if self._wants_only_graph or self._has_started:
            return set()
        try:
            request = Request(wanted, forced, self._is_switched_on(guards.RETRAIN))
            self._decision = self._decide_with_bases(jobs, request)
        except UserError as error:
            print(f"{ERROR_PREFIX}{error}", end=REFUSAL_END, file=sys.stderr, flush=True)
            # Snakemake's event loop would turn an exit into a traceback.
            os._exit(1)
        return self._decision.due

    def _decide_with_bases(self, jobs: list[Job], request: Request) -> Decision:
        """Decide what is due, and take the rest from the bases. Snakemake calls nothing later if no job is due."""
        if not self._bases:
            return decide(jobs, request, self.config, self._store)
        reuse = Reuse(self.config, self._store)
        decision = reuse.decide(self._bases, jobs, request)
        self._untaken = reuse.bases_by_job
        if self._untaken and self._lock:
            for job in jobs:
                job.is_due = job.name in decision.due
                job.taken_from = self._untaken.get(job.name)
            self._guard(filter(None, [guards.lost_training(jobs, decision, self._store)]), jobs, decision)
            self._write_snapshot()
            decision.growth.save()
            reuse.take([job for job in jobs if job.is_due])
            _notify(describe_taken(jobs))
            self._untaken = {}
        return decision

    def _guard(self, objections: Iterable[Objection], jobs: list[Job], decision: Decision) -> None:
        """Refuse the run unless the user has overruled each objection, and keep what is then replaced."""
        models: list[str] = []
        for objection in objections:
            if not self._is_switched_on(objection.switch):
                raise UserError(objection.message)
            models += objection.models
        if folder := keep_what_is_replaced(models, jobs, decision.expected, self._store):
            _notify(f"The models that this run replaces are kept in {folder}.")

    def _describe_graph(self) -> Graph | None:
        jobs = self._snakemake.describe_jobs()
        if jobs is None:
            return None
        folder = self.config.run_folder
        old_logs = migration.format_1_logs(folder) if folder_format(folder) == 1 else {}
        for job in jobs:
            job.taken_from = self._untaken.get(job.name)
            job.log = old_logs.get(job.log, job.log)
        machine = with_measured_card(self._machine, self.config)
        graph = Graph(config=self.config, machine=machine, jobs=jobs, profile_warnings=self._profile_warnings)
        graph.runs_jobs_here = self._snakemake.runs_jobs_here
        if decision := self._decision:
            graph.objections = guards.find_objections(jobs, decision, self.config, self._store)
            growing = [decision.growth.describe(job, decision.expected[job.name]) for job in graph.due_jobs]
            superseded = [] if self._has_started else guards.describe_superseded(jobs, self._store)
            graph.notices = list(filter(None, [self._budget_notice, *growing, *superseded]))
        return graph

    @_refuse_on_user_error()
    def _start(self) -> None:
        """Refuse the run, or write down what its jobs need to know. Snakemake calls this if any job is due."""
        graph = self._describe_graph()
        decision = self._decision
        if not graph or not decision or not self._lock:
            raise UserError(
                "Snakemake has not asked Bergamill which jobs are due, so none may start. Install both anew."
            )
        self._guard(graph.objections, graph.jobs, decision)
        for notice in graph.notices:
            _notify(notice)
        decision.growth.prepare(graph.jobs, decision.expected)
        self._write_run_state(graph, decision)
        start_run_clock(graph, self._snakemake.runs_jobs_here)
        _hand_to_launcher(graph)
        self._has_started = True
        self._snakemake.resubmit_without_retry(self._has_newly_paused)
        watch_for_stop_request(graph.run_folder)
        if self._snakemake.runs_jobs_here:
            os.environ[CONTROLLER_VARIABLE] = str(os.getpid())
            self._fork_jobs()
        # Imported text is kept for the run that cleans it.
        if not any(job.target == "clean" for job in graph.jobs):
            self._snakemake.keep_temporary_files()

    def _fork_jobs(self) -> None:
        # On macOS, the system's libraries are not safe after a fork.
        if sys.platform == "linux" and variables.GRAPH in os.environ and os.environ.get(variables.FORK) != "0":
            servers = JobServers()
            atexit.register(servers.close)
            self._snakemake.start_commands_with(servers.start)

    def _is_switched_on(self, switch: str | None) -> bool:
        return str(self._snakemake.config_overrides.get(switch or "")).lower() in ("true", "yes", "1")

    def _write_snapshot(self) -> None:
        write_snapshot(self.config)
        update_format_record(self.config.run_folder, code=code_digest())

    def _write_run_state(self, graph: Graph, decision: Decision) -> None:
        self._write_snapshot()
        snapshot = snapshot_path(self.config)
        # Snakemake does not tell a cluster job what the profile states, and the job would not know that it has a GPU.
        write_json(graph.run_folder / paths.PROFILE_LIMITS, self.profile_limits)
        if decision.forced_counts:
            self._store.write_forced_counts(decision.forced_counts)
        for path, record in decision.updated_records.items():
            self._store.write(path, record)
        for result in {record.result_name for record in decision.updated_records.values()}:
            _notify(f"{result} has finished already, and stays as it is. The change applies to the other teachers.")
        confirm_records(graph.jobs, decision.expected, snapshot.name, self._store)
        permit_jobs(graph.due_jobs, graph.run_folder, snapshot)

    def _has_newly_paused(self, log: Path) -> bool:
        state = JobState.read(log)
        if not state or state.state != "paused" or state.started in self._resubmitted:
            return False
        self._resubmitted.add(state.started)
        return True


class OpenRun:
    """A run as the Snakefile sees it, in the controller or in a job on a cluster."""

    def __init__(self, snakemake: SnakemakeWorkflow) -> None:
        self._snakemake = snakemake
        check_version()
        self._controller = Controller(snakemake) if snakemake.is_controller else None
        if self._controller:
            config = self._controller.config
            snapshot = snapshot_path(config)
            limits = self._controller.profile_limits
        else:
            config = read_snapshot(snakemake.config_files[-1])
            snapshot = Path(paths.CONFIG, snakemake.config_files[-1].name)
            limits = read_json(config.run_folder / paths.PROFILE_LIMITS)
        # All runs share one conda environment, if they use one.
        snakemake.default_conda_prefix(cache_folder() / "conda")
        # On one's own machine nothing enforces a runtime, unless the profile states a limit.
        enforces_runtime = bool(limits.get("max_runtime")) or not snakemake.is_controller
        self._wirings = [
            Wiring(Allocation(direction, limits, snakemake.site_settings()), snapshot, enforces_runtime)
            for direction in directions_of(config)
        ]
        snakemake.complete_rules_with(lambda name, params: self.wiring.directives(load_step(name), params))
        # Planning writes nothing into the run folder, which need not exist.
        self.working_directory = os.environ.get(variables.PLANNING_FOLDER, str(config.run_folder))
        ownership.make_folder(Path(self.working_directory))

    @property
    def wiring(self) -> Wiring:
        """Return the wiring of the direction whose rules are being parsed."""
        return self._wirings[1 if self._snakemake.is_in_moved_module else 0]

    def begin_reverse_module(self) -> None:
        """Make the rules of the module that is being parsed those of the reverse direction."""
        self._snakemake.move_files_of_module(paths.in_reverse)


def open_run(workflow: Any) -> OpenRun:
    """Return the run of Snakemake's `workflow` object. Every file of rules asks, and gets the same one."""
    with _refuse_on_user_error():
        return SnakemakeWorkflow(workflow).once(OpenRun)
