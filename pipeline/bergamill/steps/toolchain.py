"""The steps that build the tools' environments and try the machine."""

from pathlib import Path

from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.keys import JobKey, ToolKey
from bergamill.steps.common.models import comet_settings, given_kind
from bergamill.steps.common.resources import Resources, model_memory
from bergamill.text.atomic import write_json
from bergamill.toolchain.versions import software_versions

BUILD_ENVIRONMENT = Step(
    name="build_environment", target="toolchain", key=ToolKey, function="bergamill.toolchain.versions:build_environment"
)


def _try_gpus(config: Config, gpus: int) -> list[str]:
    """Train and translate on a GPU, and return the names of the job's GPUs."""
    # Imported here, because a machine without a GPU need not wait for torch.
    from bergamill.nmt import machine_check

    names = machine_check.try_pytorch(gpus)
    has_huggingface = any(given_kind(config, model) == "huggingface" for model in Layout(config).models)
    machine_check.try_ctranslate2(gpus, is_required=has_huggingface)
    return names


def _check_machine(*, config: Config, record: Path, gpus: int = 0) -> None:
    write_json(record, software_versions() | {"gpus": _try_gpus(config, gpus) if gpus else []})


def _check_machine_resources(config: Config) -> Resources:
    return Resources(mem_mb=model_memory(config), gpus=1)


CHECK_MACHINE = Step(
    name="check_machine", target="toolchain", key=JobKey, function=_check_machine, resources=_check_machine_resources
)


FETCH_COMET = Step(
    name="fetch_comet",
    target="toolchain",
    key=JobKey,
    function="bergamill.evaluation.comet:fetch",
    settings=comet_settings,
)
