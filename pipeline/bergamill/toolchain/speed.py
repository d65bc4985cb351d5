"""Learn how fast this machine multiplies matrices, without loading torch into the process that asks."""

import json
import os
import platform
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

from bergamill.errors import UserError
from bergamill.locations import cache_folder
from bergamill.text.atomic import read_json, write_json


class Card(NamedTuple):
    """A GPU's speed, as the machine check measures it."""

    name: str
    # The TFLOP/s of a large product in mixed precision.
    matrix_rate: float
    # The target pieces a second on which it trains a small student, which is bound by memory and by launches.
    small_student_rate: float


class Machine(NamedTuple):
    """What a run may use."""

    cores: int
    # Those of one training.
    gpus: int
    # The GFLOP/s of one core, in float32.
    matrix_rate: float
    # The same in bfloat16, on a core that trains in it.
    bfloat16_rate: float | None = None
    card: Card | None = None


def _measure_rates() -> dict[str, float]:
    command = [sys.executable, "-m", "bergamill.toolchain.processor"]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}
    probe = subprocess.run(command, env=one_thread, capture_output=True, text=True, check=False)
    if probe.returncode:
        cause = probe.stderr.strip().rpartition("\n")[2] or f"exit status {probe.returncode}"
        raise UserError(f"PyTorch does not run on this machine ({cause}). Install it again, as the README says.")
    return json.loads(probe.stdout)


def this_machine(cores: int, gpus: int) -> Machine:
    """Return the machine with its speed, which is measured once."""
    note = cache_folder() / "processors" / f"rates-{platform.node()}.json"
    if note.exists():
        rates = read_json(note)
    else:
        rates = _measure_rates()
        with suppress(OSError):
            write_json(note, rates)
    return Machine(cores, gpus, rates["float32"], rates.get("bfloat16"))
