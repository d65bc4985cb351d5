"""Set torch up for the threads and GPUs that a job was given."""

import ctypes
import sys
from contextlib import AbstractContextManager
from typing import Any

import torch

from bergamill.toolchain.devices import missing_gpu


def prepare(threads: int, gpus: int, rank: int = 0) -> torch.device:
    torch.set_num_threads(threads)
    # Tiny values late in training would otherwise slow a CPU many times over.
    torch.set_flush_denormal(True)
    _keep_freed_memory()
    if not gpus:
        return torch.device("cpu")
    if torch.cuda.device_count() < gpus:
        raise missing_gpu(gpus, torch.cuda.device_count(), f"PyTorch {torch.__version__}")
    torch.cuda.set_device(rank)
    return torch.device("cuda", rank)


def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the kernel, so each batch would fault its pages in afresh."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, mmap_threshold = -1, -3
        mallopt(trim_threshold, 1 << 30)
        mallopt(mmap_threshold, 1 << 25)


def reduced_precision(device: torch.device, precision: str) -> torch.dtype | None:
    if device.type != "cuda" or precision != "mixed":
        return None
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def autocast(device: torch.device, precision: str) -> AbstractContextManager[Any]:
    dtype = reduced_precision(device, precision)
    return torch.autocast(device.type, dtype, enabled=dtype is not None)
