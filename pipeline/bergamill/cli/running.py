"""The commands that go through Snakemake: `plan` and `run`."""

import sys
import time
from pathlib import Path

from bergamill.cli import drawing, guards, summaries
from bergamill.cli.launch import DRY_RUN_OPTIONS, snakemake
from bergamill.config.loading import load_config
from bergamill.errors import UserError
from bergamill.text.atomic import write_text


def _with_switches(arguments: list[str], switches: list[str]) -> list[str]:
    """Snakemake heeds only the last --config, so ours join the user's."""
    places = [index for index, argument in enumerate(arguments) if argument in ("--config", "-C")]
    if not places:
        return [*arguments, "--config", *switches] if switches else arguments
    return [*arguments[: places[-1] + 1], *switches, *arguments[places[-1] + 1 :]]


def plan(*, config: Path, until: str, profile: str, dag: Path | None, arguments: list[str]) -> int:
    if dag and dag.suffix.lower() != ".svg":
        raise UserError(f"--dag is {dag}, but the graph is drawn as SVG. Give a name that ends in .svg.")
    resolved = load_config([config])
    status, graph, complaint = snakemake(config, until, profile, arguments, planning=True)
    if status or graph is None:
        print(complaint, file=sys.stderr)
        return status
    print(summaries.plan(graph))
    for objection in filter(None, [guards.overwriting(graph), guards.training_on_cpu(graph, resolved)]):
        print(f"\nA run would be refused. {objection}")
    if dag:
        write_text(dag, drawing.svg(graph))
    return 0


def run(*, config: Path, until: str, profile: str, retrain: bool, allow_cpu: bool, arguments: list[str]) -> int:
    load_config([config])
    switches = [f"{name}=true" for name, given in (("retrain", retrain), ("allow-cpu", allow_cpu)) if given]
    start = time.time()
    status, graph, complaint = snakemake(config, until, profile, _with_switches(arguments, switches))
    if status:
        failures = list(summaries.failures(graph, start)) if graph else []
        print(*failures or [complaint], sep="\n", file=sys.stderr)
    elif graph and DRY_RUN_OPTIONS.isdisjoint(arguments) and not any(job.due for job in graph.jobs):
        folder = Path(graph.run_folder)
        targets = {job.target for job in graph.jobs}
        if "evaluate" in targets:
            print(f"\n{summaries.results(folder)}")
        print(f"\nThe model is in {folder / 'export'}" if "export" in targets else f"\nThe run is in {folder}")
    return status
