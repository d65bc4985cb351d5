"""What a run starts from, under Mozilla's `continuation` keys."""

from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from bergamill.config.base import Listed, Section

Locations = Annotated[tuple[str, ...], Listed]


class GivenModel(Section):
    # Folders, files or addresses, one for each member of an ensemble. Or a Hugging Face name.
    urls: Locations
    mode: Literal["use", "continue", "init"]
    type: Literal["default", "opusmt", "huggingface"] = "default"
    # The model's own, source first, where they do not stand beside it.
    vocabs: Locations = ()
    # Put before each source, such as "translate English to German: " or ">>deu<<".
    prefix: str = ""
    # A multilingual Hugging Face model's names for the languages that it reads and writes.
    src_token: str | None = None
    trg_token: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _url_or_urls(cls, values: Any) -> Any:
        if isinstance(values, dict) and "url" in values and "urls" not in values:
            return {"urls" if key == "url" else key: value for key, value in values.items()}
        return values

    @model_validator(mode="after")
    def _can_be_done(self) -> Self:
        if not self.urls:
            raise ValueError("it names no model. Add url.")
        if self.type == "huggingface" and (self.mode != "use" or len(self.urls) > 1):
            raise ValueError("a Hugging Face model is only decoded with, and alone. Give one url and `mode: use`.")
        if self.prefix and self.mode != "use":
            raise ValueError("a model that needs a prefix cannot be trained further. Set `mode: use`.")
        if (self.src_token or self.trg_token) and self.type != "huggingface":
            raise ValueError("src-token and trg-token are for `type: huggingface`. Use prefix.")
        if len(self.vocabs) > 2:
            raise ValueError("vocabs takes one joint vocabulary, or the source's and the target's.")
        return self


class GivenModels(Section):
    backwards: GivenModel | None = None
    teacher: GivenModel | None = None
    student: GivenModel | None = None

    @model_validator(mode="after")
    def _only_teachers_are_many(self) -> Self:
        for name, model in (("backwards", self.backwards), ("student", self.student)):
            if model and len(model.urls) > 1:
                raise ValueError(f"{name} has {len(model.urls)} urls. Keep one.")
        if self.student and self.student.type != "default":
            raise ValueError("the engine cannot run such a student. Give that model as the teacher.")
        return self


class Sides(Section):
    src: str
    trg: str


class GivenCorpus(Sides):
    # Mozilla's links count other tokens than ours, so a given corpus is aligned again.
    tok_src: str | None = None
    tok_trg: str | None = None
    alignments: str | None = None


class GivenCorpora(Section):
    parallel: GivenCorpus | None = None
    backtranslations: GivenCorpus | None = None
    distillation: GivenCorpus | None = None


class Continuation(Section):
    models: GivenModels = GivenModels()
    vocab: Sides | None = None
    corpora: GivenCorpora = GivenCorpora()

    def model(self, name: str) -> GivenModel | None:
        """The name is backward, teacher-N or student."""
        kinds = {"backward": self.models.backwards, "teacher": self.models.teacher, "student": self.models.student}
        return kinds.get("teacher" if name.startswith("teacher-") else name)

    def is_used(self, name: str) -> bool:
        """Whether the model is taken as it is, untrained."""
        return (model := self.model(name)) is not None and model.mode == "use"

    def corpus(self, name: str) -> GivenCorpus | None:
        """By our own names for them."""
        corpora = self.corpora
        return {
            "parallel": corpora.parallel,
            "backtranslated": corpora.backtranslations,
            "student": corpora.distillation,
        }.get(name)

    def locations(self) -> list[str]:
        """Every file or folder that is named. A Hugging Face name may be neither."""
        models = [model for _, model in self.models if model]
        sides = [each for each in (self.vocab, *(corpus for _, corpus in self.corpora)) if each]
        return [
            *(name for model in models for name in (*model.urls, *model.vocabs)),
            *(name for each in sides for name in (each.src, each.trg)),
        ]
