"""Repair a dataset's text, and drop the lines that break a rule."""

from bergamill.config.data_options import LimitChanges, Limits
from bergamill.config.datasets import Dataset
from bergamill.config.layout import CLEANED_ROLES
from bergamill.config.schema import MONO_ROLES, Config, Role
from bergamill.config.settings import CleanSettings
from bergamill.steps.common.datasets import find_dataset
from bergamill.steps.common.declaration import Step
from bergamill.steps.common.estimates import Work
from bergamill.steps.common.keys import DatasetKey
from bergamill.steps.common.resources import Amount, Resources
from bergamill.steps.common.sizes import imported_lines

# Mozilla's limits for mono text. They apply where the user has not changed the basic ones.
_MONO_LIMITS = {"min-words": 2, "max-words": 200}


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


def settings(config: Config, key: DatasetKey) -> CleanSettings:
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


def work(config: Config) -> Work:
    # This includes importing, analysing and merging the same lines.
    return Work(core_seconds=4e-5 * sum(imported_lines(config, role) for role in CLEANED_ROLES))


STEP = Step(
    name="clean_dataset",
    target="clean",
    key=DatasetKey,
    function="bergamill.data.cleaning.step:run",
    settings=settings,
    resources=Resources(mem_mb=Amount(1500, per_thread=250), runtime=Amount(20, per_gb=120), cores="by-size"),
    work=work,
)
