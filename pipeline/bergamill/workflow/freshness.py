"""Decide which jobs are due, from the records in the run folder. File times and Snakemake's metadata play no part.

A file is good if its record has the provenance that the present config would give it. A file that is gone is made again
only for a job that is due or a target that names it, and making it again outdates nothing.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from bergamill.config.schema import Config
from bergamill.workflow.graph import Job, producers_of
from bergamill.workflow.growth import Growth
from bergamill.workflow.records import Record, RecordStore, make_record


@dataclass(frozen=True)
class Request:
    """What the user has asked for."""

    # The files that the targets name.
    wanted: Collection[str] = ()
    # The names of the jobs that must run.
    forced: Collection[str] = ()
    # Whether to make again what rules that have since been corrected have made.
    retrains: bool = False


@dataclass
class Decision:
    growth: Growth
    # By the job's name: the record that its outputs would get if it ran.
    expected: dict[str, Record] = field(default_factory=dict)
    due: set[str] = field(default_factory=set)
    # These two are written as the run starts.
    forced_counts: dict[str, int] = field(default_factory=dict)
    updated_records: dict[str, Record] = field(default_factory=dict)


def decide(jobs: list[Job], request: Request, config: Config, store: RecordStore) -> Decision:
    """Return what must run for the request. `jobs` are in order."""
    return _Decider(jobs, config, store).decide(request)


class _Decider:
    def __init__(self, jobs: list[Job], config: Config, store: RecordStore) -> None:
        self._jobs = jobs
        self._config = config
        self._store = store
        self._producers = producers_of(jobs)
        self._stored_counts = store.forced_counts()
        self._decision = Decision(Growth(store.on_disk, config), forced_counts=dict(self._stored_counts))

    def decide(self, request: Request) -> Decision:
        forced = request.forced
        forced_results = {job.result_name for job in self._jobs if job.name in forced}
        for job in self._jobs:
            self._decision.expected[job.name] = self._expected_record(job)
            if request.retrains and self._is_superseded(job):
                forced_results.add(job.result_name)
            if job.result_name in forced_results and not self._resumes_forced_training(job):
                self._decision.forced_counts[job.result_name] = self._stored_counts.get(job.result_name, 0) + 1
                self._decision.expected[job.name] = self._expected_record(job)
            self._decision.growth.consider(job, self._decision.expected[job.name])
            self._keep_finished_ensemble_member(job)

        due = self._decision.due
        due.update(job.name for job in self._jobs if job.name in forced or self._leaves_outdated_file(job))
        needed = set(request.wanted)
        count = -1
        while count != len(due):
            count = len(due)
            for job in reversed(self._jobs):
                if any(path in needed and not self._is_good(job, path) for path in job.output_paths):
                    due.add(job.name)
                if job.name in due:
                    needed.update(job.input_paths)
        return self._decision

    def _record(self, path: str) -> Record | None:
        return self._decision.updated_records.get(path) or self._store.read(path)

    def _expected_record(self, job: Job) -> Record:
        expected = self._decision.expected
        input_records = {
            path: expected[self._producers[path].name] for path in job.input_paths if path in self._producers
        }
        # An edit of a file that is outdated anyway is lost when the file is made again.
        edits = {path: value for path, value in self._store.edits(job).items() if not self._is_outdated(path)}
        forced_count = self._decision.forced_counts.get(job.result_name, 0)
        return make_record(job, self._config, input_records, edits=edits, forced_count=forced_count)

    def _is_outdated(self, path: str) -> bool:
        record = self._record(path)
        if record is None or path not in self._producers:
            return False
        return record.provenance != self._decision.expected[self._producers[path].name].provenance

    def _is_superseded(self, job: Job) -> bool:
        """Tell whether the job's result rests on old rules, and nothing else would have it made again."""
        path = job.output_paths[0]
        record = self._record(path)
        return bool(record and record.superseded and not self._is_outdated(path))

    def _resumes_forced_training(self, job: Job) -> bool:
        """Tell whether the job was forced before and then interrupted, so that the same command carries on."""
        if not job.model_path or not self._store.has_checkpoint(job.model_path):
            return False
        record = self._record(job.model_path)
        return bool(record and record.forced_count and not record.superseded and not self._is_outdated(job.model_path))

    def _keep_finished_ensemble_member(self, job: Job) -> None:
        """Let a finished teacher stand when the user changes when the teachers stop, while another still trains."""
        record = self._record(job.model_path) if job.model_path else None
        expected = self._decision.expected[job.name]
        if not record or not record.is_finished or record.checkpoint_key != expected.checkpoint_key:
            return
        if self._decision.growth.carries_on(job, expected):
            return
        members = [other.model_path for other in self._jobs if other.rule_name == job.rule_name and other is not job]
        if record.provenance != expected.provenance and any(map(self._store.has_checkpoint, filter(None, members))):
            changes = {"settings": expected.settings, "provenance": expected.provenance}
            for path in job.output_paths:
                self._decision.updated_records[path] = (self._record(path) or record).model_copy(update=changes)

    def _leaves_outdated_file(self, job: Job) -> bool:
        """Tell whether the folder would keep a wrong file unless the job runs. A leftover shard does no harm."""
        if job.step.shards_of:
            return False
        if self._decision.growth.is_undone(job, self._decision.expected[job.name]):
            # A variant takes the finished model from its base again, if that has it.
            return not all(self._is_good(job, path) for path in job.output_paths)
        return any(self._is_outdated(path) and self._store.exists(path) for path in job.output_paths)

    def _is_good(self, job: Job, path: str) -> bool:
        record = self._record(path)
        if not record or not record.is_finished or not self._store.exists(path) or self._is_outdated(path):
            return False
        if not job.step.has_other_results(job.config_in(self._config)):
            return False
        is_unsharded = any(path in job.outputs.get(name, ()) for name in job.step.unsharded_outputs)
        return is_unsharded or not job.step.shards_of or self._fits_other_shards(job, record)

    def _fits_other_shards(self, job: Job, record: Record) -> bool:
        """Tell whether a shard is still line for line with its inputs, which may differ once they are made again."""
        if record.shard_count != self._decision.expected[job.name].shard_count:
            return False
        for path, recorded in record.input_fingerprints.items():
            if not path.endswith(".zst"):
                continue
            producer = self._producers.get(path)
            if producer and producer.name in self._decision.due and not producer.step.must_reproduce:
                return False
            if self._store.fingerprint(path) not in ("", recorded):
                return False
        return True
