"""What a rule gets from its step's declaration: its log, benchmark, threads, resources and command."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bergamill import paths
from bergamill.locations import workflow_folder
from bergamill.steps.common.declaration import Step
from bergamill.workflow.allocation import Allocation
from bergamill.workflow.branches import Branches
from bergamill.workflow.gpu_request import gpu_count
from bergamill.workflow.graph import Job
from bergamill.workflow.job_command import JobCommand
from bergamill.workflow.snakemake_internals import Directives, named_files

COMMAND = "{params.command:q}"
CONDA_ENVIRONMENT = str(workflow_folder() / "envs/conda.yaml")
Arguments = Mapping[str, str | Sequence[str]]


class Wiring:
    def __init__(self, allocation: Allocation, snapshot: Path, enforces_runtime: bool) -> None:
        self.config = allocation.config
        self.files = Branches(allocation.config)
        self._allocation = allocation
        self._snapshot = snapshot
        self._enforces_runtime = enforces_runtime

    @property
    def tool_variant(self) -> str:
        """Return the variant of a tool's environment that suits the profile, for tools that have more than one."""
        return "cuda" if self._allocation.profile_limits["gpu"] else ""

    def directives(self, step: Step[Any], arguments: Arguments) -> Directives:
        """Return the directives of a step's rule. `arguments` are further ones of its function, and outdate nothing.

        That is how a rule declares files that its step reads if they are there, and that are not made again for it.
        """
        job = step.key.pattern or step.name
        return Directives(
            log=paths.log(step.name, job),
            benchmark=paths.benchmark(step.name, job),
            threads=lambda wildcards, input: self._allocation.threads(step, input),
            resources=self._resources(step),
            params={"command": self._command(step, arguments)},
        )

    def _resources(self, step: Step[Any]) -> dict[str, Any]:
        def amount(resource: str) -> Callable[..., int]:
            return lambda wildcards, input, threads, attempt: self._allocation.amount(
                step, resource, input, threads, attempt
            )

        amounts = {resource: amount(resource) for resource in ("mem_mb", "disk_mb", "runtime")}
        return {**amounts, **self._allocation.gpu_resources(step)}

    def _command(self, step: Step[Any], arguments: Arguments) -> Callable[..., list[str]]:
        listed = {key: [value] if isinstance(value, str) else value for key, value in arguments.items() if value}
        values = {key: list(map(self.config.locate, items)) for key, items in listed.items()}

        def command(wildcards: Any, input: Any, output: Any, threads: int, resources: Any) -> list[str]:
            job = Job(
                step_name=step.name,
                is_reverse=self.config.resolved.is_reverse,
                wildcards=dict(wildcards.items()),
                inputs=named_files(input),
                outputs=named_files(output),
            )
            minutes = resources.runtime if self._enforces_runtime else 0
            return JobCommand(job, self._snapshot, threads, gpu_count(resources), minutes, values).as_arguments()

        return command
