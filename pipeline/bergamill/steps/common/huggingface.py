"""What can be told of a Hugging Face teacher once the run has fetched it."""

from bergamill import paths
from bergamill.config.huggingface import HuggingFaceRecord
from bergamill.config.layout import Layout
from bergamill.config.schema import Config
from bergamill.config.snapshots import starting_folder
from bergamill.nmt.models.pretrained_folder import TOKENIZER


def has_huggingface_teacher(config: Config) -> bool:
    teacher = config.continuation.models.teacher
    return teacher is not None and teacher.type == "huggingface" and Layout(config).distils


def fetched_teacher(config: Config) -> HuggingFaceRecord | None:
    teacher = config.continuation.models.teacher
    if not teacher or not has_huggingface_teacher(config):
        return None
    folders = (run / paths.given_model("teacher-1") for run in (config.run_folder, starting_folder(config)))
    records = (HuggingFaceRecord.read(folder) for folder in folders if (folder / TOKENIZER).exists())
    return next((record for record in records if record.source == teacher.urls[0] and record.parameters), None)


def teacher_size(config: Config) -> HuggingFaceRecord:
    """Return the teacher's record. Until it is fetched, that of a model as large as T5's smallest stands in."""
    return fetched_teacher(config) or HuggingFaceRecord(source="", parameters=60_000_000)
