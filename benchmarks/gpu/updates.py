"""Check a training update on the device against the same update on the CPU in float32."""

from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from benchmarks.gpu.machine import CPU, computing_in, the_card
from benchmarks.gpu.runner import SkippedError, Trial, WrongResultError, require
from benchmarks.gpu.small_models import batches, small_settings, small_vocabs, sources
from bergamill.errors import UserError
from bergamill.nmt.batches import Batch
from bergamill.nmt.models import quantization
from bergamill.nmt.models.packed_layout import PackedLayout
from bergamill.nmt.models.plain_layout import PlainLayout
from bergamill.nmt.train import loss_scale
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.replay import Replayed
from bergamill.nmt.train.trainer import Trainer
from bergamill.nmt.train.training_job import initial_model

# The relative errors that are allowed. cuDNN's GRU keeps only 10 bits of a float32 number's 23.
_GRADIENT_ERRORS = {"float32": 0.005, "bfloat16": 0.05, "float16": 0.04}
# The smallest difference can round an input to the next of its 255 steps.
_ROUNDING_ERROR = 0.1
_STEP_ERRORS = {"float32": 0.02, "bfloat16": 0.3}
# With a smaller epsilon, Adam makes a full step of a gradient that is nothing but rounding.
_STEADY: dict[str, Any] = {"optimizer_params": (0.9, 0.98, 1e-4), "weight_decay": 0.1, "learn_rate": 3e-4}


def relative_error(found: Tensor, expected: Tensor) -> float:
    return float((found.cpu().float() - expected.cpu()).norm() / expected.cpu().norm())


def _trainer(kind: str, device: torch.device, layout: type[PackedLayout] | None = None, **options: Any) -> Trainer:
    settings = small_settings(kind, **options)
    model = initial_model(settings, small_vocabs(), None).eval()
    alphas = quantization.calibrate(model, sources()) if settings.eight_bit else {}
    trainer = Trainer(model.to(device), settings, ProcessGroup(), small_vocabs(), layout)
    trainer.alphas.update(alphas)
    return trainer


def _cpu_trainer(kind: str, **options: Any) -> Trainer:
    # A CPU's own paths would first be compiled by Numba. The tests hold the two kinds of path together.
    return _trainer(kind, CPU, PlainLayout, **options | {"precision": "float32"})


def gradients(trial: Trial, kind: str, precision: str, layout: str = "") -> str:
    device = the_card()
    # Training lowers the first scale of a float16 loss if it overflows, and there is only one pass here.
    with computing_in(precision, device), patch.object(loss_scale, "_FIRST_SCALE", 2.0**12):
        trainer = _trainer(kind, device, PlainLayout if layout == "plain" else None)
    expected_loss, expected = _cpu_trainer(kind).gradients(batches())
    loss, found = trainer.gradients(batches())
    allowed = _GRADIENT_ERRORS[precision] + (_ROUNDING_ERROR if trainer.settings.eight_bit else 0)
    loss_error = relative_error(loss, expected_loss)
    error = relative_error(found, expected)
    figures = f"off by {error:.1e}, of {allowed:.1e} allowed; the loss by {loss_error:.1e}"
    return require(error < allowed and loss_error < allowed / 5, figures)


def _weight_changes(trainer: Trainer, updates: list[list[Batch]]) -> tuple[Tensor, Tensor]:
    """Make some updates, and return how they moved the weights and their running average."""
    start = parameters_to_vector(trainer.model.parameters()).detach()
    for own_batches in updates:
        trainer.update(own_batches)
    trainer.check_divergence()
    weights = parameters_to_vector(trainer.model.parameters()).detach()
    return weights - start, parameters_to_vector(trainer.smoothed.parameters()) - start


def optimizer_steps(trial: Trial, optimizer: str, precision: str) -> str:
    options: dict[str, Any] = _STEADY | {"optimizer": optimizer}
    device = the_card()
    with computing_in(precision, device):
        trainer = _trainer("student", device, **options)
    expected = _weight_changes(_cpu_trainer("student", **options), [batches()] * 3)
    error = max(map(relative_error, _weight_changes(trainer, [batches()] * 3), expected))
    allowed = _STEP_ERRORS[precision]
    return require(error < allowed, f"three updates are off by {error:.1e}, of {allowed:.1e} allowed")


def replaying(trial: Trial, kind: str) -> str:
    if trial.is_rehearsal:
        raise SkippedError("only a real card records graphs")
    options: dict[str, Any] = _STEADY | {"optimizer": "muon", "precision": "float32"}
    options |= {"transformer_dropout": 0.1, "lr_warmup": 30}

    def changes() -> Tensor:
        trainer = _trainer(kind, the_card(), **options)
        return _weight_changes(trainer, [batches(seed=seed) for seed in range(30)])[0]

    with patch.object(torch.cuda.CUDAGraph, "replay", autospec=True, side_effect=torch.cuda.CUDAGraph.replay) as replay:
        found = changes()
    with patch.object(Replayed, "_record", return_value=None):
        error = relative_error(found, changes())
    # The smallest difference can round an 8-bit weight or input to its next step.
    allowed = _ROUNDING_ERROR if kind == "8-bit student" else _STEP_ERRORS["float32"]
    figures = f"30 updates with {replay.call_count} replays are off by {error:.1e} from launched ones"
    return require(replay.call_count > 40 and error < allowed, figures)


def host_waits(trial: Trial, kind: str, precision: str) -> str:
    device = the_card()
    with computing_in(precision, device):
        trainer = _trainer(kind, device, optimizer="muon" if kind == "student" else "adam", weight_decay=0.1)
    # The second is recorded.
    for _ in range(2):
        trainer.update(batches())
    torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.update(batches())
    finally:
        torch.cuda.set_sync_debug_mode("default")
    return "the host never waited for the card in an update"


def divergence(trial: Trial) -> str:
    device = the_card()
    with computing_in("float16", device):
        trainer = _trainer("teacher", device)
    trainer.model.output.bias.data.fill_(torch.nan)
    for _ in range(50):
        trainer.update(batches(count=2))
        try:
            trainer.check_divergence()
        except UserError:
            return f"training on a loss that is not a number stopped after {trainer.updates} updates"
    raise WrongResultError("training went on for 50 updates on a loss that is not a number")


def out_of_memory(trial: Trial) -> str:
    if trial.is_rehearsal:
        raise SkippedError("only a real card's memory can be limited")
    device = the_card()
    trainer = _trainer("student", device, precision="float32")
    many = batches(count=2000, max_pieces=8000)
    torch.cuda.empty_cache()
    at_rest = torch.cuda.memory_reserved()
    torch.cuda.reset_peak_memory_stats()
    expected = trainer.gradients(many)[1].cpu()
    limit = at_rest + (torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()) // 2
    torch.cuda.empty_cache()
    failures_before = torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.set_per_process_memory_fraction(limit / torch.cuda.get_device_properties(device).total_memory)
    try:
        error = relative_error(trainer.gradients(many)[1], expected)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    failures = torch.cuda.memory_stats()["num_ooms"] - failures_before
    figures = f"in {limit / 2**20:.0f} MiB, memory ran out {failures} time(s), and the gradients are off by {error:.1e}"
    return require(failures and error < _GRADIENT_ERRORS["float32"], figures)
