"""What the benchmarks of whole runs share."""

import subprocess
import sys
from pathlib import Path

from benchmarks.common import show, timed
from bergamill import paths
from bergamill.text.streams import read_rows


def run_minutes(config: Path, cores: int | None = None) -> float:
    """Run a config from its folder, and return how long that took."""
    limit = ["--", "--cores", str(cores)] if cores else []
    with timed() as took:
        command = [sys.executable, "-m", "bergamill", "run", config.name, *limit]
        subprocess.run(command, cwd=config.parent, stdout=sys.stderr, check=True)
    return took.seconds / 60


def show_scores(run_folder: Path) -> None:
    """Show the scores of the first teacher, if there is one, and of the 8-bit student."""
    for model, _, metric, score, _ in read_rows(run_folder / paths.SCORES):
        if model in ("teacher-1", "quantized"):
            show(f"  {model}", f"{metric} {score}")
