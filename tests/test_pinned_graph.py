"""One graph is pinned, so that a change to a rule shows as a change of its jobs' inputs and outputs.

After a change that is meant, write the file again with `PIN_GRAPH=1 pytest tests/test_pinned_graph.py`.
"""

import os
from pathlib import Path

import pytest

import toy
from bergamill.workflow.launch import plan_workflow
from harness import ROOT

PINNED = Path(__file__).with_name("pinned_graph.txt")


def named(files):
    return [f"{name}={','.join(paths)}" for name, paths in sorted(files.items())]


def test_a_run_with_both_directions_keeps_its_jobs(tmp_path):
    config = toy.write_config(
        tmp_path,
        {"both-directions": True, "feed": "shards", "teacher-ensemble": 2},
        {"devtest": [], "test": []},
        dataset_options={"file_train.tsv": {"weight": 1.5}},
    )

    jobs = plan_workflow(config, "all", "local", []).jobs

    lines = sorted(" ".join([job.rule_name, *named(job.outputs), "<-", *named(job.inputs)]) for job in jobs)
    if os.environ.get("PIN_GRAPH"):
        PINNED.write_text("".join(f"{line}\n" for line in lines))
    assert lines == PINNED.read_text().splitlines()


@pytest.mark.parametrize("config", sorted(ROOT.glob("configs/*.yml")), ids=lambda path: path.stem)
def test_a_shipped_config_can_be_planned(config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    target = "study" if config.stem.startswith("study") else "all"

    graph = plan_workflow(config, target, "local", [])

    assert graph.jobs[-1].step_name == ("study_summary" if target == "study" else "write_report")
