"""Find this machine's GPUs and hand them out, without starting torch."""

import logging
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from bergamill.errors import UserError

log = logging.getLogger(__name__)


def visible_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES would name them."""
    try:
        query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
        present = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60).stdout.split()
    except (OSError, subprocess.SubprocessError):
        return []
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None:
        return present
    return [name for name in map(str.strip, allowed.split(",")) if name in present or name[:4] in ("GPU-", "MIG-")]


def missing_gpu(wanted: int, found: int, looker: str) -> UserError:
    return UserError(
        f"This job was given {wanted} GPU(s), but {looker} sees {found}. Check the driver, CUDA_VISIBLE_DEVICES"
        " and that torch is a CUDA build, or run without GPUs: --resources gpu=0"
    )


def _is_scheduled() -> bool:
    return any(name in os.environ for name in ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "JOB_ID"))


@contextmanager
def claimed_gpus(count: int, locks: Path) -> Iterator[None]:
    """Leave `count` cards visible that no other job of this user holds. Snakemake only counts them."""
    visible = visible_gpus() if count else []
    if len(visible) < count:
        raise missing_gpu(count, len(visible), "nvidia-smi")
    with ExitStack() as held:
        # A scheduler that shows a job just its own cards has done the choosing, and may number them all 0.
        chosen = visible if len(visible) == count and _is_scheduled() else []
        while len(chosen) < count:
            locks.mkdir(parents=True, exist_ok=True)
            for name in visible:
                if len(chosen) < count:
                    with suppress(Timeout):
                        held.enter_context(FileLock(locks / f"{name.replace('/', '_')}.lock", blocking=False))
                        chosen.append(name)
            if len(chosen) < count:
                log.info("Waiting for %d free GPU(s).", count)
                held.close()
                chosen = []
                time.sleep(10)
        # nvidia-smi counts cards by their bus, and CUDA by their speed unless it is told.
        os.environ.setdefault("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(chosen)
        yield
