"""What `status` prints: each step's state, how far training is, and why jobs failed."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bergamill.cli.jobs import Graph, Job
from bergamill.cli.summaries import failure, jobs_by_target, table, warnings
from bergamill.runs import ownership
from bergamill.runs.job_state import JobState

_PROGRESS_LINES = ("Update ", "Validation ", "Downloaded ")
# Of a step's jobs, the state that comes first here is the step's.
_STATES = ("failed", "running", "paused", "stopped", "waiting", "done")


def _state(job: Job, folder: Path) -> str:
    found = JobState.read(folder / job.log)
    if found and found.state == "running":
        return "running"
    return "done" if not job.due else found.state if found and found.state != "done" else "waiting"


def _progress(log: Path) -> Iterator[str]:
    """The last line of each kind, without its time."""
    lines = [line[20:] for line in log.read_text(errors="replace").splitlines()[-2000:]] if log.exists() else []
    for kind in _PROGRESS_LINES:
        yield from [line for line in lines if line.startswith(kind)][-1:]
    yield from [line for line in lines[-1:] if line.endswith(" left") and not line.startswith(_PROGRESS_LINES)]


def report(graph: Graph) -> str:
    folder = Path(graph.run_folder)
    states = {job.log: _state(job, folder) for job in graph.jobs}
    rows, details = [("step", "state", "jobs done")], []
    for target, jobs in jobs_by_target(graph).items():
        counts = Counter(states[job.log] for job in jobs)
        rows.append((target, min(counts, key=_STATES.index), f"{counts['done']} of {len(jobs)}"))
        for job in jobs:
            if (state := states[job.log]) == "failed":
                details.append(failure(job, folder))
            elif state not in ("waiting", "done"):
                details.append("\n  ".join([f"{job.name} is {state}.", *_progress(folder / job.log)]))
    if owner := ownership.owner(folder):
        verdict = f"It is being run by {owner}."
    else:
        verdict = (
            "It is not running. `bergamill run` carries on."
            if any(job.due for job in graph.jobs)
            else "It is finished."
        )
    return "\n\n".join([f"Run folder: {folder}", table(rows, text_columns=2), *details, *warnings(graph), verdict])
