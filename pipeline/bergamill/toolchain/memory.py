"""The memory that a job may use, without starting torch."""

import os
import subprocess

import psutil


def main_memory_gb() -> float:
    """Return the machine's memory, or the part of it that Slurm has given this job."""
    total = psutil.virtual_memory().total / 1e9
    return min(total, int(os.environ.get("SLURM_MEM_PER_NODE", 0)) / 1000 or total)


def card_memory_gb() -> float | None:
    """Return the memory of this machine's smallest GPU, if it has one."""
    try:
        query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
        sizes = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60).stdout.split()
        return min(map(int, sizes)) * 2**20 / 1e9
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
