"""A small model of each kind that a run trains, and text for it."""

from functools import cache
from typing import Any

from benchmarks.gpu.made_up_text import Languages
from bergamill.align.links import parse_links
from bergamill.config.options import Training
from bergamill.config.schema import Augmentation
from bergamill.config.settings import Stage, TrainSettings
from bergamill.nmt.batches import Batch, Example, make_batches
from bergamill.nmt.models.model import Model
from bergamill.nmt.train.training_job import initial_model
from bergamill.vocab.pieces import Vocab, Vocabs

LANGUAGES = Languages(vocab_size=360)
_OPTIONS: dict[str, Any] = {
    "dim_emb": 64, "dim_rnn": 64, "enc_depth": 2, "dec_depth": 2, "transformer_heads": 2, "transformer_dim_ffn": 128,
    "mini_batch_words": 200, "optimizer_delay": 2, "maxi_batch": 20, "label_smoothing": 0.1, "clip_norm": 1,
    "learn_rate": 0.003,
}  # fmt: skip
_STUDENT = {
    "transformer_decoder_autoreg": "rnn",
    "guided_alignment_weight": 0.1,
    "guided_neighbour_weight": 0.1,
    "copied_piece_weight": 2,
    "embedding_sharing": 0.5,
}
_KINDS: dict[str, dict[str, Any]] = {
    "teacher": {},
    "student": _STUDENT,
    "8-bit student": _STUDENT,
    "RNN": {"type": "s2s"},
}


def train_settings(options: Training, augmentation: Augmentation) -> TrainSettings:
    stages = (Stage(name="train", mix={"parallel": 1}, until="parallel"),)
    return TrainSettings(options=options, stages=stages, augmentation=augmentation, best_model="chrf", seed=1)


def small_settings(kind: str, **changes: Any) -> TrainSettings:
    settings = train_settings(Training(**_OPTIONS | _KINDS[kind] | changes), Augmentation())
    return settings.model_copy(update={"eight_bit": kind == "8-bit student"})


@cache
def small_vocabs() -> Vocabs:
    return Vocabs.of([Vocab(LANGUAGES.vocab())])


def small_model(kind: str, seed: int = 1) -> Model:
    """Return a model with random weights, on the CPU."""
    return initial_model(small_settings(kind).model_copy(update={"seed": seed}), small_vocabs(), None).eval()


def examples(count: int, seed: int) -> list[Example]:
    sources, targets, links = zip(*LANGUAGES.web_pairs(count, seed), strict=True)
    vocabs = small_vocabs()
    return list(map(Example, vocabs.src.encode(sources), vocabs.trg.encode(targets), map(parse_links, links)))


def batches(count: int = 16, max_pieces: int = 200, seed: int = 1) -> list[Batch]:
    """Return batches of several shapes, with this many sentences in all."""
    return [batch for _, batch in make_batches(examples(count, seed), max_pieces)]


def sources(count: int = 20) -> list[list[int]]:
    return small_vocabs().src.encode([src for src, *_ in LANGUAGES.easy_pairs(count, seed=1)])
