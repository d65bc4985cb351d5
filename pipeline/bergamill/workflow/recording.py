"""What a job checks and writes in the run folder's records, as it starts and as it succeeds."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bergamill import paths
from bergamill.config.schema import Config
from bergamill.errors import UserError
from bergamill.runs import earlier_training
from bergamill.text.atomic import read_json, write_json
from bergamill.workflow.graph import Job
from bergamill.workflow.growth import Growth
from bergamill.workflow.records import Record, RecordStore, make_record

log = logging.getLogger(__name__)


def permit_jobs(jobs: list[Job], run_folder: Path, snapshot: Path) -> None:
    """Write down the jobs that the guard has let through."""
    write_json(run_folder / paths.DUE_JOBS, {"snapshot": snapshot.name, "jobs": [job.name for job in jobs]})


def check_permission(job: Job, snapshot: Path) -> None:
    file = Path(paths.DUE_JOBS)
    permitted = read_json(file) if file.exists() else None
    if not permitted or permitted["snapshot"] != snapshot.name or job.name not in permitted["jobs"]:
        raise UserError("The run's guard has not let this job through. Start the run with `bergamill run CONFIG`.")


@contextmanager
def record_outputs(job: Job, config: Config, snapshot: str, store: RecordStore) -> Iterator[None]:
    """Record the job's outputs as begun, and as finished if the block succeeds.

    Within the block, any checkpoint or partial output that lies beside the outputs is the job's own.
    """
    input_records = {path: store.read(path) for path in job.input_paths}
    forced_count = store.forced_counts().get(job.result_name, 0)
    record = make_record(job, config, input_records, edits=store.edits(job), forced_count=forced_count)
    record = record.model_copy(update={"snapshot": snapshot, "input_fingerprints": store.input_fingerprints(job)})
    previous = {path: store.read(path) for path in job.output_paths}

    if job.model_path:
        _prepare_training(job, record, config, store)
    earlier_fingerprints = {}
    for path, earlier in previous.items():
        if earlier and _is_same_work(earlier, record):
            earlier_fingerprints[path] = earlier.fingerprint
        else:
            shutil.rmtree(store.folder / paths.partial_output(path), ignore_errors=True)
        store.write(path, record.model_copy(update={"fingerprint": earlier_fingerprints.get(path, "")}))

    yield

    fingerprints = {path: store.fingerprint(path) for path in job.output_paths}
    if job.step.must_reproduce:
        _check_reproduced(job, earlier_fingerprints, fingerprints)
    for path, fingerprint in fingerprints.items():
        store.write(path, record.model_copy(update={"is_finished": True, "fingerprint": fingerprint}))


def _is_same_work(earlier: Record, record: Record) -> bool:
    return (
        earlier.provenance == record.provenance
        and earlier.shard_count == record.shard_count
        and earlier.input_fingerprints == record.input_fingerprints
    )


def _check_reproduced(job: Job, earlier: dict[str, str], present: dict[str, str]) -> None:
    for path, fingerprint in earlier.items():
        # Counts may gain a field in a later release, and nothing is made from them.
        if fingerprint and fingerprint != present[path] and path not in job.outputs.get("stats", ()):
            raise UserError(
                f"{path} was deleted, and made again it is not the file that the later steps used. A download, the dev"
                " or test sets, or Bergamill's rules have changed since. Put a copy of the old file back, or do the"
                f" later steps again: bergamill run CONFIG --retrain -- --forcerun {job.rule_name}"
            )


def _prepare_training(job: Job, record: Record, config: Config, store: RecordStore) -> None:
    """Leave in the model's folder what this training is to go on from, and nothing else."""
    assert job.model_path
    folder = (store.folder / job.model_path).parent
    earlier = store.read(job.model_path)
    growth = Growth(store, config)
    if growth.is_undone(job, record):
        earlier_training.go_back_to_earlier(folder)
    elif earlier and growth.carries_on(job, record):
        shutil.rmtree(folder / paths.FINISHED_COPY_NAME, ignore_errors=True)
        if earlier.checkpoint_key != record.checkpoint_key:
            (folder / paths.NEW_TEXT_NAME).touch()
        if not store.has_checkpoint(job.model_path):
            (folder / paths.KEEP_BEST_REQUEST_NAME).unlink(missing_ok=True)
    else:
        _prepare_model_folder(folder, earlier, record)


def _prepare_model_folder(folder: Path, earlier: Record | None, record: Record) -> None:
    """Clear away what other training left. The guards have had the user's consent to it."""
    checkpoint = folder / paths.CHECKPOINT_NAME
    if not earlier or earlier.provenance != record.provenance:
        shutil.rmtree(folder / paths.FINISHED_COPY_NAME, ignore_errors=True)
        (folder / paths.LAST_STATE_NAME).unlink(missing_ok=True)
        earlier_training.forget_earlier(folder)
    if not earlier or earlier.checkpoint_key != record.checkpoint_key:
        (folder / paths.PROGRESS_NAME).unlink(missing_ok=True)
        (folder / paths.KEEP_BEST_REQUEST_NAME).unlink(missing_ok=True)
        if checkpoint.exists():
            aside = _set_aside_path(checkpoint, earlier)
            checkpoint.replace(aside)
            log.warning("The checkpoint is of other settings or data, so training starts afresh. It is now %s.", aside)
        # The user may have gone back to settings under which training had begun.
        if _set_aside_path(checkpoint, record).exists():
            _set_aside_path(checkpoint, record).replace(checkpoint)
    if not checkpoint.exists():
        (folder / paths.KEEP_BEST_REQUEST_NAME).unlink(missing_ok=True)


def _set_aside_path(checkpoint: Path, record: Record | None) -> Path:
    return checkpoint.with_suffix(f".{record.checkpoint_key if record else 'unknown'}.pt")
