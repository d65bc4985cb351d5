"""Which models and corpora a config's run has, once what it is given has taken steps out of the graph."""

from dataclasses import dataclass

from bergamill.config.schema import MONO_ROLES, ROLES, Config, Role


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
    def student_mix(self) -> dict[str, float]:
        references = self.config.experiment.student_references if self.has_parallel else 0
        return {name: share for name, share in (("student", 1 - references), ("parallel", references)) if share}

    @property
    def distils(self) -> bool:
        """Whether teachers translate a corpus for the student."""
        return "student" in self.student_mix and not self._is_given("student")

    @property
    def trains_teachers(self) -> bool:
        return self.distils and not self.config.continuation.is_used("teacher-1")

    @property
    def backtranslates(self) -> bool:
        return self.trains_teachers and bool(self.config.datasets.mono_trg)

    @property
    def has_backtranslations(self) -> bool:
        return self.backtranslates or self._is_given("backtranslated")

    @property
    def filters(self) -> bool:
        return self.distils and self.config.experiment.cefilter_drop > 0

    @property
    def teacher_inputs(self) -> list[str]:
        return ["parallel"] * self.has_parallel + ["mono-src"] * bool(self.config.datasets.mono_src)

    @property
    def student_from_teacher(self) -> bool:
        """A given teacher has a vocabulary of its own."""
        given = self.config.continuation.models
        return self.config.experiment.student_from_teacher and self.distils and not (given.teacher or given.student)

    @property
    def models(self) -> list[str]:
        """Those with float weights, in the order in which they are made."""
        backward = ["backward"] * (self.backtranslates or self.filters)
        return [*backward, *self.teachers * self.distils, "student", "student-finetuned"]

    @property
    def scored_models(self) -> list[str]:
        others = self.models[:-2] + ["ensemble"] * (self.distils and len(self.teachers) > 1)
        given = self.config.continuation.models.student
        return [*others, *["student-given"] * bool(given and given.mode != "use"), *self.models[-2:], "quantized"]

    @property
    def best_teacher(self) -> str | None:
        """The one that the student learns from."""
        return None if not self.distils else "ensemble" if len(self.teachers) > 1 else self.teachers[0]

    @property
    def lineage(self) -> list[str]:
        """Scored models, each of which is made from the one before it."""
        given = ["student-given"] * ("student-given" in self.scored_models)
        return [*(given or filter(None, [self.best_teacher])), "student", "student-finetuned", "quantized"]

    @property
    def roles(self) -> list[Role]:
        """Those whose datasets a step reads."""
        return [role for role in ROLES if role not in MONO_ROLES or role in self.merged_corpora]

    @property
    def merged_corpora(self) -> list[str]:
        """The text that comes from outside and is trained on."""
        used = {
            "parallel": self.has_parallel,
            "mono-src": self.distils and bool(self.config.datasets.mono_src),
            "mono-trg": self.backtranslates,
            "given-backtranslated": self.trains_teachers and self._is_given("backtranslated"),
            "given-student": self._is_given("student"),
        }
        return [name for name, is_used in used.items() if is_used]

    def corpus_file(self, name: str) -> str:
        return f"corpus/{'given-' * (name != 'parallel' and self._is_given(name))}{name}.tsv.zst"

    @property
    def splits_vocab(self) -> bool:
        given = self.config.continuation.vocab
        return given.src != given.trg if given else self.config.experiment.spm_vocab_split

    def unused(self) -> list[str]:
        """What the config names and no step reads."""
        datasets, given = self.config.datasets, self.config.continuation
        names = {
            "datasets.mono-src, as no teacher translates": datasets.mono_src and not self.distils,
            "datasets.mono-trg, as no teacher is trained": datasets.mono_trg and not self.backtranslates,
            "the given backward model, which no step needs": given.models.backwards and "backward" not in self.models,
            "the given teacher, which no step needs": given.models.teacher and not self.distils,
            "the given back-translations, as no teacher is trained": self._is_given("backtranslated")
            and not self.trains_teachers,
            "the given alignments, as the corpus is aligned again": any(
                each and each.alignments for _, each in given.corpora
            ),
        }
        return [name for name, is_unused in names.items() if is_unused]
