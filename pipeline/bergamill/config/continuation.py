"""The `continuation` section: the existing models, vocabulary and corpora that a run starts from."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from bergamill.config.base import BelowOne, Listed, Positive, Section
from bergamill.config.datasets import is_address
from bergamill.config.server import CONNECTION_KEYS, Server, check_address, check_key_variable, check_parameters

Locations = Annotated[tuple[str, ...], Listed]
_REQUEST_KEYS = ("model", "prompt", "examples", "glossary", "temperature", "max_answer_tokens", "parameters")


class GivenModel(Section):
    """A pretrained model, and how the run uses it."""

    # Folders, files or addresses, one for each member of an ensemble. Or a Hugging Face name, or a server.
    urls: Locations
    mode: Literal["use", "continue", "init"]
    type: Literal["default", "opusmt", "huggingface", "openai"] = "default"
    # The model's vocabularies, source first, if they are not in its folder.
    vocabs: Locations = ()
    # Put before each source, such as "translate English to German: " or ">>deu<<".
    prefix: str = ""
    # A multilingual Hugging Face model's names for the languages that it reads and writes.
    src_token: str | None = None
    trg_token: str | None = None
    on_failed_trial: Literal["stop", "warn"] = "stop"

    # What a language model is asked.
    model: str | None = None
    prompt: str | None = None
    examples: str | None = None
    glossary: str | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] = 0
    max_answer_tokens: Positive | None = None
    parameters: dict[str, Any] = Field(default_factory=dict)
    # How its server is reached.
    moved_from: Locations = ()
    api_key_env: str | None = None
    concurrency: Annotated[int, Field(gt=0, le=1000)] = Server.concurrency
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None
    token_cap: Positive | None = None
    timeout: Annotated[float, Field(gt=0)] = Server.timeout

    @model_validator(mode="before")
    @classmethod
    def _accept_single_url(cls, values: Any) -> Any:
        if isinstance(values, dict) and "url" in values and "urls" not in values:
            return {"urls" if key == "url" else key: value for key, value in values.items()}
        return values

    @model_validator(mode="after")
    def _check_mode_suits_type(self) -> Self:
        if not self.urls:
            raise ValueError("it names no model. Add url.")
        is_huggingface = self.type == "huggingface"
        if is_huggingface and len(self.urls) > 1:
            raise ValueError("Hugging Face models cannot be ensembled. Give one url.")
        if is_huggingface and self.mode == "continue":
            raise ValueError("a Hugging Face model has no training to continue. Set `mode: init` to fine-tune it.")
        if self.prefix and self.mode != "use" and not is_huggingface:
            raise ValueError("a model that needs a prefix cannot be trained further. Set `mode: use`.")
        if (self.src_token or self.trg_token) and not is_huggingface:
            raise ValueError("src-token and trg-token are for `type: huggingface`. Use prefix.")
        if len(self.vocabs) > 2:
            raise ValueError("vocabs takes one joint vocabulary, or the source's and the target's.")
        return self

    @model_validator(mode="after")
    def _check_language_model(self) -> Self:
        if self.type != "openai":
            for name in (*_REQUEST_KEYS, *CONNECTION_KEYS):
                if getattr(self, name) != GivenModel.model_fields[name].get_default(call_default_factory=True):
                    raise ValueError(f"{name.replace('_', '-')} is for `type: openai`. Set that, or remove the key.")
            return self
        if self.mode != "use" or len(self.urls) > 1:
            raise ValueError("a language model cannot be trained or ensembled. Give one url and `mode: use`.")
        if not self.model:
            raise ValueError("it does not say which of the server's models to ask. Add model.")
        if self.prefix or self.vocabs:
            raise ValueError(
                "a language model takes no prefix and no vocabs. Remove them; prompt says what it is asked."
            )
        check_address("url", self.urls[0])
        for url in self.moved_from:
            check_address("moved-from", url)
        check_key_variable(self.api_key_env)
        check_parameters(self.parameters)
        return self

    @property
    def is_tuned(self) -> bool:
        """Tell whether it is a Hugging Face model that the run fine-tunes."""
        return self.type == "huggingface" and self.mode == "init"

    @property
    def prompt_files(self) -> list[str]:
        return [location for location in (self.examples, self.glossary) if location]


class Parent(Section):
    """A model of another language pair, whose weights the run's models start from."""

    url: str
    vocabs: Annotated[Locations, Field(max_length=2)] = ()
    license: str | None = None


