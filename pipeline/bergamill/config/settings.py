"""The settings that the steps' functions are given.

A function sees nothing else of the config, so nothing else can change its result. The steps derive them.
"""

import math
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field

from bergamill.config.base import Section
from bergamill.config.continuation import GivenModel
from bergamill.config.data_options import Limits, Reading
from bergamill.config.options import Decoding, Training
from bergamill.config.schema import Augmentation, HeldOut, Metric, NormRule, ReleaseChecks
from bergamill.config.server import Server
from bergamill.config.study import Segmenter

ModelKind = Literal["trained", "marian", "huggingface", "openai"]
_MAX_DRAWS = 32


class Settings(Section):
    def recorded(self) -> dict[str, Any]:
        """Return the settings that can change a result, as JSON values."""
        return self.model_dump(mode="json", exclude={"options": {"disp_freq", "save_freq"}})


class ModelOrigin(Section):
    """Where a model comes from, which tells what its files are."""

    # One that the run has trained is an .npz file. A given one is a folder.
    kind: ModelKind = "trained"
    # Its vocabularies are in the folder that it was given in, and are not the run's.
    has_own_vocab: bool = False


class Languages(Section):
    src: str
    trg: str


class ImportSettings(Settings):
    key: str
    pair: Languages
    # Both languages of a parallel corpus, or the one of mono text.
    languages: tuple[str, ...]
    reading: Reading = Reading()
    # Whether its languages are checked here, since cleaning never sees a dev or test set, or corrections.
    for_scoring: bool = False
    min_document_score: float = 0
    max_sentences: int | None = None
    # What stands at the dataset's local paths, so that an edit counts as a change and a move does not.
    content: tuple[str, ...] = ()
    # Whether slipped lines are realigned. A test set stays as it is given, so that its scores compare with others.
    mends_drift: bool = False
    # The run's other training corpora, if this one is documents. They teach the aligner words.
    known: tuple["ImportSettings", ...] = ()
    # What to do if its server does not have it. It is not recorded, so that consent outdates nothing.
    when_missing: Literal["fail", "ask", "skip"] = Field(default="fail", exclude=True)


class TextSettings(Settings):
    key: str
    languages: tuple[str, ...]


class CleanSettings(TextSettings):
    # One for each language.
    limits: tuple[Limits, ...]
    # Whether the first language is the run's source.
    has_source: bool = True
    opuscleaner_filters: str | None = None
    # It only turns a warning into an error, so it is not recorded.
    is_only_dataset: bool = Field(default=False, exclude=True)
    is_dictionary: bool = False


class ScorerSettings(Settings):
    pair: Languages
    model: str | None = None
    content: tuple[str, ...] = ()


class GivenModelSettings(Settings):
    given: GivenModel
    # The language that the model reads, and the one that it writes.
    languages: tuple[str, str]
    is_student: bool
    content: tuple[str, ...] = ()
    # continuation.vocab, in the model's own order. It serves a model that has no vocabulary beside it.
    run_vocabs: tuple[str, ...] = ()
    # Whether a language model's answers are dropped if they seem to be in another language.
    checks_language: bool = True


class ParentSettings(Settings):
    url: str
    vocabs: tuple[str, ...] = ()
    content: tuple[str, ...] = ()


class GivenFilesSettings(Settings):
    pair: Languages
    locations: tuple[str, ...]
    content: tuple[str, ...] = ()


class ThresholdSettings(Settings):
    key: str
    threshold: float


class FluencySettings(ThresholdSettings):
    # The column of the parallel corpus that has its language.
    column: int
    seed: int


class WeightSettings(Settings):
    weights: tuple[float, ...]


class HoldOutSettings(Settings):
    role: Literal["devtest", "test"]
    held_out: HeldOut
    src: str
    # Whether it is taken from mono text, and so has no references yet.
    is_mono: bool = False


class SampleSettings(Settings):
    max_sentences: int | None = None
    seed: int


class MergeSettings(SampleSettings):
    # For mono text, its side of the parallel corpus.
    column: int = 0
    # See OverlapRecord.
    overlaps: int = 0
    # Whether the user has given the dictionaries a weight. It only spares a warning, so it is not recorded.
    dictionaries_have_weights: bool = Field(default=False, exclude=True)
    # Whether the run can go on without the corpus. That decides no result, so it is not recorded.
    is_optional: bool = Field(default=False, exclude=True)


class ReserveSettings(Settings):
    listed: tuple[ImportSettings, ...]
    held_out: tuple[HoldOutSettings, ...]
    languages: tuple[str, ...]


class OverlapSettings(Settings):
    # Stands for the dev and test sets that the config lists.
    held_out: str
    languages: tuple[str, ...]


class SwapTestSettings(Settings):
    # Set for an aug- variant, whose changes are made anew for the other language.
    augmented: ImportSettings | None = None


# SentencePiece must be told of a sample that has more lines than this.
LARGE_SAMPLE_LINES = 5_000_000
# Where a config names no number of lines, these keep the vocabulary and a chunk of alignment within 2 GB.
SAMPLE_CHARACTERS = 60_000_000
CHUNK_CHARACTERS = 100_000_000


class VocabSettings(Settings):
    spm_vocab_size: int
    # A preset's size is lowered to what a small corpus allows; the user's own never is.
    may_shrink: bool
    spm_sample_size: int | None = None
    spm_norm_rule: NormRule | Literal["table"]
    # The user's own table. Its hash is recorded in its place, so that an edit counts as a change and a move does not.
    norm_table: Path | None = Field(default=None, exclude=True)
    content: tuple[str, ...] = ()
    segmenter: Segmenter = "unigram"
    seed: int
    spm_extra_pieces: float = 0
    # The languages whose rules put the extra pieces in capitals.
    capitals_of: tuple[str, ...] = ()
    # Models write the source language too, so its characters are kept as the target's are.
    writes_both: bool = False


