"""Which models and corpora a config's run has, once what it is given has taken steps out of the graph."""

from dataclasses import dataclass

from bergamill import paths
from bergamill.config.datasets import AGAINST_TEACHER, HELD_OUT, Dataset
from bergamill.config.schema import ALL_ROLES, MONO_ROLES, Config, Role, ShardedStage

# Weights belong to the sources of datasets.train, which these corpora do not have.
UNWEIGHTED_CORPORA = ("backtranslated", "related")
CLEANED_ROLES: tuple[Role, ...] = ("train", *MONO_ROLES, "related")


def dataset_id(role: str, dataset: Dataset) -> str:
    """Return a name that tells a dataset from the same one in another role."""
    return f"{role}/{dataset.file_name}"


def group_suffix(index: int) -> str:
    """Return what the paths of a scoring group end in: nothing for the first, then -2, -3 and so on."""
    return f"-{index + 1}" if index else ""


@dataclass(frozen=True)
class Layout:
    config: Config

    def _is_given(self, corpus: str) -> bool:
        return self.config.continuation.corpus(corpus) is not None

    @property
    def teachers(self) -> list[str]:
        return [f"teacher-{number}" for number in range(1, self.config.experiment.teacher_ensemble + 1)]

    @property
    def has_parallel(self) -> bool:
        return bool(self.config.datasets.train) or self._is_given("parallel")

    @property
    def is_update(self) -> bool:
        """Tell whether the run teaches corrections to an exported model."""
        return bool(self.config.datasets.corrections)

    @property
    def trains_student_alone(self) -> bool:
        """Tell whether the student takes the teacher's place, and learns from all the text that a teacher would."""
        return self.config.experiment.distil is False and self.has_parallel

    @property
    def student_mix(self) -> dict[str, float]:
        """Return the corpora that the student trains on, each with its share."""
        if self.is_update:
            return {paths.UPDATE: 1}
        if self.trains_student_alone:
            return {"parallel": 1}
        references = self.config.experiment.student_references if self.has_parallel else 0
        shares = {"student": 1 - references, "parallel": references}
        return {name: share for name, share in shares.items() if share}

    @property
    def distils(self) -> bool:
        """Tell whether teachers translate a corpus for the student."""
        return "student" in self.student_mix and not self._is_given("student")

    @property
    def is_mono_only(self) -> bool:
        """Tell whether the teacher's translations of mono text are the only pairs that the run has."""
        return self.distils and not self.has_parallel

    @property
    def first_pairs(self) -> str:
        """Return the corpus from which the vocabulary and the backward model are learnt."""
        if self.has_parallel:
            return "parallel"
        return "distilled" if self.distils else "student"

    def has_teacher_references(self, role: Role) -> bool:
        """Tell whether the teacher writes the references of the dev or the test set."""
        return self.is_mono_only and not self.config.datasets.of(role)

    def sets_against_teacher(self, role: Role) -> list[str]:
        """Return the dev or test sets whose references are a teacher's, be it this run's or another's."""
        if self.has_teacher_references(role):
            return [AGAINST_TEACHER]
        config = self.config
        return [dataset.key for dataset in config.datasets.of(role) if config.options(dataset).references == "teacher"]

    @property
    def is_tested_against_teacher(self) -> bool:
        """Tell whether the first test set, by which a model is judged, has a teacher's references."""
        first = next((dataset.key for dataset in self.config.datasets.of("test")), AGAINST_TEACHER)
        return first in self.sets_against_teacher("test")

    @property
    def reference_note(self) -> str:
        """Say which scores are against the teacher and not against a person, if any are."""
        scores = []
        if tests := self.sets_against_teacher("test"):
            scores.append(f"scores on {', '.join(tests)}")
        if self.sets_against_teacher("devtest"):
            scores.append("dev scores, in training and in the release checks,")
        if not scores:
            return ""
        return (
            f"The {' and the '.join(reversed(scores))} are against the teacher's translations. They tell how closely"
            " a model follows the teacher, and not how well it translates."
        )

    def unlisted_set(self, role: Role) -> str:
        """Return the name of the dev or test set that the run makes if the config lists none."""
        return AGAINST_TEACHER if self.has_teacher_references(role) else HELD_OUT

    @property
    def trains_teachers(self) -> bool:
        return self.distils and not self.config.continuation.is_used("teacher-1")

    @property
    def tunes_teacher(self) -> bool:
        return self.distils and self.config.continuation.is_tuned("teacher")

    @property
    def first_learner(self) -> str | None:
        """Return the model that back-translations and other language pairs are for, if the run trains one."""
        if self.trains_teachers:
            return "teacher-1"
        return "student" if self.trains_student_alone and not self.config.continuation.is_used("student") else None

    @property
    def trains_parent(self) -> bool:
        """Tell whether the first learner starts from a model that the run trains on other language pairs."""
        config = self.config
        if not self.first_learner or config.continuation.model(self.first_learner):
            return False
        return bool(config.datasets.related) and config.experiment.parent_max_sentences != 0

    @property
    def backtranslates(self) -> bool:
        return bool(self.first_learner and self.config.datasets.mono_trg and self.config.experiment.backtranslate)

    @property
    def has_backtranslations(self) -> bool:
        return self.backtranslates or self._is_given("backtranslated")

    @property
    def filters(self) -> bool:
        """Tell whether the backward model filters the teachers' translations."""
        return self.distils and self.config.experiment.cefilter_drop > 0

    @property
    def teacher_inputs(self) -> list[str]:
        """Return the corpora that the teachers translate."""
        corpora = ["parallel"] if self.has_parallel else []
        if self.config.datasets.mono_src:
            corpora.append("mono-src")
        return corpora

    @property
    def student_from_teacher(self) -> bool:
        """Tell whether the student starts from the teacher's weights. A given teacher's vocabulary rules that out."""
        given = self.config.continuation.models
        return self.config.experiment.student_from_teacher and self.distils and not (given.teacher or given.student)

    def starts_from_parent(self, model: str) -> bool:
        """Tell whether a model takes the parent's shape and weights. A teacher does if it has the student's width."""
        given = self.config.continuation
        if self.trains_parent:
            return model in self.teachers if self.trains_teachers else model == "student"
        if not given.models.parent or given.model(model):
            return False
        arguments = self.config.marian_args
        if model.startswith("teacher-"):
            return self.distils and arguments.training_teacher.dim_emb == arguments.training_student.dim_emb
        return model == "student"

    @property
    def starts_from_first_direction(self) -> bool:
        """Tell whether the models start from the first direction's weights, which takes a joint vocabulary."""
        return self.config.resolved.is_reverse and not self.splits_vocab

    @property
    def reverse_training(self) -> float:
        """Return how long the reverse direction trains, as a share of the first. It is 0 in a run that lacks it."""
        experiment = self.config.experiment
        if not experiment.both_directions:
            return 0
        return 1 if self.splits_vocab else experiment.reverse_training

    @property
    def _helping_models(self) -> list[str]:
        # The reverse direction has the first direction's first learner for a backward model.
        has_backward = (self.backtranslates or self.filters) and not self.config.resolved.is_reverse
        models = ["backward"] if has_backward else []
        if self.distils:
            models += self.teachers
        return models

    @property
    def models(self) -> list[str]:
        """Return the models with float weights, in the order in which they are made."""
        parent = ["parent"] if self.trains_parent else []
        return [*parent, *self._helping_models, "student", "student-finetuned"]

    @property
    def served_models(self) -> list[str]:
        """Return the models that a server runs."""
        return list(filter(self.config.continuation.is_served, self._helping_models))

    @property
    def tried_models(self) -> list[str]:
        """Return which of `teacher` and `backward` are given, and translate a few sentences before anything else."""
        given = self.config.continuation
        models = ["teacher"] if self.distils and given.models.teacher else []
        if "backward" in self.models and given.is_used("backward"):
            models.append("backward")
        return models

    @property
    def scored_models(self) -> list[str]:
        """Return the models that are evaluated on the test sets."""
        models = self._helping_models
        if self.best_teacher == "ensemble":
            models.append("ensemble")
        given_student = self.config.continuation.models.student
        if given_student and given_student.mode != "use":
            models.append("student-given")
        return [*models, "student", "student-finetuned", "quantized"]

    @property
    def best_teacher(self) -> str | None:
        """Return the scored model that the student learns from."""
        if not self.distils:
            return None
        return "ensemble" if len(self.teachers) > 1 else self.teachers[0]

    @property
    def lineage(self) -> list[str]:
        """Return scored models, each of which is made from the one before it."""
        first = "student-given" if "student-given" in self.scored_models else self.best_teacher
        students = ["student", "student-finetuned", "quantized"]
        return [first, *students] if first else students

    @property
    def roles(self) -> list[Role]:
        """Return the roles whose datasets a step reads."""
        read = ("corrections" if self.is_update else "train", "devtest", "test", *self.merged_corpora)
        return [role for role in ALL_ROLES if role in read]

    @property
    def test_names(self) -> list[str]:
        """Return the file names of the test sets."""
        return [dataset.file_name for dataset in self.config.datasets.of("test")] or [self.unlisted_set("test")]

    @property
    def merged_corpora(self) -> list[str]:
        """Return the corpora that come from outside and are trained on."""
        used = {
            "parallel": self.has_parallel,
            "mono-src": self.distils and bool(self.config.datasets.mono_src),
            "mono-trg": self.backtranslates,
            "related": self.trains_parent,
            "given-backtranslated": bool(self.first_learner) and self._is_given("backtranslated"),
            "given-student": self._is_given("student"),
            paths.UPDATE: self.is_update,
        }
        return [name for name, is_used in used.items() if is_used]

    def corpus_file(self, name: str) -> str:
        """Return the path of a training corpus, which the run has made or was given."""
        if name != "parallel" and self._is_given(name):
            return paths.corpus(f"given-{name}")
        return paths.corpus(name)

    @property
    def splits_vocab(self) -> bool:
        given = self.config.continuation.vocab
        return given.src != given.trg if given else self.config.experiment.spm_vocab_split

    @property
    def has_given_vocab(self) -> bool:
        continuation = self.config.continuation
        return bool(continuation.vocab or continuation.models.student)

    @property
    def uses_bicleaner_ai(self) -> bool:
        return self.config.experiment.bicleaner.scorer == "bicleaner-ai" and bool(self.scored_datasets("train"))

    @property
    def scores_by_encoder(self) -> bool:
        return self.config.experiment.bicleaner.scorer == "encoder" and bool(self.scored_datasets("train"))

    def scored_datasets(self, role: Role) -> list[Dataset]:
        """Return the datasets that have a threshold above zero."""
        return [dataset for dataset in self.config.datasets.of(role) if self.config.threshold(role, dataset)]

    @property
    def weighted_datasets(self) -> list[Dataset]:
        return [dataset for dataset in self.config.datasets.of("train") if self.config.options(dataset).weight != 1]

    def scoring_group(self, role: Role, dataset: Dataset) -> int:
        """Return the index of the datasets that joined the run together with this one."""
        for index, members in enumerate(self.config.resolved.scoring_groups):
            if dataset_id(role, dataset) in members:
                return index
        return 0

    def shard_count(self, stage: ShardedStage) -> int:
        """Return how many jobs share a stage's work. A stage that is partly done keeps the number it began with."""
        experiment = self.config.experiment
        configured = experiment.alignment_shards if stage == "alignment" else experiment.split_chunks
        return self.config.resolved.shard_counts.get(stage, configured)

    def unused(self) -> list[str]:
        """Describe what the config names and no step reads."""
        datasets = self.config.datasets
        given = self.config.continuation
        found = []
        if datasets.mono_src and not self.distils:
            found.append("datasets.mono-src, as no teacher translates")
        if datasets.mono_trg and not self.backtranslates:
            cause = "experiment.backtranslate is false" if self.first_learner else "no teacher is trained"
            found.append(f"datasets.mono-trg, as {cause}")
        if datasets.related and not self.trains_parent:
            is_turned_off = self.config.experiment.parent_max_sentences == 0
            cause = "experiment.parent-max-sentences is 0" if is_turned_off else "no model starts from nothing"
            found.append(f"the datasets of other language pairs, as {cause}")
        if given.models.backwards and "backward" not in self.models:
            found.append("the given backward model, which no step needs")
        if given.models.teacher and not self.distils:
            found.append("the given teacher, which no step needs")
        if self._is_given("backtranslated") and not self.first_learner:
            found.append("the given back-translations, as no teacher is trained")
        if any(corpus and corpus.alignments for _, corpus in given.corpora):
            found.append("the given alignments, as the corpus is aligned again")
        return found
