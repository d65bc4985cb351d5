"""The steps that import, analyse and clean each dataset."""

from pathlib import Path

from bergamill.config.data_options import LimitChanges, Limits
from bergamill.config.datasets import Dataset, Places
from bergamill.config.layout import CLEANED_ROLES
from bergamill.config.schema import MONO_ROLES, Config, Role
from bergamill.config.settings import CleanSettings, ImportSettings
from bergamill.steps.common.datasets import find_dataset, import_settings, text_settings
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.estimates import Work
from bergamill.steps.common.keys import DatasetKey
from bergamill.steps.common.resources import SORTING, Amount, Resources, importing_resources
from bergamill.steps.common.sizes import imported_lines

_OLD_READING = "datasets were read by rules that lost some text, or paired documents and slipped lines wrongly"
# Mozilla's limits for mono text. They apply where the user has not changed the basic ones.
_MONO_LIMITS = {"min-words": 2, "max-words": 200}


IMPORT_DATASET = Step(
    name="import_dataset",
    target="download",
    key=DatasetKey,
    function="bergamill.data.importing:run",
    settings=import_settings,
    version=3,
    old_fault=_OLD_READING,
    resources=importing_resources,
)


def _import_test_set(
    *, settings: ImportSettings, places: Places, text: Path, stats: Path, corrections: Path | None = None
) -> None:
    from bergamill.data import importing
    from bergamill.data.corrections import drop_corrected

    importing.run(settings=settings, places=places, text=text, stats=stats)
    if corrections:
        drop_corrected(text, stats, corrections, settings.languages)


IMPORT_TEST_SET = Step(
    name="import_test_set",
    target="download",
    key=DatasetKey,
    function=_import_test_set,
    settings=import_settings,
    version=3,
    old_fault=_OLD_READING,
    resources=importing_resources,
)


ANALYZE_DATASET = Step(
    name="analyze_dataset",
    target="analyze",
    key=DatasetKey,
    function="bergamill.data.analysis:run",
    settings=text_settings,
    resources=SORTING,
)


def _limits(config: Config, role: Role, dataset: Dataset) -> tuple[Limits, ...]:
    """Return the limits of each language: the basic ones, then the language's own, then the dataset's own."""
    cleaning = config.experiment.cleaning
    basic = Limits(**{name: getattr(cleaning, name) for name in Limits.model_fields})
    if role in MONO_ROLES:
        basic = Limits.model_validate(_MONO_LIMITS | basic.model_dump(exclude_defaults=True))
    limits = []
    for code in config.languages_of(role, dataset):
        of_language = cleaning.languages.get(code, LimitChanges()).applied_to(basic)
        limits.append(config.options(dataset).cleaning.applied_to(of_language))
    return tuple(limits)


def _clean_dataset_settings(config: Config, key: DatasetKey) -> CleanSettings:
    dataset = find_dataset(config, key.role, key.dataset)
    return CleanSettings(
        key=dataset.key,
        languages=config.languages_of(key.role, dataset),
        limits=_limits(config, key.role, dataset),
        has_source=key.role != "mono-trg",
        opuscleaner_filters=config.resolved.filters.get(dataset.key) if key.role == "train" else None,
        is_only_dataset=len(config.datasets.of(key.role)) == 1,
        is_dictionary=config.is_dictionary(dataset),
    )


def _clean_dataset_work(config: Config) -> Work:
    # This includes importing, analysing and merging the same lines.
    return Work(core_seconds=4e-5 * sum(imported_lines(config, role) for role in CLEANED_ROLES))


CLEAN_DATASET = Step(
    name="clean_dataset",
    target="clean",
    key=DatasetKey,
    function="bergamill.data.cleaning.step:run",
    settings=_clean_dataset_settings,
    version=3,
    old_fault="cleaning dropped good pairs of small languages, and kept some with wrong numbers or garbled text",
    resources=Resources(mem_mb=Amount(1500, per_thread=250), runtime=Amount(20, per_gb=120), cores="by-size"),
    work=_clean_dataset_work,
)
