"""What the steps share that encode a training's corpora beforehand, under `feed: shards`."""

from bergamill.config.options import Training
from bergamill.config.schema import Config, Role
from bergamill.config.settings import EncodeSettings, ModelOrigin, TrainSettings
from bergamill.steps.common.declaration import Step, Target
from bergamill.steps.common.estimates import Work
from bergamill.steps.common.keys import ModelCorpusKey
from bergamill.steps.common.models import has_own_vocab
from bergamill.steps.common.resources import Amount, Resources
from bergamill.steps.common.sizes import estimate_lines, student_lines
from bergamill.steps.common.training import train_settings, trained_models

# These are from `python -m benchmarks.feed`, for a student's lines, which cost the most.
_LINES_PER_CORE_SECOND = 1700
# A job needs twice its shards' space until it ends.
BYTES_PER_ENCODED_LINE = 200
# Up to 16 workers, each with a shard.
_MEMORY_MB = 14_000
_ROLE_OF_CORPUS: dict[str, Role] = {"parallel": "train", "backtranslated": "mono-trg", "related": "related"}


def encode_settings(config: Config, model: str) -> EncodeSettings:
    """Return the settings that decide how a training's lines become pieces. No other change encodes them anew."""
    training = train_settings(config, model)
    options = Training(
        sentencepiece_alphas=training.options.sentencepiece_alphas,
        guided_alignment_weight=float(training.options.guided_alignment_weight > 0),
    )
    reduced = TrainSettings(
        options=options,
        stages=(),
        augmentation=training.augmentation,
        best_model="chrf",
        seed=config.experiment.seed,
        backward=training.backward,
        pair=training.pair,
        origin=ModelOrigin(has_own_vocab=training.origin.has_own_vocab),
    )
    return EncodeSettings(training=reduced, min_lines=config.experiment.feed_lines)


def shard_owner(config: Config, model: str) -> str:
    """Return the model whose shards this one trains on. Its seed still gives it an order of its own."""
    if model.startswith("teacher-") and not has_own_vocab(config, model):
        return "teacher-1"
    if model == "student-finetuned" and encode_settings(config, model) == encode_settings(config, "student"):
        return "student"
    return model


def encoded_lines(config: Config, model_prefix: str = "") -> int:
    """Return about how many lines are encoded for the models whose names start so."""
    if config.experiment.feed != "shards":
        return 0
    total = 0
    for model in {shard_owner(config, name) for name in trained_models(config) if name.startswith(model_prefix)}:
        if config.continuation.is_tuned(model):
            continue
        settings = encode_settings(config, model)
        for corpus in train_settings(config, model).corpora:
            role = _ROLE_OF_CORPUS.get(corpus)
            lines = estimate_lines(config, role) if role else student_lines(config)
            total += lines * settings.draw_count(lines)
    return total


def encoding_work(lines: float) -> Work:
    return Work(core_seconds=lines / _LINES_PER_CORE_SECOND)


def _resources(config: Config) -> Resources:
    return Resources(
        mem_mb=Amount(1000 if config.experiment.preset == "smoke" else _MEMORY_MB),
        # The corpus is dealt out to scratch files, which are less well compressed.
        disk_mb=Amount(1000, per_gb=2000),
        runtime=Amount(60 + config.experiment.feed_lines // 500_000, per_gb=20),
        cores="training",
    )


def encoding_step(*, name: str, target: Target) -> Step[ModelCorpusKey]:
    """Declare the step that encodes the corpora for a target's models."""
    return Step(
        name=name,
        target=target,
        key=ModelCorpusKey,
        function="bergamill.nmt.train.encoded.encoding_job:run",
        settings=lambda config, key: encode_settings(config, key.model),
        resources=_resources,
        work=lambda config: encoding_work(encoded_lines(config, target)),
    )
