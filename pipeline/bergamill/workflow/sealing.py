"""Seal what a run has finished when other code opens it, so that no change of ours makes any of it due.

A sealed file gets the record that today's code would give it under the config that it was made with. Nothing is
compared with the old code's digests, so no old rule needs to run. An edit of the config still shows, as in a new run.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

import bergamill
from bergamill import migration, paths
from bergamill.config.local_files import remembered_sha256
from bergamill.config.schema import FORMAT, Config
from bergamill.config.snapshots import folder_format, latest_snapshot_path, read_snapshot, update_format_record
from bergamill.errors import UserError
from bergamill.locations import workflow_folder
from bergamill.text.atomic import read_json, write_json
from bergamill.text.hashing import digest, file_sha256
from bergamill.workflow.graph import Job, producers_of
from bergamill.workflow.launch import graph_of_snapshot
from bergamill.workflow.records import EDITED, Record, RecordStore, make_record, with_provenance

# What decides a job's settings and inputs, besides the rules.
_DECIDING_CODE = ("paths.py", "config/**/*.py", "steps/**/*.py", "workflow/*.py")


@cache
def code_digest() -> str:
    """Return a digest of the code that a record's digests depend on."""
    package = Path(bergamill.__file__).parent
    files = [file for pattern in _DECIDING_CODE for file in sorted(package.glob(pattern))]
    return digest(list(map(file_sha256, [*files, *sorted(workflow_folder().glob("rules/*.smk"))])))


def open_records(folder: Path, may_write: bool) -> RecordStore:
    """Return a run's records, sealed if other code wrote them. The caller `may_write` that down if it owns the run."""
    latest = latest_snapshot_path(folder)
    if latest is None or read_json(folder / paths.FORMAT).get("code") == code_digest():
        return RecordStore(folder)
    found_format = folder_format(folder)
    sealer = _Sealer(folder, latest, found_format)
    records = sealer.seal()
    summaries = [paths.EXPORT_SUMMARY, paths.in_reverse(paths.EXPORT_SUMMARY)]
    store = RecordStore(folder, records, summaries if found_format < FORMAT and not may_write else ())
    store.outgrown |= sealer.renamed(store.outgrown)
    if may_write:
        if found_format < FORMAT:
            migration.write_new_files(folder)
        if store.outgrown:
            write_json(folder / paths.OUTGROWN, store.outgrown)
        # Descendants come first, so that an interruption leaves no old digest without the record that explains it.
        for path, record in reversed(records.items()):
            store.write(path, record)
        update_format_record(folder, code=code_digest())
        if found_format == 1:
            migration.move_format_1_logs(folder)
    return store


def confirm_records(jobs: list[Job], expected: dict[str, Record], snapshot: str, store: RecordStore) -> None:
    """Note in each record that is still good that it is so under this config, which a later sealing goes by."""
    for job in jobs:
        for path in job.output_paths:
            record = store.read(path)
            if record and record.snapshot != snapshot and record.provenance == expected[job.name].provenance:
                store.write(path, record.model_copy(update={"snapshot": snapshot}))


def _leaves(values: Any, path: str = "") -> Iterator[str]:
    if isinstance(values, dict | list):
        for key, value in values.items() if isinstance(values, dict) else enumerate(values):
            yield from _leaves(value, f"{path}.{key}")
    else:
        yield f"{path}={values!r}"


def _with_todays_hashes(config: Config) -> Config:
    """Replace the hash of each given folder that is still as an older format knew it."""
    content = dict(config.resolved.content)
    for location, known in content.items():
        with suppress(OSError):
            path = config.places.path(location)
            if path.is_dir() and known != remembered_sha256(path) and known == migration.old_folder_hash(path):
                content[location] = remembered_sha256(path)
    return config.with_resolved(content=content)


