"""Choose the precision of a CPU's matrix products by timing them."""

import platform
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import torch

from bergamill.locations import cache_folder
from bergamill.text.atomic import read_json, write_json
from bergamill.text.hashing import digest

# Casting has a cost too, so bfloat16 must win clearly.
_CLEAR_WIN = 1.5


def processor_name() -> str:
    with suppress(OSError):
        fields = dict(line.split(":", 1) for line in Path("/proc/cpuinfo").read_text().splitlines() if ":" in line)
        wanted = ("model name", "cpu family", "model")
        return " ".join(value.strip() for key, value in fields.items() if key.strip() in wanted)
    return platform.processor()


def matrix_rate(dtype: torch.dtype, repeats: int = 5) -> float:
    """The best GFLOP/s of a 1024 x 256 x 1536 product."""
    left, right = torch.ones(1024, 256, dtype=dtype), torch.ones(1536, 256, dtype=dtype)
    seconds = []
    with torch.autocast("cpu", enabled=False):
        for _ in range(repeats):
            start = time.perf_counter()
            left @ right.T
            seconds.append(time.perf_counter() - start)
    return 2e-9 * 1024 * 256 * 1536 / min(seconds)


@cache
def bfloat16_is_faster() -> bool:
    """Remembered for each kind of processor, so that a resumed run computes as it did before."""
    # Without oneDNN, one product in bfloat16 takes seconds.
    if not (torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        return False
    kind = [processor_name(), torch.backends.cpu.get_cpu_capability(), torch.__version__]
    note = cache_folder() / "processors" / f"{digest(kind)}.json"
    if note.exists():
        return read_json(note)["bfloat16"]
    faster = matrix_rate(torch.bfloat16) > _CLEAR_WIN * matrix_rate(torch.float32)
    with suppress(OSError):
        write_json(note, {"processor": kind, "bfloat16": faster})
    return faster
