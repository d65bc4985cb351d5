"""The whole config, and the checks across its sections. They apply after the preset has filled in the rest."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from bergamill import paths
from bergamill.config.base import Section
from bergamill.config.continuation import Continuation
from bergamill.config.data_options import DatasetOptions, Thresholds
from bergamill.config.datasets import Dataset, Places
from bergamill.config.experiment import (
    Augmentation,
    Experiment,
    HeldOut,
    Metric,
    MonoCaps,
    NormRule,
    Preset,
    ReleaseChecks,
)
from bergamill.config.languages import language_code
from bergamill.config.marian_args import MarianArgs
from bergamill.config.resolved import FORMAT, Resolved, ShardedStage
from bergamill.config.roles import ALL_ROLES, MONO_ROLES, ROLES, Datasets, Role
from bergamill.config.study import Study

__all__ = [
    "ALL_ROLES",
    "FORMAT",
    "MONO_ROLES",
    "ROLES",
    "Augmentation",
    "Config",
    "Datasets",
    "HeldOut",
    "Metric",
    "MonoCaps",
    "NormRule",
    "Preset",
    "ReleaseChecks",
    "Role",
    "ShardedStage",
    "language_code",
]


class Config(Section):
    extends: str | None = None
    experiment: Experiment
    datasets: Datasets = Datasets()
    dataset_options: dict[str, DatasetOptions] = Field(default_factory=dict)
    continuation: Continuation = Continuation()
    marian_args: MarianArgs
    study: Study = Study()
    keep_intermediate_files: bool = False
    skip_missing_datasets: bool = False
    mirrors: dict[str, str] = Field(default_factory=dict)
    output_dir: Path = Path("results")
    resolved: Resolved

    @model_validator(mode="after")
    def _check_dataset_names(self) -> Self:
        """Refuse an option or a threshold for a dataset that is not listed, which is usually a misspelling."""
        for name in self.dataset_options:
            if not self._is_listed(name, *ALL_ROLES):
                raise _unlisted_dataset("dataset-options", name, "datasets")
        for name in self.thresholds("train").dataset_thresholds:
            if not self._is_listed(name, "train"):
                raise _unlisted_dataset("experiment.bicleaner.dataset-thresholds", name, "datasets.train")
        for role in MONO_ROLES:
            for name in self.thresholds(role).dataset_thresholds:
                if not self._is_listed(name, role):
                    raise _unlisted_dataset(f"experiment.monocleaner.{role}", name, f"datasets.{role}")
        return self

    def _is_listed(self, name: str, *roles: Role) -> bool:
        return any(dataset.is_called(name) for role in roles for dataset in self.datasets.of(role))

    @model_validator(mode="after")
    def _check_related(self) -> Self:
        for role in ALL_ROLES:
            for dataset in self.datasets.of(role):
                options = self.options(dataset)
                is_foreign = options.languages not in (None, self.languages("train"))
                if is_foreign and role not in ("train", "related"):
                    raise ValueError(
                        f"{dataset.key!r} is of another language pair, so it cannot be in {role}. Move it."
                    )
                if role == "related" and not is_foreign:
                    raise ValueError(f"{dataset.key!r} is in related. Name its `languages` under dataset-options.")
                if is_foreign and options.weight != 1:
                    raise ValueError(f"{dataset.key!r} is of another language pair, which has no weight. Remove it.")
        if self.datasets.related and self.continuation.models.parent:
            raise ValueError(
                f"{self.datasets.related[0]!r} is of another language pair, and so would train a parent, but"
                " continuation.models.parent gives one. Remove one of the two."
            )
        return self

    @model_validator(mode="after")
    def _check_train_only_options(self) -> Self:
        train = self.datasets.of("train")
        for role in ROLES:
            for dataset in self.datasets.of(role):
                if self.options(dataset).weight != 1 and dataset not in train:
                    raise ValueError(f"{dataset.key!r} has a weight, which only datasets in train can have. Remove it.")
        return self

    @model_validator(mode="after")
    def _check_dictionaries(self) -> Self:
        for role in ROLES:
            for dataset in filter(self.is_dictionary, self.datasets.of(role)):
                if role != "train":
                    raise ValueError(f"{dataset.key!r} is a dictionary, which can only be in train, and not in {role}.")
                own_thresholds = self.thresholds(role).dataset_thresholds.items()
                if any(threshold and dataset.is_called(name) for name, threshold in own_thresholds):
                    raise ValueError(f"{dataset.key!r} is a dictionary, which is not scored. Remove its threshold.")
        train = self.datasets.of("train")
        has_only_entries = train and all(map(self.is_dictionary, train)) and not self.continuation.corpora.parallel
        if has_only_entries and not (self.datasets.devtest and self.datasets.test):
            raise ValueError(
                "datasets.train has only dictionaries, from which nothing can be held out. Add a corpus of"
                " sentences, or list devtest and test sets."
            )
        return self

    @model_validator(mode="after")
    def _check_update(self) -> Self:
        given = self.continuation
        datasets = self.datasets
        if not (datasets.corrections or given.replay):
            return self
        student = given.models.student
        starts_from_export = student and student.mode == "init"
        if not (datasets.corrections and datasets.devtest and datasets.test and given.replay and starts_from_export):
            raise ValueError(
                "an update needs datasets.corrections, devtest and test, continuation.replay, and a student with"
                " `mode: init`. `bergamill update RUN --with FILE --name NAME` writes its config."
            )
        has_other_text = datasets.train or datasets.mono_src or datasets.mono_trg or datasets.related
        if has_other_text or any(corpus for _, corpus in given.corpora):
            raise ValueError(
                "an update learns from datasets.corrections and continuation.replay alone. Move further pairs to"
                " datasets.corrections, and remove the rest."
            )
        if self.experiment.time_budget:
            raise ValueError("an update's length is the student's after-batches. Remove experiment.time-budget.")
        return self

    @model_validator(mode="after")
    def _check_training_data(self) -> Self:
        given = self.continuation
        datasets = self.datasets
        has_parallel = bool(datasets.train or given.corpora.parallel)
        distils_mono = given.is_used("teacher-1") and datasets.mono_src
        if given.corpora.distillation and (has_parallel or datasets.mono_src or datasets.mono_trg):
            raise ValueError(
                "with continuation.corpora.distillation, train, mono-src and mono-trg go unused. Remove them."
            )
        if not (has_parallel or given.corpora.distillation or distils_mono or datasets.corrections):
            raise ValueError(
                "datasets.train is empty. List a parallel corpus, such as file_corpus.tsv. Or list mono-src, and give"
                " a teacher with `mode: use` under continuation.models."
            )
        if self.experiment.distil is False and distils_mono and not has_parallel:
            raise ValueError(
                "experiment.distil is false, but the teacher's translations are all that the student could learn from."
                " Remove that key, or list datasets.train."
            )
        if not (has_parallel or distils_mono) and not (datasets.devtest and datasets.test):
            raise ValueError("without datasets.train nothing can be held out. List devtest and test sets.")
        if given.corpora.backtranslations and datasets.mono_trg:
            raise ValueError("with continuation.corpora.backtranslations, datasets.mono-trg goes unused. Remove one.")
        if given.models.teacher and len(given.models.teacher.urls) != self.experiment.teacher_ensemble:
            raise ValueError(
                "continuation.models.teacher needs a url for each of experiment.teacher-ensemble. Make them agree."
            )
        return self

    @model_validator(mode="after")
    def _check_both_directions(self) -> Self:
        given = self.continuation
        of_one_direction = {
            "models.teacher": given.models.teacher,
            "models.student": given.models.student,
            "corpora.backtranslations": given.corpora.backtranslations,
            "corpora.distillation": given.corpora.distillation,
        }
        for key, value in of_one_direction.items():
            if value and self.experiment.both_directions:
                raise ValueError(
                    f"continuation.{key} serves one direction, and experiment.both-directions asks for two. Remove"
                    " one of the keys, and make a run for each direction if you keep what is given."
                )
        return self

    @model_validator(mode="after")
    def _check_english_only_importers(self) -> Self:
        if "en" in self.languages("train"):
            return self
        for role in ROLES:
            for dataset in self.datasets.of(role):
                if dataset.importer in ("pypi", "tmx"):
                    raise ValueError(f"{dataset.key} translates English, which is neither src nor trg. Remove it.")
        return self

    @model_validator(mode="after")
    def _check_student_from_teacher(self) -> Self:
        teacher = self.marian_args.training_teacher
        student = self.marian_args.training_student
        if self.experiment.student_from_teacher and teacher.dim_emb != student.dim_emb:
            raise ValueError(
                f"experiment.student-from-teacher needs one dim-emb for both, but the teacher's is"
                f" {teacher.dim_emb} and the student's {student.dim_emb}. Set it to false."
            )
        return self

    def with_resolved(self, **changes: Any) -> "Config":
        """Return a copy in which these fields of `resolved` are replaced."""
        return self.model_copy(update={"resolved": self.resolved.model_copy(update=changes)})

    @property
    def run_folder(self) -> Path:
        experiment = self.experiment
        return self.resolved.moved_to or self.output_dir / f"{experiment.src}-{experiment.trg}" / experiment.name

    def locate(self, path: str) -> str:
        """Return where in the run folder this config's direction has a file that `paths` names."""
        return paths.in_reverse(path) if self.resolved.is_reverse else path

    @property
    def needs_gpu(self) -> bool:
        # A budget's models fit whatever machine there is.
        return self.experiment.preset in ("gpu", "production") and not self.experiment.time_budget

    @property
    def places(self) -> Places:
        resolved = self.resolved
        return Places(resolved.config_folder, self.mirrors, resolved.moved_files, resolved.inherited_folders)

    @property
    def possible_hub_names(self) -> list[str]:
        """Return the model locations that are Hugging Face names unless a folder has that name."""
        names = [name for name in (self.experiment.bicleaner.model, self.experiment.comet_model) if name]
        names += [options.encoder for options in self.dataset_options.values() if options.encoder]
        for model in self.continuation.models.in_roles:
            if model.type == "huggingface":
                names += model.urls
        return names

    def options(self, dataset: Dataset) -> DatasetOptions:
        """Return the dataset's entry in `dataset-options`, or the defaults."""
        for name, options in self.dataset_options.items():
            if dataset.is_called(name):
                return options
        return DatasetOptions()

    def is_dictionary(self, dataset: Dataset) -> bool:
        return self.options(dataset).kind == "dictionary"

    def threshold(self, role: Role, dataset: Dataset) -> float:
        """Return the score that a dataset's lines must exceed. It is zero for one that is not scored."""
        if self.is_dictionary(dataset) or role == "related":
            return 0
        return self.thresholds(role).threshold(dataset)

    def thresholds(self, role: Role) -> Thresholds:
        """Return the score thresholds for a role: Monocleaner's for mono text, and Bicleaner's for pairs."""
        if role == "mono-src":
            return self.experiment.monocleaner.mono_src
        if role == "mono-trg":
            return self.experiment.monocleaner.mono_trg
        return self.experiment.bicleaner

    def languages(self, role: Role) -> tuple[str, ...]:
        """Return the language of each column of a role's datasets."""
        if role == "mono-src":
            return (self.experiment.src,)
        if role == "mono-trg":
            return (self.experiment.trg,)
        return self.experiment.src, self.experiment.trg

    def languages_of(self, role: Role, dataset: Dataset) -> tuple[str, ...]:
        """Return the language of each column of a dataset, which may be of another pair."""
        return self.options(dataset).languages or self.languages(role)


def _unlisted_dataset(key: str, name: str, list_key: str) -> ValueError:
    return ValueError(f"{key} names {name!r}, which is not in {list_key}. Spell it as it is there, or remove it.")
