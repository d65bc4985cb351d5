"""Refuse a run that would waste days: by overwriting trained models, or by training large ones on a CPU."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bergamill.cli.jobs import TRAINING_TARGETS, Graph, Job
from bergamill.cli.steps import settings_record
from bergamill.config.schema import Config
from bergamill.text.atomic import read_json

_MOST_CAUSES = 6
_IN_WORDS = {
    "content": "the file has other content",
    "overlaps": "a new dev or test set has sentences that are in this corpus",
    "stages": "the curriculum has changed",
    "version": "this release corrects the step",
}


def _changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key), new.get(key)
        if before == after:
            continue
        if isinstance(before or after, dict):
            yield from _changes(before or {}, after or {})
        else:
            before, after = ("its default" if value is None else value for value in (before, after))
            yield _IN_WORDS.get(key, f"{key} was {before} and is now {after}")


def describe_cause(job: Job, run_folder: Path) -> str:
    if job.cause == "settings" and (record := run_folder / settings_record(Path(job.log))).exists():
        return "; ".join(_changes(read_json(record), job.settings)) or "its settings have changed"
    files = ", ".join(job.files[:2])
    return {
        "forced": "it is forced to run",
        "unfinished": "it did not finish",
        "inputs": "its list of inputs has changed",
        "newer": f"{files} has changed",
        "missing": f"{files} is not there yet, or was deleted",
    }.get(job.cause or "", "its settings have changed")


def _first_causes(job: Job, due: dict[str, Job]) -> list[Job]:
    """The changed jobs above this one, or else the ones whose files are gone."""
    found, waiting = {}, [job]
    while waiting:
        if (current := waiting.pop()).log not in found:
            found[current.log] = current
            waiting += [due[parent] for parent in current.parents if parent in due]
    # A job that only remakes a temporary file is no cause.
    new = [job for job in found.values() if job.cause == "missing" and not due.keys() & job.parents]
    changed = [job for job in found.values() if job.cause not in (None, "missing")]
    return changed + [job for job in new if job.target == "download"] or new or [job]


def overwriting(graph: Graph) -> str | None:
    """Which trained models the run would replace, and why."""
    folder, due = Path(graph.run_folder), {job.log: job for job in graph.jobs if job.due}
    models = {
        output: job
        for job in due.values()
        if job.target in TRAINING_TARGETS and job.cause != "unfinished"
        for output in job.outputs
        if output.endswith(".npz") and (folder / output).exists()
    }
    if not models:
        return None
    causes = {cause.name: describe_cause(cause, folder) for job in models.values() for cause in _first_causes(job, due)}
    return "\n".join(
        [
            f"This run would train again and overwrite {', '.join(sorted(models))}, because of:",
            *(f"  {name}: {cause}" for name, cause in sorted(causes.items())[:_MOST_CAUSES]),
            "To keep the models, undo the change or give the run another experiment.name. To agree, add --retrain"
            " (with snakemake: --config retrain=true).",
        ]
    )


def training_on_cpu(graph: Graph, config: Config) -> str | None:
    training = [job for job in graph.jobs if job.due and job.target in TRAINING_TARGETS]
    if not config.needs_gpu or all(job.resources["gpu"] for job in training):
        return None
    return (
        f"experiment.preset is {config.experiment.preset}, whose models would take months to train on a CPU, and"
        " the profile gives no GPU. Set the preset to laptop. To insist, add --allow-cpu (with snakemake:"
        " --config allow-cpu=true)."
    )
