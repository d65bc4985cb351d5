"""Tell before a run what its models take over from their parent."""

from bergamill import paths
from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.steps.common.parent import known_parent


def describe_parent(config: Config) -> str | None:
    given = config.continuation.models.parent
    layout = Layout(config)
    if layout.trains_parent:
        pairs = {"-".join(config.languages_of("related", dataset)) for dataset in config.datasets.of("related")}
        child = "teacher" if layout.trains_teachers else "student"
        return (
            f"A parent is trained first, on {', '.join(sorted(pairs))}. The {child} starts from it.\n"
            f"  Other runs can too: it is {config.run_folder / paths.model_folder('parent')}."
        )
    if given is None:
        return None
    record = known_parent(config)
    takers = "The teacher and the student take" if layout.starts_from_parent("teacher-1") else "The student takes"
    lines = [
        f"The parent is {record.describe() if record else 'on a server, so its shape is not known yet'}.",
        f"{takers} its shape, its layers, and the embeddings of the pieces that both vocabularies have.",
    ]
    if record and record.shape.transformer_decoder_autoreg != "rnn":
        lines.append("Its decoder has self-attention, so the student's SSRU layers start from nothing.")
    if layout.distils and not config.continuation.models.teacher and not layout.starts_from_parent("teacher-1"):
        lines.append("The teacher is of another width than the student, and starts from nothing.")
    if license_name := given.license or (record and record.license):
        lines.append(f"Its licence is {license_name}, which may bind your model.")
    else:
        lines.append("Its licence is not known. State it for the model card, as `license` beside its `url`.")
    return "\n  ".join(lines)
