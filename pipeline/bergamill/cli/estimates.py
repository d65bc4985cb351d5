"""Rough costs of a run, from counts of operations. They can be wrong by a factor of three."""

from contextlib import suppress

from bergamill.cli.jobs import Graph, Job
from bergamill.config import deriving
from bergamill.config.layout import Layout
from bergamill.config.options import Shape
from bergamill.config.schema import Config, Role
from bergamill.text.atomic import read_json

# Where a dataset's size is not known yet: lines of all the datasets of one role.
_TYPICAL_LINES = {"smoke": 2000, "laptop": 30_000, "gpu": 3_000_000, "production": 50_000_000}
# Where early stopping alone ends training.
_TYPICAL_UPDATES = {"backward": 100_000, "teacher": 200_000, "student": 300_000, "finetune": 15_000}
_PIECES_A_LINE = 25
_PACKED_BYTES_A_PAIR = 90
# An A100 at a third of its bfloat16 peak. Decoding uses a card much less well, and so do small models.
_OPERATIONS_AN_HOUR = 1e14 * 3600
_DECODING_SHARE = 0.15
_MOST_PIECES_AN_HOUR = 300_000 * 3600
_BICLEANER_PAIRS_AN_HOUR = 1000 * 3600


def lines(config: Config, role: Role) -> int:
    """Counted if all its datasets have been imported, and assumed if not."""
    found = config.datasets.of(role)
    count = _TYPICAL_LINES[config.experiment.preset] if found or role == "train" else 0
    with suppress(OSError):
        count = (
            sum(read_json(config.run_folder / f"stats/download/{role}/{each.file_name}.json")["kept"] for each in found)
            or count
        )
    experiment = config.experiment
    caps = {"mono-src": experiment.mono_max_sentences_src.total, "mono-trg": experiment.mono_max_sentences_trg.total}
    return min(count, caps.get(role, experiment.corpus_max_sentences) or count)


def _parameters(shape: Shape, config: Config) -> int:
    width, vocab = shape.dim_emb, config.experiment.spm_vocab_size or config.resolved.preset_vocab_size
    if shape.type == "s2s":
        return vocab * width + 20 * shape.dim_rnn**2 + 12 * width * shape.dim_rnn
    layer = 4 * width**2 + 2 * width * shape.transformer_dim_ffn
    return vocab * width + shape.enc_depth * layer + shape.dec_depth * (layer + 4 * width**2)


def _hours(pieces: float, operations_a_piece: float) -> float:
    return pieces * max(operations_a_piece / _OPERATIONS_AN_HOUR, 1 / _MOST_PIECES_AN_HOUR)


def gpu_hours(job: Job, config: Config) -> float:
    arguments, shards = config.marian_args, config.experiment.split_chunks
    if job.step == "train":
        options = deriving.training(config, job.subject).options
        pieces = (
            (options.after_batches or _TYPICAL_UPDATES[job.target]) * options.mini_batch_words * options.optimizer_delay
        )
        return _hours(pieces, 6 * _parameters(options, config))
    if job.step == "bicleaner-ai":
        return lines(config, "train") / shards / _BICLEANER_PAIRS_AN_HOUR
    backward, teacher = (
        _parameters(each, config) for each in (arguments.training_backward, arguments.training_teacher)
    )
    if job.step == "rescore":
        return _hours(_PIECES_A_LINE * (lines(config, "train") + lines(config, "mono-src")) / shards, 2 * backward)
    if job.step != "translate":
        return 0
    role: Role = "mono-trg" if job.subject == "mono-trg" else "mono-src" if job.subject == "mono-src" else "train"
    size = backward if role == "mono-trg" else teacher * config.experiment.teacher_ensemble
    beam = deriving.decoding(config, job.subject).options.beam_size
    return _hours(_PIECES_A_LINE * lines(config, role) / shards, beam * size / _DECODING_SHARE)


def disk_gb(config: Config) -> float:
    """Each corpus stands in several forms, and each model as weights and as a checkpoint."""
    pairs = 10 * lines(config, "train") + 6 * lines(config, "mono-src") + 5 * lines(config, "mono-trg")
    models = sum(_parameters(deriving.training(config, name).options, config) for name in Layout(config).models)
    return (pairs * _PACKED_BYTES_A_PAIR + models * 24) / 1e9


def in_words(graph: Graph, config: Config) -> str:
    hours = sum(gpu_hours(job, config) for job in graph.jobs if job.due)
    return (
        f"Roughly {hours:,.{0 if hours > 10 else 2}f} GPU hours (A100) are left, and the run takes"
        f" {disk_gb(config):,.1f} GB of disk, for {lines(config, 'train'):,} pairs. That count is assumed until the"
        " download step has run."
    )
