"""Do on a training's GPUs, with small models and in seconds, what a run would first do there after days."""

import logging
import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
import torch

from bergamill.config.options import Decoding, Training
from bergamill.config.presets import SHAPE_KEYS, STUDENT_SHAPES, read_preset
from bergamill.config.schema import Augmentation
from bergamill.config.settings import Stage, TrainSettings
from bergamill.errors import UserError
from bergamill.nmt import runtime
from bergamill.nmt.batches import Batch, Example
from bergamill.nmt.decode.search import search
from bergamill.nmt.models.architecture import Architecture
from bergamill.nmt.models.layout_choice import failure_note, triton_obstacle
from bergamill.nmt.models.model import Model
from bergamill.nmt.models.packed_layout import PackedLayout
from bergamill.nmt.models.plain_layout import PlainLayout
from bergamill.nmt.models.transformer import Transformer
from bergamill.nmt.models.weights import build_model, to_stored
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.trainer import Trainer
from bergamill.text.atomic import write_text
from bergamill.toolchain.speed import Card
from bergamill.vocab import sentence_piece
from bergamill.vocab.pieces import Vocab, Vocabs

log = logging.getLogger(__name__)
# All have one width, so that their kernels are compiled once.
_MEDIUM = dict(zip(SHAPE_KEYS, STUDENT_SHAPES["medium"], strict=True))
_SMALL = Training.model_validate(_MEDIUM | {"dim-rnn": 32, "enc-depth": 1, "dec-depth": 1, "learn-rate": 1e-6})
# Each needs kernels of its own.
_KINDS: dict[str, dict[str, Any]] = {
    "teacher": {},
    "student": {"transformer_decoder_autoreg": "rnn", "guided_alignment_weight": 0.1, "optimizer": "muon"},
    "backward": {"type": "s2s"},
}
_BEAM = Decoding(beam_size=2)
# Of the gradients in 16 bits, beside a CPU's in float32.
_MAX_ERROR = 0.1
# Cards that cannot reach each other would otherwise wait for hours.
_GROUP_TIMEOUT = timedelta(minutes=3)
_TIMED_VOCAB = 16_000
# Sentences, and their length.
_TIMED_BATCH = (256, 32)
_TIMED_UPDATES = 20


def _vocabs_and_examples() -> tuple[Vocabs, list[Example]]:
    rng = random.Random(0)
    # The longest span several of a kernel's tiles.
    texts = [" ".join(rng.choices(["bolu", "dafi", "gemo", "hiku"], k=length)) for length in (2, 3, 5, 40) * 2]
    vocabs = Vocabs.of([Vocab(sentence_piece.train(texts, 320, "identity"))])
    return vocabs, [Example(ids, ids, [(0, 0)]) for ids in vocabs.src.encode(texts)]


def _trainer(model: Model, options: Training, group: ProcessGroup, layout: type[PackedLayout] | None = None) -> Trainer:
    stages = (Stage(name="train", mix={"parallel": 1}, until="parallel"),)
    settings = TrainSettings(options=options, stages=stages, augmentation=Augmentation(), best_model="chrf", seed=1)
    return Trainer(model, settings, group, layout=layout)


