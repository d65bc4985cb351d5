"""Refuse a run that would waste days, by losing a trained model or by training a large one on a CPU."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bergamill import paths
from bergamill.config.schema import Config
from bergamill.steps import all_steps
from bergamill.workflow.freshness import Decision
from bergamill.workflow.graph import Job, Objection
from bergamill.workflow.records import EDITED, Record, RecordStore

RETRAIN = "retrain"
ALLOW_CPU = "allow-cpu"
SWITCHES = (RETRAIN, ALLOW_CPU)
_MAX_CAUSES = 6
_SETTINGS_IN_WORDS = {
    "content": "the file has other content",
    "overlaps": "a new dev or test set has sentences that are in this corpus",
    "stages": "the curriculum has changed",
    "writes-both": "the vocabulary folds characters that the reverse model must write",
}


def find_objections(jobs: list[Job], decision: Decision, config: Config, store: RecordStore) -> list[Objection]:
    due = [job for job in jobs if job.is_due]
    found = [_damaged_model(due, store), lost_training(jobs, decision, store), _training_on_cpu(due, config)]
    return [objection for objection in found if objection]


def _model_paths(store: RecordStore) -> list[str]:
    """Return the path of each model that is trained or in training, whether or not the run's target includes it."""
    pattern = paths.model_folder("*")
    found = [paths.model(folder.name) for folder in sorted(store.folder.glob(pattern))]
    found += [paths.in_reverse(paths.model(each.name)) for each in sorted(store.folder.glob(paths.in_reverse(pattern)))]
    states = (paths.MODEL_NAME, paths.CHECKPOINT_NAME, paths.EARLIER_TRAINING_NAME)
    return [path for path in found if any(store.exists(str(Path(path).with_name(name))) for name in states)]


def _damaged_model(due: list[Job], store: RecordStore) -> Objection | None:
    replaced = {job.model_path for job in due if job.model_path and store.edited_fingerprint(job.model_path)}
    for path in _model_paths(store):
        file = store.folder / path
        if path not in replaced and file.exists() and not zipfile.is_zipfile(file):
            return Objection(
                f"{file} is cut off or damaged, perhaps by a full disk or an unfinished copy. Put a whole copy of it"
                " back. Or delete it, and it is trained again if a step needs it.",
                switch=None,
            )
    return None


def _would_lose(job: Job, expected: Record, store: RecordStore) -> bool:
    """Tell whether a training job that is due would overwrite a model or leave a checkpoint unused."""
    assert job.model_path
    record = store.read(job.model_path)
    if store.exists(job.model_path):
        # A job that was killed just as it ended has left a model that it takes up again.
        return not record or record.provenance != expected.provenance
    return store.has_checkpoint(job.model_path) and (not record or record.checkpoint_key != expected.checkpoint_key)


def lost_training(jobs: list[Job], decision: Decision, store: RecordStore) -> Objection | None:
    """Object to replacing a trained model, a checkpoint, or any file that one of them was made from."""
    model_records = {path: store.read(path) for path in _model_paths(store)}
    affected: set[str] = set()
    causes: dict[str, str] = {}
    hints = []
    for job in jobs:
        if not job.is_due and not job.taken_from:
            continue
        expected = decision.expected[job.name]
        if decision.growth.loses_nothing(job, expected):
            continue
        record = store.read(job.output_paths[0])
        lost = {job.model_path} if job.model_path and _would_lose(job, expected, store) else set()
        if record and record.provenance != expected.provenance:
            lost |= {path for path, model in model_records.items() if model and record.is_ancestor_of(model)}
        if lost:
            affected |= lost
            causes |= _causes(job, record, jobs, decision, store)
            hints.append(decision.growth.explain_refusal(job, expected))
    if not affected:
        return None

    names = [path if store.exists(path) else f"the checkpoint of {path}" for path in sorted(affected)]
    lines = [f"This run would train again and overwrite {', '.join(names)}, or change what they come from, because of:"]
    # A list of inputs changes whenever a dataset comes or goes, which says more.
    ordered = sorted(causes.items(), key=lambda cause: ("list of inputs" in cause[1], "import" not in cause[0], cause))
    lines += [f"  {name}: {cause}" for name, cause in ordered[:_MAX_CAUSES]]
    lines += filter(None, hints)
    lines.append(
        "To keep the models, undo the change or give the run another experiment.name. To agree, add --retrain"
        " (with snakemake: --config retrain=true). What is replaced is then kept in replaced/."
    )
    return Objection("\n".join(lines), RETRAIN, tuple(sorted(affected)))


