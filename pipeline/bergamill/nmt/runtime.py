"""Set torch up for the threads and GPUs that a job was given."""

import ctypes
import os
import sys
from contextlib import AbstractContextManager
from typing import Any

import torch

from bergamill.toolchain.devices import missing_gpu
from bergamill.toolchain.processor import bfloat16_is_faster

# oneDNN compiles a kernel for each shape of product, and a search makes new shapes without end. Each kernel holds
# about a megabyte in each process, and takes only half a millisecond to compile again.
_KERNEL_CACHE_VARIABLES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")
_CACHED_KERNELS = 512
# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def prepare(threads: int, gpus: int, rank: int = 0) -> torch.device:
    """Set torch's threads, seed and memory use, and return the device for the process of this rank."""
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    # Tiny values late in training would otherwise slow a CPU many times over.
    torch.set_flush_denormal(True)
    _keep_freed_memory()
    for variable in _KERNEL_CACHE_VARIABLES:
        os.environ.setdefault(variable, str(_CACHED_KERNELS))
    if not gpus:
        return torch.device("cpu")
    if torch.cuda.device_count() < gpus:
        raise missing_gpu(gpus, torch.cuda.device_count(), f"PyTorch {torch.__version__}")
    torch.cuda.set_device(rank)
    # cuDNN's attention makes a plan for each new shape, and batches of sentences come in thousands of shapes.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device("cuda", rank)


def _keep_freed_memory() -> None:
    """Stop glibc from handing large blocks back to the kernel, after which each batch faults its pages in afresh."""
    if sys.platform != "linux":
        return
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt:
        mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        mallopt(_M_MMAP_THRESHOLD, 1 << 25)


def reduced_precision(device: torch.device, precision: str) -> torch.dtype | None:
    """Return the 16-bit type to compute in on this device, or None for float32."""
    if precision == "float32":
        return None
    if device.type == "cpu":
        return torch.bfloat16 if bfloat16_is_faster() else None
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def autocast(device: torch.device, precision: str) -> AbstractContextManager[Any]:
    """Return a context in which matrix products use the device's reduced precision, if it has one."""
    dtype = reduced_precision(device, precision)
    return torch.autocast(device.type, dtype, enabled=dtype is not None)
