"""Training and translation, on one thread, each beside its peer: python -m benchmarks.speed"""

import argparse
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import torch

from benchmarks import multi30k, training
from benchmarks.common import ROOT, chosen_parts, show
from benchmarks.time_to_quality import time_to_quality
from benchmarks.translating import translating
from benchmarks.whole_run import whole_run
from bergamill.nmt import runtime
from bergamill.toolchain import processor


def _numpy_rate() -> float:
    left = np.ones((1024, 256), np.float32)
    right = np.ones((256, 1536), np.float32)
    return (
        2e-9
        * 1024
        * 256
        * 1536
        / min(timeit.repeat(lambda: left @ right, timer=time.process_time, number=1, repeat=20))
    )


def _on_a_gpu() -> None:
    if not torch.cuda.is_available():
        return show("Training on a GPU", "not measured: there is none")
    subprocess.run([sys.executable, "-m", "benchmarks.gpu", "speed"], cwd=ROOT, check=True)


def _absolute(path: str) -> Path:
    return Path(path).absolute()


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=_absolute, metavar="CHECKOUT", help="another version, to run in turns")
    parser.add_argument("--marian", type=_absolute, help="Marian's training binary, with marian-decoder beside it")
    parser.add_argument("--scale", type=float, default=1, help="a share of the updates, and of a whole run's data")
    parser.add_argument("--precision", choices=["mixed", "float32"], help="only this one")
    parser.add_argument("--keep", type=_absolute, metavar="FOLDER", help="a new folder, for the logs and models")
    parser.add_argument(
        "--run", type=Path, default=ROOT / "results/en-de/multi30k", help="a run whose teacher translates"
    )
    options = chosen_parts(parser, ["throughput", "quality", "whole-run", "translating", "data", "gpu"])
    if not 0 < options.scale <= 1:
        parser.error("--scale must be above 0, and at most 1")
    if options.against and not (options.against / "pipeline/bergamill").is_dir():
        parser.error(f"{options.against} is not a checkout of Bergamill")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists")
    return options


def main() -> None:
    options = _arguments()
    runtime.prepare(threads=1, gpus=0)
    rates = {"NumPy": _numpy_rate(), "PyTorch": processor.matrix_rate(torch.float32, 20)}
    precisions = ["float32"]
    if processor.bfloat16_is_faster():
        rates["bfloat16"] = processor.matrix_rate(torch.bfloat16, 20)
        precisions.append("mixed")
    if options.precision:
        precisions = [options.precision]
    show("Processor", processor.processor_name())
    show("Matrix rate, GFLOP/s", ", ".join(f"{name} {rate:.0f}" for name, rate in rates.items()))
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        multi30k.write_data(folder)
        training.warm_up(folder)
        parts = {
            "throughput": lambda: training.throughput(folder, options.against, precisions, options.scale),
            "quality": lambda: time_to_quality(folder, options.marian, precisions, options.scale),
            "whole-run": lambda: whole_run(folder, options.against, options.scale),
            "translating": lambda: translating(folder, options.run),
            "data": lambda: training.data_supply(folder),
            "gpu": _on_a_gpu,
        }
        for part in options.parts:
            parts[part]()


if __name__ == "__main__":
    main()