class _Sealer:
    def __init__(self, folder: Path, latest: Path, found_format: int) -> None:
        self._store = RecordStore(folder)
        self._latest = latest
        files = [latest, *(file for file in sorted(folder.glob(paths.snapshot("*"))) if file != latest)]
        self._configs = {file.name: _with_todays_hashes(read_snapshot(file)) for file in files}
        try:
            stored = migration.read_records(folder, found_format)
            self._old = {name: Record.model_validate(record) for name, record in stored.items()}
        except (ValueError, KeyError, ValidationError) as error:
            raise UserError(f"A record in {folder / paths.CONFIG} is cut off or damaged. Put a copy back.") from error
        self._results = {record.result_name for record in self._old.values()}
        # Today's digest for each old one of a result that the folder has.
        self._digests: dict[str, str] = {}

    def seal(self) -> dict[str, Record]:
        """Return today's record of each file that has one, in the order of the graph."""
        if not self._old:
            return {}
        targets = ["all", "study"] if self._store.exists(paths.STUDY) else ["all"]
        jobs = graph_of_snapshot(self._latest, targets).jobs
        producers = producers_of(jobs)
        forced_counts = self._store.forced_counts()
        by_job: dict[str, Record] = {}
        sealed = {}
        for job in jobs:
            inputs = {path: by_job[producers[path].name] for path in job.input_paths}
            count = forced_counts.get(job.result_name, 0)
            by_job[job.name] = make_record(job, self._configs[self._latest.name], inputs, edits={}, forced_count=count)
            for path, old in self._old_records(job):
                sealed[path] = self._sealed_record(job, path, old, inputs)
                by_job[job.name] = sealed[path]
        return sealed

    def renamed(self, outgrown: dict[str, list[str]]) -> dict[str, list[str]]:
        """Return the list of longer trainings with today's digests."""
        today = self._digests
        return {today.get(new, new): [today.get(old, old) for old in olds] for new, olds in outgrown.items()}

    def _old_records(self, job: Job) -> Iterator[tuple[str, Record]]:
        if job.model_path:
            earlier = str(Path(job.model_path).with_name(paths.EARLIER_TRAINING_NAME))
            if earlier in self._old:
                yield earlier, self._old[earlier]
        # Format 1 had one job for all of a step's datasets, and no step of its own for a first shard.
        names = (job.name, f"{job.result_name}/1" if job.step.same_result_as else job.step_name)
        for path in job.output_paths:
            if old := next((self._old[name] for name in (path, *names) if name in self._old), None):
                yield path, old

    def _sealed_record(self, job: Job, path: str, old: Record, inputs: dict[str, Record]) -> Record:
        snapshot = old.snapshot if old.snapshot in self._configs else self._nearest_snapshot(job, old)
        config = self._configs[snapshot]
        settings = job.step.recorded_settings(job.config_in(config), job.key)
        version = old.settings.get("version", 1)
        superseded = set(old.superseded)
        if version < job.step.version and not job.step.is_sealed:
            settings["version"] = version
        elif version < job.step.version and (old.is_finished or job.model_path):
            superseded.add(job.step_name)
        # The graph is the latest config's. Under another, inputs that differ may be the user's doing and not ours.
        is_of_latest = old.snapshot == self._latest.name or len(self._configs) == 1
        new = make_record(
            job,
            config,
            inputs,
            edits={},
            forced_count=old.forced_count,
            recorded_settings=settings,
            recorded_inputs=None if is_of_latest else old.inputs,
        )
        if old.result_name == new.result_name:
            self._digests[old.provenance[old.result_name]] = new.provenance[new.result_name]
        # What the file was made from stays so, although the folder may have something else by now.
        ancestors = {
            name: self._digests.get(known, known)
            for name, known in old.provenance.items()
            if name != new.result_name and (name in new.provenance or name.startswith(EDITED))
        }
        # Nor was it made from a dataset that the run has never read.
        ancestors |= {
            name: "unread" for name in new.provenance.keys() - self._results if name.startswith("import_dataset")
        }
        new = with_provenance(new, new.provenance | ancestors, job.step, job.config_in(config))
        state = {
            "snapshot": snapshot,
            "superseded": tuple(sorted(superseded | set(new.superseded))),
            "is_finished": old.is_finished,
            "fingerprint": old.fingerprint or (self._store.fingerprint(path) if old.is_finished else ""),
            "shard_count": old.shard_count or new.shard_count,
            "input_fingerprints": old.input_fingerprints or self._store.input_fingerprints(job),
        }
        return new.model_copy(update=state)

    def _nearest_snapshot(self, job: Job, old: Record) -> str:
        """Return the config that an older format's record was made with: the latest of those that differ least."""
        if not job.step.settings or not old.settings or len(self._configs) == 1:
            return self._latest.name
        recorded = set(_leaves(old.settings))
        differences = {}
        for name, config in self._configs.items():
            # A config may lack the job's dataset or model.
            with suppress(StopIteration, LookupError, AssertionError):
                settings = job.step.settings(job.config_in(config), job.key)
                differences[name] = len(
                    recorded ^ set(_leaves(settings.model_dump(mode="json", exclude_defaults=True)))
                )
        return min(differences, key=differences.__getitem__)
