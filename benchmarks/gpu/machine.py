"""The device that the checks run on, and what it can do."""

import time
from contextlib import AbstractContextManager, ExitStack
from typing import Any
from unittest.mock import patch

import torch

from benchmarks.gpu.runner import SkippedError, Trial, require
from bergamill.nmt import processor, runtime
from bergamill.nmt.machine_check import try_pytorch
from bergamill.nmt.train import optimizer, trainer

CPU = torch.device("cpu")


def device_of(trial: Trial) -> torch.device:
    return runtime.prepare(threads=1, gpus=trial.gpus)


def finished_time(device: torch.device) -> float:
    """Return the time once the device has done all that it was given."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()


def computing_in(precision: str, device: torch.device) -> AbstractContextManager[Any]:
    """Have mixed precision mean this type. A card with bfloat16 then also takes the path of one without it."""
    # A CPU that lacks a type emulates it.
    has_bfloat16 = device == CPU or runtime.reduced_precision(device, "mixed") is torch.bfloat16
    if precision == "bfloat16" and not has_bfloat16:
        raise SkippedError("the card has no bfloat16")
    dtype = None if precision == "float32" else getattr(torch, precision)
    patches = ExitStack()
    for module in (trainer, optimizer):
        patches.enter_context(patch.object(module, "reduced_precision", lambda *_: dtype))
    return patches


def matrix_rate(device: torch.device) -> float:
    """Return the TFLOP/s of one large product in the device's mixed precision."""
    size = 8192 if device.type == "cuda" else 256
    square = torch.randn(size, size, device=device, dtype=runtime.reduced_precision(device, "mixed"))
    torch.mm(square, square)
    start = finished_time(device)
    for _ in range(10):
        torch.mm(square, square)
    return 10 * 2e-12 * size**3 / (finished_time(device) - start)


def describe(trial: Trial) -> str:
    software = f"PyTorch {torch.__version__}"
    if trial.is_rehearsal:
        return f"{processor.processor_name()}; {software}"
    require(torch.cuda.is_available(), f"{software} sees no GPU. To try the checks on a CPU, add --rehearse.")
    card = torch.cuda.get_device_properties(0)
    return f"{torch.cuda.device_count()} {card.name} with {card.total_memory / 2**30:.0f} GiB; {software}"


def machine_check(trial: Trial) -> str:
    try_pytorch(trial.gpus)
    return "it trained and translated with each kind of model"