def sampler_count(alignment_effort: float) -> int:
    """Return how many of eflomal's usual three samplers run. One has nearly their links, in a third of the time."""
    return max(1, min(3, int(3 * alignment_effort)))


class AlignSettings(Settings):
    # Shards are numbered from 1.
    shard: int = 1
    alignment_shards: int = 1
    alignment_chunk_lines: int | None = None
    alignment_effort: float
    seed: int


class Stage(Section):
    name: str
    mix: dict[str, float]
    until: str
    epochs: int | None = None


class TimeAllowance(NamedTuple):
    """The time that a run's budget gives a training. It decides only when to stop, and so is no setting."""

    # By `time.monotonic`.
    end: float
    planned_updates: int


class TrainSettings(Settings):
    options: Training
    stages: tuple[Stage, ...]
    augmentation: Augmentation
    best_model: Metric
    seed: int
    backward: bool = False
    eight_bit: bool = False
    pair: Languages | None = None
    # Whether it takes the shape of the model that it starts from, in the place of the one in the options.
    takes_shape: bool = False
    # The model that it starts from is kept, unless the trained one is better beyond noise.
    must_beat_start: bool = False
    # The model that it starts from is kept, and nothing is trained.
    is_skipped: bool = False
    # The last model is kept, and not the best on the dev set, which shows neither corrections nor made-up examples.
    keeps_last: bool = False
    # The augmentation without `student-augmentation`. A model can carry on only while this stays the same.
    shared_augmentation: Augmentation | None = None
    # How often a larger time budget has had it carry on.
    budget_extensions: int = 0
    # Of the model that it starts from. The inputs already tell this, so it is not recorded.
    origin: ModelOrigin = Field(default=ModelOrigin(), exclude=True)

    @property
    def corpora(self) -> list[str]:
        return list(dict.fromkeys(name for stage in self.stages for name in stage.mix))


class EncodeSettings(Settings):
    # Only what decides how lines become pieces is set in it.
    training: TrainSettings
    # A smaller corpus is encoded several times, until it has this many lines.
    min_lines: int

    def draw_count(self, lines: int) -> int:
        """Return how often a corpus is encoded. The smaller it is, the more epochs it is trained for."""
        training = self.training
        is_random = any(training.options.sentencepiece_alphas) or any(training.augmentation.model_dump().values())
        return min(_MAX_DRAWS, math.ceil(self.min_lines / max(1, lines))) if is_random else 1


class DecodeSettings(Settings):
    options: Decoding
    decoder: Literal["ctranslate2", "marian"]
    backward: bool = False
    # The inputs already tell this, so it is not recorded.
    origin: ModelOrigin = Field(default=ModelOrigin(), exclude=True)
    # It decides no answer, so it is not recorded.
    server: Server | None = Field(default=None, exclude=True)


class TrialSettings(Settings):
    # The model's key in the config.
    key: str
    # The language that the model reads, and the one that it writes.
    languages: tuple[str, str]
    decode: DecodeSettings
    prefix: str
    sentences: int
    checks_language: bool
    # Whether a fault stops the run.
    stops: bool
    # It has then learnt whichever tag it is given. The inputs already tell this, so it is not recorded.
    is_tuned: bool = Field(default=False, exclude=True)


class TeacherReferenceSettings(Settings):
    pair: Languages
    decode: DecodeSettings


class RescoreSettings(Settings):
    # It decides no answer, so it is not recorded.
    server: Server | None = Field(default=None, exclude=True)
    # The inputs already tell this, so it is not recorded.
    origin: ModelOrigin = Field(default=ModelOrigin(), exclude=True)


class JoinSettings(Settings):
    # With languages, translations that loop or lose a token are dropped.
    pair: Languages | None = None
    backward: bool = False
    # A given teacher may copy a sentence, or write it in another of its languages.
    checks_language: bool = False


class CutSettings(Settings):
    cefilter_drop: float


class EvaluateSettings(Settings):
    model: str
    dataset: str
    pair: Languages
    decode: DecodeSettings | None = None


class PairSettings(Settings):
    pair: Languages


class ReplaySettings(PairSettings):
    corpora: tuple[str, ...]
    content: tuple[str, ...]
    sample_sizes: tuple[int, ...]
    seed: int
    # See OverlapRecord.
    overlaps: int = 0


class MixSettings(PairSettings):
    corrections_share: float


class AssessSettings(PairSettings):
    # The export that the update started from.
    export: str
    content: tuple[str, ...]
    test_sets: tuple[str, ...]


class CometSettings(Settings):
    model: str


class ReleaseSettings(PairSettings):
    limits: ReleaseChecks


class ExportSettings(PairSettings):
    on_miss: str = "warn"
    # The model card states these.
    license: str | None = None
    parent_license: str | None = None


class StudyVocabSettings(Settings):
    vocab: VocabSettings
    is_byte_bpe: bool
    # The column of the parallel corpus that it is learnt from.
    column: int


class TaskFileSettings(Settings):
    task: str
    train: str
    test: str
    pivot: bool
    pair: Languages
    column: int
    content: tuple[str, ...]


class ExperimentSettings(Settings):
    task: str
    segmenter: str
    column: int
    max_sentences: int
    training: TrainSettings


class SummarySettings(Settings):
    baseline: str
    column: int
