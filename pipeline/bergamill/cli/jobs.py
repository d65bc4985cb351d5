"""A run's jobs as plain data. The workflow describes them once it has built its graph."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from bergamill.text.atomic import read_json, write_json

TARGETS = (
    "toolchain", "download", "analyze", "clean", "bicleaner", "merge", "vocab", "backward", "backtranslate",
    "align", "teacher", "translate", "cefilter", "shortlist", "student", "finetune", "quantize", "evaluate",
    "export", "report", "study",
)  # fmt: skip
TRAINING_TARGETS = ("backward", "teacher", "student", "finetune")
GPU_TARGETS = (*TRAINING_TARGETS, "bicleaner", "backtranslate", "translate", "cefilter", "evaluate", "study")
# The launcher names the config, the file for the graph, and whether it only plans, in these variables.
CONFIG_VARIABLE, GRAPH_VARIABLE, PLANNING_VARIABLE = "BERGAMILL_CONFIG", "BERGAMILL_GRAPH", "BERGAMILL_PLANNING"
# A blank line parts a refusal from what Snakemake adds to it.
REFUSAL_END = "\n\n"


@dataclass(frozen=True)
class Job:
    # logs/TARGET/NAME.log. It also serves as the job's name.
    log: str
    outputs: list[str]
    parents: list[str]
    resources: dict[str, Any]
    due: bool
    # Why it is due, if not only because a parent is: forced, unfinished, settings, inputs, newer or missing.
    cause: str | None = None
    files: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    step: str = ""
    subject: str = ""

    @property
    def target(self) -> str:
        return Path(self.log).parts[1]

    @property
    def name(self) -> str:
        return "/".join(Path(self.log).with_suffix("").parts[1:])


@dataclass(frozen=True)
class Graph:
    run_folder: str
    jobs: list[Job]

    def write(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def read(cls, path: Path) -> "Graph":
        fields = read_json(path)
        return cls(fields["run_folder"], [Job(**job) for job in fields["jobs"]])
