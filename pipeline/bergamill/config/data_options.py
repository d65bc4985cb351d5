"""How datasets are read, cleaned, scored and weighted."""

import codecs
from typing import Annotated, Literal

from pydantic import Field, field_validator

from bergamill.config.base import BelowOne, Fraction, Listed, Positive, Section
from bergamill.config.datasets import Dataset
from bergamill.config.languages import language_code

Format = Literal[
    "tsv", "csv", "text", "jsonl", "parquet", "tmx", "xliff", "gettext",
    "sgm", "srt", "android", "properties", "fluent", "html", "markdown", "wrapped", "usfm",
]  # fmt: skip
Rule = Literal[
    "length", "long-word", "wiki", "letters", "script", "ratio",
    "placeholders", "numbers", "urls", "currency", "language", "encoding", "copy",
]  # fmt: skip
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}


class Reading(Section):
    """How a dataset's files are read. An option that is not set is worked out from the file."""

    kind: Literal["sentences", "dictionary"] = "sentences"
    format: Format | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quoting: bool | None = None
    header: bool | None = None
    # One for each language: a number from 1, or a name such as a header's, a field's or a TMX language's.
    columns: Annotated[tuple[str, ...], Listed] = ()
    # The file to read inside an archive. Its name may hold [LANG].
    member: str | None = None
    sheet: Annotated[tuple[str, ...], Listed] = ()
    join: Literal["key", "line", "align"] | None = None
    language_columns: bool = True
    keep_unapproved: bool = False
    # A folder or a Hugging Face name.
    encoder: str | None = None
    # Each file of the dataset must have one of these checksums.
    sha256: Annotated[tuple[Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")], ...], Listed] = ()

    @field_validator("encoding")
    @classmethod
    def _normalize_encoding(cls, name: str | None) -> str | None:
        if not name:
            return name
        try:
            # Unlike `codecs.lookup`, this also refuses codecs that are not text encodings, such as base64.
            "".encode(name)
        except LookupError as error:
            raise ValueError(f"{name!r} is no known encoding. Write one such as windows-1252 or shift_jis.") from error
        return codecs.lookup(name).name

    @field_validator("delimiter")
    @classmethod
    def _normalize_delimiter(cls, delimiter: str | None) -> str | None:
        if delimiter is None:
            return None
        if not delimiter or set(delimiter) & set('"\r\n'):
            raise ValueError("it must be what stands between two cells, such as ';' or tab.")
        return _DELIMITER_NAMES.get(delimiter, delimiter)


class Limits(Section):
    """The limits of the built-in cleaning rules, and the rules to skip."""

    skip: Annotated[tuple[Rule, ...], Listed] = ()
    min_words: Positive = 1
    max_words: Positive = 150
    max_word_length: Positive = 150
    min_letter_words: Fraction = 0.4
    min_letters: Fraction = 0.5
    max_ratio: Annotated[float, Field(ge=1)] = 2.0


class LimitChanges(Section):
    """Changes to the cleaning limits, for one language or one dataset."""

    skip: Annotated[tuple[Rule, ...], Listed] = ()
    min_words: Positive | None = None
    max_words: Positive | None = None
    max_word_length: Positive | None = None
    min_letter_words: Fraction | None = None
    min_letters: Fraction | None = None
    max_ratio: Annotated[float, Field(ge=1)] | None = None

    def applied_to(self, limits: Limits) -> Limits:
        """Return `limits` with these changes. A rule that either of the two skips is skipped."""
        changes = {name: value for name, value in self if value is not None}
        changes["skip"] = tuple(sorted({*limits.skip, *self.skip}))
        return limits.model_copy(update=changes)


class Cleaning(Limits):
    languages: dict[str, LimitChanges] = Field(default_factory=dict)

    @field_validator("languages")
    @classmethod
    def _normalize_codes(cls, languages: dict[str, LimitChanges]) -> dict[str, LimitChanges]:
        return {language_code(code): changes for code, changes in languages.items()}


class DatasetOptions(Reading):
    cleaning: LimitChanges = LimitChanges()
    # How many times as often its pairs are trained on.
    weight: Annotated[float, Field(gt=0, le=100)] = 1
    max_sentences: Positive | None = None
    # The source and the target of a train dataset that is of another pair.
    languages: tuple[str, str] | None = None
    # Who translated a dev or test set. It only changes how the scores are labelled.
    references: Literal["person", "teacher"] = "person"

    @field_validator("languages", mode="before")
    @classmethod
    def _normalize_languages(cls, written: object) -> tuple[str, ...]:
        codes = tuple(language_code(str(code)) for code in written) if isinstance(written, list | tuple) else ()
        if len(codes) != 2 or codes[0] == codes[1]:
            raise ValueError("it must name the dataset's source and target language, such as [es, gn].")
        return codes

    def reading(self) -> Reading:
        """Return only the options that decide how the files are read."""
        return Reading(**{name: getattr(self, name) for name in Reading.model_fields})


class Thresholds(Section):
    default_threshold: BelowOne = 0
    dataset_thresholds: dict[str, BelowOne] = Field(default_factory=dict)

    def threshold(self, dataset: Dataset) -> float:
        """Return the dataset's own threshold, or else the default one."""
        for name, threshold in self.dataset_thresholds.items():
            if dataset.is_called(name):
                return threshold
        return self.default_threshold


class Bicleaner(Thresholds):
    default_threshold: BelowOne = 0.5
    scorer: Literal["built-in", "bicleaner-ai", "encoder"] = "built-in"
    # A folder or a Hugging Face name, to use instead of the published model for the pair.
    model: str | None = None


class Monocleaner(Section):
    mono_src: Thresholds = Thresholds()
    mono_trg: Thresholds = Thresholds()


class DocumentScores(Section):
    mono_src: Annotated[float, Field(ge=0, le=10)] = 7.0
    mono_trg: Annotated[float, Field(ge=0, le=10)] = 7.0
