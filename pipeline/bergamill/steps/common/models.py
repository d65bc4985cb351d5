"""The settings with which steps learn a vocabulary, align, and run a model."""

from pathlib import Path
from typing import cast

from bergamill import paths
from bergamill.config import settings
from bergamill.config.layout import Layout
from bergamill.config.schema import Config, NormRule
from bergamill.config.server import CONNECTION_KEYS, BaseAnswers, Server
from bergamill.config.snapshots import read_latest_snapshot
from bergamill.steps.common.datasets import content_hashes

# They decide how a corpus is cut up for eflomal. Its links differ a little from run to run anyway.
ALIGNMENT_SHARING = ("shard", "alignment-shards", "alignment-chunk-lines")


def vocab_settings(config: Config) -> settings.VocabSettings:
    experiment = config.experiment
    table = experiment.norm_table
    return settings.VocabSettings(
        spm_vocab_size=experiment.spm_vocab_size or config.resolved.preset_vocab_size,
        may_shrink=experiment.spm_vocab_size is None,
        spm_sample_size=experiment.spm_sample_size,
        spm_norm_rule="table" if table else cast(NormRule, experiment.spm_norm_rule),
        norm_table=config.places.path(table) if table else None,
        content=content_hashes(config, table),
        segmenter=experiment.segmenter,
        seed=experiment.seed,
    )


def align_settings(config: Config, shard: int) -> settings.AlignSettings:
    experiment = config.experiment
    return settings.AlignSettings(
        shard=shard,
        alignment_shards=Layout(config).shard_count("alignment"),
        alignment_chunk_lines=experiment.alignment_chunk_lines,
        alignment_effort=experiment.alignment_effort,
        seed=experiment.seed,
    )


def given_kind(config: Config, model: str) -> settings.ModelKind:
    """Return the kind of the model that the config gives under this name, or `trained` if it gives none."""
    given = config.continuation.model(model)
    if given is None:
        return "trained"
    if given.type == "huggingface" or given.type == "openai":
        return given.type
    return "marian"


def model_kind(config: Config, model: str) -> settings.ModelKind:
    """Return the kind of the finished model: a Marian one that is trained further becomes one of the run's own."""
    if model == "student-given":
        return given_kind(config, "student")
    name = "teacher-1" if model == "ensemble" else model
    return given_kind(config, name) if config.continuation.is_final_when_tried(name) else "trained"


def has_own_vocab(config: Config, model: str) -> bool:
    """Tell whether the model keeps the vocabulary that it was given with. A given student's is the run's."""
    name = "teacher-1" if model == "ensemble" else model
    return name != "student" and config.continuation.model(name) is not None


def model_origin(config: Config, model: str) -> settings.ModelOrigin:
    return settings.ModelOrigin(kind=model_kind(config, model), has_own_vocab=has_own_vocab(config, model))


def server_of(config: Config, model: str) -> Server | None:
    """Return how to reach the `teacher` or the `backward` model, if it is a language model on a server."""
    given = config.continuation.model(model)
    if given is None or given.type != "openai":
        return None
    connection = {name: getattr(given, name) for name in CONNECTION_KEYS}
    answers = Path(paths.answers(model))
    earlier = []
    for base in config.resolved.bases:
        base_config = read_latest_snapshot(base) if (base / answers).exists() else None
        if base_config:
            base_model = base_config.continuation.model(model)
            earlier.append(BaseAnswers(base / answers, base_model.urls[0] if base_model else ""))
    return Server(config.continuation.key(model), given.urls[0], answers, earlier_answers=tuple(earlier), **connection)


def backward_decode_settings(config: Config) -> settings.DecodeSettings:
    return settings.DecodeSettings(
        options=config.marian_args.decoding_backward,
        decoder="ctranslate2",
        backward=True,
        origin=model_origin(config, "backward"),
        server=server_of(config, "backward"),
    )


def teacher_decode_settings(config: Config) -> settings.DecodeSettings:
    return settings.DecodeSettings(
        options=config.marian_args.decoding_teacher,
        decoder=config.experiment.teacher_decoder,
        origin=model_origin(config, "teacher-1"),
        server=server_of(config, "teacher"),
    )


def comet_settings(config: Config, _: object) -> settings.CometSettings:
    return settings.CometSettings(model=config.experiment.comet_model or "")
