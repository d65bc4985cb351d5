"""The device that the checks run on, and what it can do."""

from contextlib import AbstractContextManager, ExitStack
from importlib import metadata
from typing import Any
from unittest.mock import patch

import torch

from benchmarks.gpu.runner import SkippedError, Trial, require
from bergamill.nmt import runtime
from bergamill.nmt.machine_check import measure_card, try_pytorch
from bergamill.nmt.models.layout_choice import failure_note, triton_obstacle
from bergamill.nmt.train import optimizer, trainer

CPU = torch.device("cpu")


def the_card() -> torch.device:
    return runtime.prepare(threads=1, gpus=1)


def computing_in(precision: str, device: torch.device) -> AbstractContextManager[Any]:
    """Have mixed precision mean this type. A card with bfloat16 then also takes the path of one without it."""
    has_bfloat16 = runtime.reduced_precision(device, "mixed") is torch.bfloat16
    if precision == "bfloat16" and not has_bfloat16:
        raise SkippedError("the card has no bfloat16")
    dtype = None if precision == "float32" else getattr(torch, precision)
    patches = ExitStack()
    for module in (trainer, optimizer):
        patches.enter_context(patch.object(module, "reduced_precision", lambda *_: dtype))
    return patches


def describe(trial: Trial) -> str:
    software = f"PyTorch {torch.__version__}"
    require(torch.cuda.is_available(), f"{software} sees no GPU. To try the checks on a CPU, add --rehearse.")
    card = torch.cuda.get_device_properties(0)
    obstacle = triton_obstacle(the_card())
    software += f", without Triton since {obstacle}" if obstacle else f" and Triton {metadata.version('triton')}"
    return f"{torch.cuda.device_count()} {card.name} with {card.total_memory / 2**30:.0f} GiB; {software}"


def machine_check(trial: Trial) -> str:
    device = try_pytorch(gpus=1)
    assert device
    if trial.is_rehearsal:
        return "it trained and translated with each kind of model"
    obstacle = triton_obstacle(device)
    require(not failure_note(device).exists(), str(obstacle))
    card = measure_card(device)
    return f"{card.matrix_rate:.0f} TFLOP/s in a large product, and {card.small_student_rate:,.0f} pieces/s for medium"