def _update_and_translate(
    kind: str, device: torch.device, group: ProcessGroup, layout: type[PackedLayout] | None
) -> None:
    vocabs, examples = _vocabs_and_examples()
    options = _SMALL.model_copy(update=_KINDS[kind])
    batch = Batch.of(examples)
    trainer = _trainer(build_model(options, vocabs).to(device), options, group, layout)
    # A card records the second update, and replays the third. In float16, the loss's scale may have to fall first.
    for _ in range(8):
        trainer.update([batch] * group.size)
    trainer.check_divergence()
    # Other pieces, in the shape that was recorded.
    batch = replace(batch, src=batch.src // 2, trg=batch.trg // 2)
    on_cpu = build_model(options, vocabs)
    on_cpu.load_state_dict(trainer.model.state_dict())
    exact = options.model_copy(update={"precision": "float32"})
    _, expected = _trainer(on_cpu, exact, ProcessGroup(), PlainLayout).gradients([batch])
    _, found = trainer.gradients([batch])
    error = float((found.cpu() - expected).norm() / expected.norm())
    if not error < _MAX_ERROR:
        raise RuntimeError(f"its gradients are off by {error:.0%} from the CPU's")
    with runtime.autocast(device, options.precision):
        search([trainer.smoothed], [example.src for example in examples], _BEAM)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


@contextmanager
def _explaining_failure(action: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # the driver raises several kinds
        log.info("The trial failed.", exc_info=error)
        cause = _first_line(error)
        raise UserError(
            f"PyTorch {torch.__version__} cannot {action} ({cause}). Install a build of it that supports this card and"
            " its driver; see docs/gpu.md."
        ) from error


def _sum_across(device: torch.device) -> ProcessGroup:
    """Join the job's other processes, and sum a tensor with them."""
    # A time-out is then an error, and does not abort the process.
    os.environ.setdefault("TORCH_NCCL_BLOCKING_WAIT", "1")
    try:
        group = ProcessGroup.join(on_gpus=device.type == "cuda", timeout=_GROUP_TIMEOUT)
        ones = torch.ones(1 << 22, device=device)
        group.sum(ones)
        if not bool((ones == group.size).all()):
            raise RuntimeError("the sum is wrong")
    except RuntimeError as error:
        log.info("The trial failed.", exc_info=error)
        cause = _first_line(error)
        raise UserError(
            f"The job's cards cannot sum their gradients ({cause}). Try NCCL_P2P_DISABLE=1 in the profile's precommand,"
            " or set its gpus_per_training to 1."
        ) from error
    return group


def try_pytorch(gpus: int) -> torch.device | None:
    """Train each kind of model together with the job's other processes, and translate with it.

    Return the device in the main process, and None in the others.
    """
    with _explaining_failure("start on the card"):
        device = runtime.prepare(1, gpus, int(os.environ.get("LOCAL_RANK", 0)))
        torch.ones(1, device=device).cpu()
    group = _sum_across(device)
    for kind in _KINDS:
        with _explaining_failure(f"train a {kind} model on {device}"):
            _update_and_translate(kind, device, group, PlainLayout if gpus else None)
    group.leave()
    if not group.is_main:
        return None
    if gpus:
        _try_triton(device)
    return device


def _try_triton(device: torch.device) -> None:
    """Train with the kernels and their graphs. If that fails, leave a note by which trainings do without them."""
    if not triton_obstacle(device):
        try:
            for kind in _KINDS:
                _update_and_translate(kind, device, ProcessGroup(), layout=None)
        except Exception as error:  # Triton's compiler raises kinds of its own
            log.info("The trial failed.", exc_info=error)
            write_text(failure_note(device), _first_line(error))
    if obstacle := triton_obstacle(device):
        log.warning("Training will be slower, since %s. See docs/gpu.md.", obstacle)


def finished_time(device: torch.device) -> float:
    """Return the time once the card has done all that it was given."""
    torch.cuda.synchronize(device)
    return time.perf_counter()


def matrix_rate(device: torch.device, size: int = 8192) -> float:
    """Return the TFLOP/s of one large product in the card's mixed precision."""
    square = torch.randn(size, size, device=device, dtype=runtime.reduced_precision(device, "mixed"))
    torch.mm(square, square)
    start = finished_time(device)
    for _ in range(10):
        torch.mm(square, square)
    return 10 * 2e-12 * size**3 / (finished_time(device) - start)


def _small_student_rate(device: torch.device) -> float:
    student = read_preset("laptop")["marian-args"]["training-student"]
    options = Training.model_validate(student | _MEDIUM | {"transformer-decoder-autoreg": "rnn"})
    options = options.model_copy(update={"mini_batch_words": int(np.prod(_TIMED_BATCH))})
    model = Transformer(Architecture(options.shape(), _TIMED_VOCAB, _TIMED_VOCAB, joint=True))
    trainer = _trainer(model.to(device), options, ProcessGroup())
    sentences = np.random.default_rng(0).integers(_TIMED_VOCAB, size=_TIMED_BATCH).tolist()
    batch = Batch.of([Example(ids, ids, [(place, place) for place in range(len(ids))]) for ids in sentences])
    for _ in range(3):
        trainer.update([batch])
    start = finished_time(device)
    for _ in range(_TIMED_UPDATES):
        trainer.update([batch])
    return _TIMED_UPDATES * batch.pieces / (finished_time(device) - start)


def measure_card(device: torch.device) -> Card:
    with _explaining_failure(f"train a student on {device}"):
        return Card(
            torch.cuda.get_device_name(device), round(matrix_rate(device), 1), round(_small_student_rate(device))
        )


def try_ctranslate2(gpus: int, is_required: bool) -> bool:
    """Translate in CTranslate2, and return whether that worked. If it is required, a failure is an error."""
    from bergamill.nmt.decode.ctranslate import GpuUnusableError, Translator

    vocabs, examples = _vocabs_and_examples()
    stored = to_stored(build_model(_SMALL, vocabs), vocabs)
    try:
        Translator(stored, vocabs, _BEAM, 1, gpus)([example.src for example in examples])
    except GpuUnusableError as error:
        if is_required:
            raise UserError(f"{error} A Hugging Face model runs in nothing else.") from error
        log.warning("%s Until then, PyTorch translates, which is slower.", error)
        return False
    return True