class GivenModels(Section):
    backwards: GivenModel | None = None
    teacher: GivenModel | None = None
    student: GivenModel | None = None
    parent: Parent | None = None

    @property
    def in_roles(self) -> list[GivenModel]:
        """Return those that take the place of one of the run's own models."""
        return [model for model in (self.backwards, self.teacher, self.student) if model]

    @model_validator(mode="after")
    def _check_single_models(self) -> Self:
        for name, model in (("backwards", self.backwards), ("student", self.student)):
            if model and len(model.urls) > 1:
                raise ValueError(f"{name} has {len(model.urls)} urls. Keep one.")
        if self.student and self.student.type != "default":
            raise ValueError("the engine cannot run such a student. Give that model as the teacher.")
        if self.backwards and self.backwards.is_tuned:
            raise ValueError("of Hugging Face models, only a teacher can be fine-tuned. Set backwards to `mode: use`.")
        if self.student and self.parent:
            raise ValueError("student and parent both say what the student starts from. Keep one.")
        return self


class Sides(Section):
    """A file or an address for each of the two languages."""

    src: str
    trg: str


class GivenCorpus(Sides):
    # These are accepted and ignored: Mozilla's alignments refer to other tokens than ours.
    tok_src: str | None = None
    tok_trg: str | None = None
    alignments: str | None = None


class GivenCorpora(Section):
    parallel: GivenCorpus | None = None
    backtranslations: GivenCorpus | None = None
    distillation: GivenCorpus | None = None


class Replay(Section):
    """The old text that an update mixes with its corrections."""

    corpora: Locations
    weights: tuple[Annotated[float, Field(gt=0)], ...] = ()
    max_sentences: Positive = 100_000
    corrections_share: BelowOne = 0.3

    @model_validator(mode="after")
    def _check_corpora(self) -> Self:
        if not self.corpora or any(map(is_address, self.corpora)):
            raise ValueError("corpora must list local files. `bergamill update` writes those of a run.")
        if self.weights and len(self.weights) != len(self.corpora):
            raise ValueError("weights needs a number for each of corpora. Make them agree.")
        return self

    @property
    def sample_sizes(self) -> tuple[int, ...]:
        """Return how many sentences are taken from each corpus, at most."""
        weights = self.weights or (1,) * len(self.corpora)
        return tuple(max(1, round(self.max_sentences * weight / sum(weights))) for weight in weights)


class Continuation(Section):
    models: GivenModels = GivenModels()
    vocab: Sides | None = None
    corpora: GivenCorpora = GivenCorpora()
    replay: Replay | None = None

    def model(self, name: str) -> GivenModel | None:
        """Return the pretrained model that is given for `backward`, `teacher-N` or `student`, if any."""
        if name.startswith("teacher-"):
            return self.models.teacher
        models = {"backward": self.models.backwards, "teacher": self.models.teacher, "student": self.models.student}
        return models.get(name)

    def is_used(self, name: str) -> bool:
        """Return whether a pretrained model is used as it is, with no further training."""
        model = self.model(name)
        return model is not None and model.mode == "use"

    def is_tuned(self, name: str) -> bool:
        """Return whether a Hugging Face model is given under this name, and is fine-tuned."""
        model = self.model(name)
        return model is not None and model.is_tuned

    def is_final_when_tried(self, name: str) -> bool:
        """Return whether a given model's trial shows how it will translate. A fine-tuned one is tried afterwards."""
        return self.is_used(name) or self.is_tuned(name)

    def is_served(self, name: str) -> bool:
        """Return whether a language model on a server is given under this name."""
        model = self.model(name)
        return model is not None and model.type == "openai"

    @property
    def has_served_model(self) -> bool:
        return self.is_served("teacher") or self.is_served("backward")

    @staticmethod
    def key(name: str) -> str:
        """Return the key under which the `teacher` or the `backward` model is given."""
        return f"continuation.models.{'backwards' if name == 'backward' else name}"

    def corpus(self, name: str) -> GivenCorpus | None:
        """Return the corpus that is given for `parallel`, `backtranslated` or `student`, if any."""
        corpora = {
            "parallel": self.corpora.parallel,
            "backtranslated": self.corpora.backtranslations,
            "student": self.corpora.distillation,
        }
        return corpora.get(name)

    def locations(self) -> list[str]:
        """Return every path, address and Hugging Face name in the section."""
        locations = list(self.replay.corpora) if self.replay else []
        for model in self.models.in_roles:
            locations += [*model.urls, *model.vocabs, *model.prompt_files]
        if parent := self.models.parent:
            locations += [parent.url, *parent.vocabs]
        corpora = [corpus for _, corpus in self.corpora]
        for sides in [self.vocab, *corpora]:
            if sides:
                locations += [sides.src, sides.trg]
        return locations