def _causes(job: Job, record: Record | None, jobs: list[Job], decision: Decision, store: RecordStore) -> dict[str, str]:
    """Describe each difference between how a job's output was made and how it would be made now."""
    if record is None:
        return {job.result_name: "the run folder has no record of how it was made"}
    before = record.provenance
    after = decision.expected[job.name].provenance
    by_result = {other.result_name: other for other in jobs}
    causes = {}
    for name in before.keys() | after.keys():
        if decision.growth.is_same_or_longer(before.get(name, ""), after.get(name, "")):
            continue
        if name.startswith(EDITED):
            causes[name.removeprefix(EDITED)] = "the file is not the one that was trained from"
        elif name not in after:
            causes[name] = "it is no longer part of the run"
        elif name not in before:
            causes[name] = "it is new"
        else:
            changed = by_result[name]
            causes[name] = _describe_change(store.read(changed.output_paths[0]), decision.expected[changed.name])
    return causes


def _describe_change(before: Record | None, after: Record) -> str:
    if before and before.forced_count != after.forced_count:
        return "it is forced to run"
    if before and before.settings != after.settings:
        return "; ".join(_setting_changes(before.settings, after.settings))
    if before and before.inputs != after.inputs:
        return "its list of inputs has changed"
    return "it has been changed and made again since"


def _setting_changes(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    for key in sorted(before.keys() | after.keys()):
        old = before.get(key)
        new = after.get(key)
        if old == new:
            continue
        if isinstance(old or new, dict):
            yield from _setting_changes(old or {}, new or {})
        else:
            yield _SETTINGS_IN_WORDS.get(key, f"{key} was {_in_words(old)} and is now {_in_words(new)}")


def _in_words(value: object) -> str:
    return "not set" if value is None else str(value)


def describe_superseded(jobs: list[Job], store: RecordStore) -> list[str]:
    """Say which of the results that stand are known to be wrong, and how to make them again."""
    records = (store.read(job.output_paths[0]) for job in jobs if not job.is_due)
    steps = {name for record in records if record for name in record.superseded}
    faults = dict.fromkeys(step.old_fault for name, step in all_steps().items() if name in steps)
    if not faults:
        return []
    found = f"An earlier release made this run's results, which stand as they are. But {'; '.join(faults)}."
    exports = [job.rule_name for job in jobs if job.step_name == "export_model"]
    remedies = []
    if "export_model" in steps:
        remedies.append(f"To write only the export again: bergamill run CONFIG -- --forcerun {' '.join(exports)}")
    if steps != {"export_model"}:
        remedies.append("To train again by today's rules, and keep these in replaced/: bergamill run CONFIG --retrain")
    return [f"{found} " + "\n".join(remedies)]


def _training_on_cpu(due: list[Job], config: Config) -> Objection | None:
    if not config.needs_gpu or all(job.resources["gpu"] for job in due if job.step.trains_model):
        return None
    return Objection(
        f"experiment.preset is {config.experiment.preset}, whose models would take months to train on a CPU, and"
        " the profile gives no GPU. Set the preset to laptop. To insist, add --allow-cpu (with snakemake:"
        " --config allow-cpu=true).",
        ALLOW_CPU,
    )
