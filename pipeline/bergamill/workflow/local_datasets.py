"""Look into a config's local datasets, for `plan` and for a time budget."""

import logging
import statistics
from contextlib import suppress

from bergamill.config.datasets import Dataset
from bergamill.config.languages import language
from bergamill.config.layout import CLEANED_ROLES, dataset_id
from bergamill.config.local_files import files_within, local_files
from bergamill.config.schema import MONO_ROLES, Config, Role
from bergamill.data.importing import NoUsableTextError
from bergamill.data.inspection import Inspection, describe_inspection, inspect_dataset
from bergamill.errors import UserError
from bergamill.steps.common.datasets import find_dataset, import_settings
from bergamill.steps.common.keys import DatasetKey
from bergamill.steps.common.sizes import import_stats
from bergamill.text.words import count_words
from bergamill.workflow.graph import Graph

log = logging.getLogger(__name__)
_IMPORT_STEPS = ("import_dataset", "import_test_set")


def with_size(config: Config, role: Role, dataset: Dataset, inspection: Inspection | None) -> Config:
    """Return the config with a dataset's size as its start tells it. None stands for a dataset with no text."""
    resolved = config.resolved
    name = dataset_id(role, dataset)
    if inspection is None:
        return config.with_resolved(line_counts=resolved.line_counts | {name: 0})
    if inspection.row_count is None:
        return config
    lengths = [
        count_words(text, language(code).has_spaces)
        for row in inspection.first_rows
        for code, text in zip(config.languages_of(role, dataset), row, strict=True)
    ]
    return config.with_resolved(
        line_counts=resolved.line_counts | {name: inspection.row_count},
        words_per_line=resolved.words_per_line | {name: statistics.fmean(lengths)},
        has_guessed_sizes=resolved.has_guessed_sizes or not inspection.is_exact,
    )


def _is_counted(config: Config, role: Role, dataset: Dataset) -> bool:
    """Tell whether the run has imported a local dataset since its files last changed."""
    # Its count is that of a sample, whose size the budget has chosen.
    if role in MONO_ROLES:
        return False
    stats = import_stats(config, role, dataset)
    files = local_files(dataset, config.languages_of(role, dataset), config.places)
    return stats.exists() and all(
        file.stat().st_mtime <= stats.stat().st_mtime for file in files_within(files.values())
    )


def with_local_sizes(config: Config) -> Config:
    """Return the config with the sizes of the local training text that the run has not counted yet."""
    for role in CLEANED_ROLES:
        for dataset in config.datasets.of(role):
            if dataset.importer == "file":
                settings = import_settings(config, DatasetKey(role=role, dataset=dataset.file_name))
                # A file that cannot be read is left to its import.
                with suppress(UserError):
                    if not _is_counted(config, role, dataset):
                        config = with_size(config, role, dataset, inspect_dataset(settings, config.places))
    return config


def inspect_local_datasets(graph: Graph) -> tuple[list[str], Config]:
    """Return a description of each local dataset that is still to be imported, and the config with their sizes.

    Raise one UserError for all that the run would refuse.
    """
    descriptions = []
    config = graph.config
    refusals = []
    for job in graph.due_jobs:
        key = job.key
        if job.step_name not in _IMPORT_STEPS or not isinstance(key, DatasetKey):
            continue
        dataset = find_dataset(config, key.role, key.dataset)
        if dataset.importer != "file":
            continue
        try:
            inspection = inspect_dataset(import_settings(config, key), config.places)
        except UserError as error:
            if isinstance(error, NoUsableTextError) and key.role in MONO_ROLES:
                log.warning("datasets.%s: %s A run would go on without it.", key.role, error)
                config = with_size(config, key.role, dataset, None)
            else:
                refusals.append(f"datasets.{key.role}: {error}")
            continue
        descriptions.append(describe_inspection(key.role, inspection))
        config = with_size(config, key.role, dataset, inspection)
    if refusals:
        raise UserError("\n".join(refusals))
    return descriptions, config
