"""The steps that build the tools' environments and try the machine."""

from pathlib import Path

from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.keys import JobKey, ToolKey
from bergamill.steps.common.models import comet_settings, given_kind
from bergamill.steps.common.resources import Resources, model_memory
from bergamill.steps.common.training import trained_models, training_options
from bergamill.text.atomic import write_json
from bergamill.toolchain.versions import software_versions

BUILD_ENVIRONMENT = Step(
    name="build_environment", target="toolchain", key=ToolKey, function="bergamill.toolchain.versions:build_environment"
)


def _check_machine(*, config: Config, record: Path, gpus: int = 0) -> None:
    card = None
    if gpus:
        # Imported here, because a machine without a GPU need not wait for torch.
        from bergamill.nmt import machine_check

        device = machine_check.try_pytorch(gpus)
        if not device:
            return
        card = machine_check.measure_card(device)._asdict()
        has_huggingface = any(given_kind(config, model) == "huggingface" for model in Layout(config).models)
        machine_check.try_ctranslate2(gpus, is_required=has_huggingface)
    write_json(record, software_versions() | {"gpus": gpus, "card": card})


def _check_machine_resources(config: Config) -> Resources:
    gpus = max((training_options(config, model).optimizer_delay for model in trained_models(config)), default=1)
    return Resources(mem_mb=model_memory(config), gpus=gpus)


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
