"""`bergamill plan`."""

import argparse
import shlex
from pathlib import Path

from bergamill.budget.description import describe_budget
from bergamill.cli.options import add_workflow_arguments
from bergamill.config.loading import load_config
from bergamill.errors import UserError
from bergamill.text.atomic import write_text
from bergamill.workflow.drawing import draw_svg
from bergamill.workflow.estimates import describe_costs
from bergamill.workflow.firefox_warnings import firefox_warnings
from bergamill.workflow.guards import RETRAIN
from bergamill.workflow.launch import plan_workflow
from bergamill.workflow.parent_summary import describe_parent
from bergamill.workflow.snakemake_arguments import with_config_values
from bergamill.workflow.summaries import describe_plan
from bergamill.workflow.teacher_summary import describe_teacher

PASSES_ARGUMENTS_ON = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workflow_arguments(parser)
    parser.add_argument("--retrain", action="store_true", help="show what `run --retrain` would do")
    parser.add_argument("--dag", type=Path, metavar="FILE.svg", help="also draw the graph of steps")


def run(*, config: Path, until: str, profile: str, retrain: bool, dag: Path | None, arguments: list[str]) -> int:
    """Check a config and the start of its local files, and list its jobs and their resources. Runs nothing."""
    # The readers are slow to import, and every command loads this module.
    from bergamill.workflow.local_datasets import inspect_local_datasets
    from bergamill.workflow.token_estimates import describe_usage

    if dag and dag.suffix.lower() != ".svg":
        raise UserError(f"--dag is {dag}, but the graph is drawn as SVG. Give a name that ends in .svg.")
    loaded = load_config([config])
    arguments = with_config_values(arguments, [f"{RETRAIN}=true"] if retrain else [])
    graph = plan_workflow(config, until, profile, arguments)
    descriptions, graph.config = inspect_local_datasets(graph)
    if descriptions:
        print(*descriptions, sep="\n", end="\n\n")
    for paragraph in filter(None, (describe_parent(graph.config), describe_teacher(graph))):
        print(paragraph, end="\n\n")
    if graph.config.resolved.budget:
        print(describe_budget(graph.config.resolved.budget), end="\n\n")
    print(describe_plan(graph))
    print(describe_costs(graph))
    for notice in graph.notices:
        print(notice.replace(" CONFIG ", f" {shlex.quote(str(config))} "))
    for usage in describe_usage(graph.config):
        print(f"\n{usage}")
    for objection in graph.objections:
        if retrain and objection.switch == RETRAIN:
            print(f"\nThese would be trained again, and kept in replaced/: {', '.join(objection.models)}.")
        else:
            print(f"\nA run would be refused. {objection.message}")
    for warning in [*graph.profile_warnings, *firefox_warnings(loaded)]:
        print(f"\nWarning: {warning}")
    if dag:
        write_text(dag, draw_svg(graph))
    return 0
