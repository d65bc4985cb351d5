"""What `plan` and `run` print."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

from bergamill.cli.jobs import GPU_TARGETS, TARGETS, Graph, Job
from bergamill.runs.job_state import JobState
from bergamill.text.streams import read_rows

_SAMPLES = 5
_FAILURES = 3
_CLOCK_SKEW = 1


def table(rows: Sequence[Sequence[object]], text_columns: int = 1) -> str:
    """The first columns stand to the left, and the rest to the right."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    sides = ["<" if index < text_columns else ">" for index in range(len(widths))]
    return "\n".join(
        "  ".join(f"{cell!s:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)).rstrip()
        for row in rows
    )


def jobs_by_target(graph: Graph) -> dict[str, list[Job]]:
    ordered = sorted(graph.jobs, key=lambda job: (TARGETS.index(job.target), job.log))
    return {target: list(jobs) for target, jobs in groupby(ordered, lambda job: job.target)}


def plan(graph: Graph) -> str:
    resources = ("threads", "gpu", "mem_mb", "disk_mb", "runtime")
    rows: list[Sequence[object]] = [("step", "jobs", "to run", *resources)]
    for target, jobs in jobs_by_target(graph).items():
        largest = (max(job.resources[name] for job in jobs) for name in resources)
        rows.append((target + "*" * (target in GPU_TARGETS), len(jobs), sum(job.due for job in jobs), *largest))
    due = sum(job.due for job in graph.jobs)
    return (
        f"Run folder: {graph.run_folder}\n\n{table(rows)}\n\n"
        "* uses a GPU where the profile gives one. Resources are those of a step's largest job; runtime is a limit"
        f" in minutes.\n{due} of {len(graph.jobs)} jobs would run."
    )


def results(folder: Path) -> str:
    scores: dict[tuple[str, str], dict[str, str]] = {}
    for model, dataset, metric, score, _ in islice(read_rows(folder / "evaluation/scores.tsv"), 1, None):
        scores.setdefault((model, dataset if len(dataset) < 50 else f"…{dataset[-40:]}"), {})[metric] = score
    rows = [(*key, found["bleu"], found["chrf"]) for key, found in scores.items()]
    return "\n".join([table([("model", "test set", "BLEU", "chrF"), *rows], text_columns=2), *_samples(folder)])


def _samples(folder: Path) -> Iterator[str]:
    newest = max((folder / "evaluation/quantized").glob("*.tsv"), key=lambda path: path.stat().st_mtime)
    yield "\nThe 8-bit model on the first short sentences of a test set:"
    for row in islice((row for row in read_rows(newest) if len(row[0]) <= 80), _SAMPLES):
        source, reference, translation = ("".join(filter(str.isprintable, text)) for text in row)
        yield f"\n  source     {source}\n  model      {translation}\n  reference  {reference}"


def failure(job: Job, folder: Path) -> str:
    state = JobState.read(folder / job.log)
    cause = state.cause if state and state.cause else "Its outputs could not be found."
    return f"{job.name} failed: {cause}\n  Its log is {folder / job.log}"


def failures(graph: Graph, since: float) -> list[str]:
    folder = Path(graph.run_folder)
    states = ((job, JobState.read(folder / job.log)) for job in graph.jobs if job.due)
    return [
        failure(job, folder)
        for job, state in states
        if state and state.state == "failed" and state.started >= since - _CLOCK_SKEW
    ][:_FAILURES]


def warnings(graph: Graph) -> list[str]:
    """They scroll by in a run of days, so they are said again at its end."""
    states = (JobState.read(Path(graph.run_folder, job.log)) for jobs in jobs_by_target(graph).values() for job in jobs)
    found = dict.fromkeys(warning for state in states if state for warning in state.warnings)
    return ["\n".join(f"Warning: {warning}" for warning in found)] if found else []
