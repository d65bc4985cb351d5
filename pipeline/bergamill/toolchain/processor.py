"""Choose the precision and the kernel of a CPU's matrix products by timing them."""

import json
import platform
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from bergamill.locations import cache_folder
from bergamill.text.atomic import read_json, write_json
from bergamill.text.hashing import digest

# Casting and reordering have a cost too, so a rival must win clearly.
_MIN_SPEEDUP = 1.5
# Enough to outlast a short disturbance by another program.
_REPEATS_FOR_RATES = 50


def processor_name() -> str:
    """Return the CPU's name, family and model number."""
    with suppress(OSError):
        fields = dict(line.split(":", 1) for line in Path("/proc/cpuinfo").read_text().splitlines() if ":" in line)
        wanted = ("model name", "cpu family", "model")
        return " ".join(value.strip() for key, value in fields.items() if key.strip() in wanted)
    return platform.processor()


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Compute `F.linear` with oneDNN's kernel, without gradients."""
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


def matrix_rate(dtype: torch.dtype, repeats: int = 5, kernel: Callable[[Tensor, Tensor], Tensor] = F.linear) -> float:
    """Return the best GFLOP per CPU second of several 1024 x 256 x 1536 products."""
    left = torch.ones(1024, 256, dtype=dtype)
    right = torch.ones(1536, 256, dtype=dtype)
    seconds = []
    with torch.autocast("cpu", enabled=False):
        for _ in range(repeats):
            # On a busy machine the wall clock would pick a kernel by chance, and that choice is kept.
            start = time.process_time()
            kernel(left, right)
            seconds.append(time.process_time() - start)
    return 2e-9 * 1024 * 256 * 1536 / min(seconds)


def _cached_comparison(name: str, compare: Callable[[], bool]) -> bool:
    """Run a comparison once for each kind of processor, so that a resumed run computes as it did before."""
    kind = [processor_name(), torch.backends.cpu.get_cpu_capability(), torch.__version__]
    note = cache_folder() / "processors" / f"{name}-{digest(kind)}.json"
    if note.exists():
        return read_json(note)["faster"]
    faster = compare()
    with suppress(OSError):
        write_json(note, {"processor": kind, "faster": faster})
    return faster


@cache
def onednn_is_faster() -> bool:
    """Say whether oneDNN clearly beats MKL in float32. MKL gets under half of what an AMD processor can do."""
    return torch.backends.mkldnn.is_available() and _cached_comparison(
        "onednn", lambda: matrix_rate(torch.float32, kernel=onednn_linear) > _MIN_SPEEDUP * matrix_rate(torch.float32)
    )


@cache
def bfloat16_is_faster() -> bool:
    """Say whether products in bfloat16 clearly beat those in float32 on this CPU."""
    # Without oneDNN, one product in bfloat16 takes seconds.
    if not (torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        return False
    return _cached_comparison(
        "bfloat16", lambda: matrix_rate(torch.bfloat16) > _MIN_SPEEDUP * matrix_rate(torch.float32)
    )


def training_rates() -> dict[str, float]:
    """Return the GFLOP/s of the kernels that training takes on this CPU, by their precision."""
    kernel = onednn_linear if onednn_is_faster() else F.linear
    rates = {"float32": matrix_rate(torch.float32, _REPEATS_FOR_RATES, kernel)}
    if bfloat16_is_faster():
        rates["bfloat16"] = matrix_rate(torch.bfloat16, _REPEATS_FOR_RATES)
    return rates


if __name__ == "__main__":
    print(json.dumps(training_rates()))
