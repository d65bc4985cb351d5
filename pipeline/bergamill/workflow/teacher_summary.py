"""Tell before a run what a Hugging Face teacher binds the student to, and whether fine-tuning it fits the machine."""

from bergamill.config.huggingface import HuggingFaceRecord
from bergamill.config.layout import Layout
from bergamill.errors import UserError
from bergamill.steps.common.huggingface import fetched_teacher, has_huggingface_teacher
from bergamill.toolchain.memory import card_memory_gb, main_memory_gb
from bergamill.workflow.graph import Graph


def describe_fit(record: HuggingFaceRecord, device_gb: float | None, main_gb: float | None) -> list[str]:
    """Say what fine-tuning needs. The memory of its device and of the machine is None where it is not known."""
    whole = record.tuning_gb(with_adapters=False)
    adapted = record.tuning_gb(with_adapters=True)
    lines = [
        f"Fine-tuning needs about {whole:.0f} GB on its device, or {adapted:.0f} with LoRA. Converting it needs"
        f" {record.converting_gb:.0f} GB of main memory."
    ]
    if device_gb is not None and adapted > device_gb:
        lines.append(f"Warning: it cannot fit the {device_gb:.0f} GB here. Take a smaller teacher or a larger machine.")
    elif main_gb is not None and record.converting_gb > main_gb:
        lines.append(f"Warning: it cannot be converted in the {main_gb:.0f} GB here. Take a larger machine.")
    elif device_gb is not None:
        lines.append(f"With the {device_gb:.0f} GB here, it trains {'with LoRA' if whole > device_gb else 'whole'}.")
    return lines


def describe_teacher(graph: Graph) -> str | None:
    config = graph.config
    given = config.continuation.models.teacher
    if not given or not has_huggingface_teacher(config):
        return None
    record = fetched_teacher(config)
    if record is None:
        # transformers is slow to import.
        from bergamill.pretrained.huggingface import look_up

        try:
            record = look_up(given, config.places)
        except UserError as error:
            return f"The teacher's size and licence are not known yet. {error}"
    lines = [f"The teacher, {given.urls[0]}, has {record.parameters / 1e6:,.0f} million parameters."]
    lines.append(record.describe_license())
    if Layout(config).tunes_teacher:
        main_gb = main_memory_gb() if graph.runs_jobs_here else None
        device_gb = card_memory_gb() if graph.runs_jobs_here and graph.machine.gpus else main_gb
        lines += describe_fit(record, device_gb, main_gb)
    return "\n  ".join(lines)
