"""Keep the models that `--retrain` replaces, with the vocabulary and the corpora that go with them."""

from pathlib import Path

from bergamill import paths
from bergamill.runs import earlier_training
from bergamill.runs.replaced import keep_replaced
from bergamill.workflow.graph import Job
from bergamill.workflow.records import Record, RecordStore

_KEPT_BESIDE_MODEL = (paths.MODEL_NAME, paths.TRAINING_RECORD_NAME, paths.LAST_STATE_NAME)
_KEPT_FOLDERS = ("vocab/", "corpus/", "models/quantized/")


def keep_what_is_replaced(
    models: list[str], jobs: list[Job], expected: dict[str, Record], store: RecordStore
) -> Path | None:
    """Keep the finished ones of `models`, and the outdated files of `jobs`. Return their folder, if any is new."""
    files: dict[str, Path] = {}
    for model in map(Path, models):
        if results := earlier_training.find_results(store.folder / model.parent):
            files |= {str(model.with_name(name)): results / name for name in _KEPT_BESIDE_MODEL}
        elif store.exists(str(model)):
            files[str(model)] = store.folder / model
    if not files:
        return None
    # A model is of no use without its vocabulary, be that replaced or not.
    files |= {str(file.relative_to(store.folder)): file for file in store.folder.glob("vocab/*.spm")}
    for job in jobs:
        for path in job.output_paths:
            record = store.read(path)
            is_outdated = not record or record.provenance != expected[job.name].provenance
            if is_outdated and path.removeprefix(f"{paths.REVERSE}/").startswith(_KEPT_FOLDERS):
                files[path] = store.folder / path
    return keep_replaced(store.folder, {path: file for path, file in files.items() if file.exists()})
