"""The cores that this process may use, which in a container or under Slurm are not all of the machine's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# With one of these, the user has chosen how OpenMP's threads wait.
WAIT_VARIABLES = ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT")


def _quota(group: Path) -> float:
    """Return how many cores' worth of time one control group allows, in either version of cgroups."""
    # Version 2 writes "max" for no limit, and version 1 writes -1.
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            allowed, period = map(int, " ".join((group / name).read_text() for name in names).split())
            if allowed > 0:
                return allowed / period
    return math.inf


def _own_groups(root: Path) -> Iterator[Path]:
    """Yield the folders of this process's control groups for CPU time, and of all above them."""
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(name.lstrip("/"))
                # A container may see the host's name for its group, and have that group mounted as the top one.
                yield from (root / "sys/fs/cgroup" / controllers / each for each in (group, *group.parents))


def usable_cores(root: Path = Path("/")) -> int:
    """Return the cores that affinity and control groups allow. A part of a core counts as one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min([cores, *map(_quota, _own_groups(root))]))


def limit_spinning() -> None:
    """Have OpenMP's waiting threads sleep soon. It reads this as it loads, so call this before torch is imported.

    By default they spin for milliseconds, and on a busy machine keep the thread that they wait for off the core.
    """
    if os.environ.keys().isdisjoint(WAIT_VARIABLES):
        os.environ["GOMP_SPINCOUNT"] = "1000"
