"""Check the GPU path against the CPU, train and translate on made-up text, and print the card's speed.

It needs no network, no data and no installation: python3 -m benchmarks.gpu
"""

import argparse
import math
import sys
import tempfile
import textwrap
from collections import Counter
from pathlib import Path

from benchmarks.gpu import SUBSTITUTED
from benchmarks.gpu.runner import Check, Result, Trial, run_checks

_KINDS = ("teacher", "student", "8-bit student", "RNN")


def _check(part: str, function: str, name: str, *arguments: str, max_seconds: float = 60) -> Check:
    return Check(", ".join([name, *arguments]), f"benchmarks.gpu.{part}:{function}", arguments, max_seconds)


_MACHINE = _check("machine", "describe", "machine", max_seconds=120)
_CHECKS = [
    _check("machine", "machine_check", "a run's machine check"),
    *(
        _check("updates", "gradients", "gradients", kind, precision)
        for kind in _KINDS
        for precision in ("float32", "bfloat16", "float16")
    ),
    *(_check("updates", "gradients", "gradients", kind, "bfloat16", "plain") for kind in _KINDS[:2]),
    *(
        _check("updates", "optimizer_steps", "steps", optimizer, precision)
        for optimizer in ("adam", "muon")
        for precision in ("float32", "bfloat16")
    ),
    *(_check("updates", "replaying", "replaying", kind) for kind in _KINDS[:3]),
    *(
        _check("updates", "host_waits", "waits", kind, precision)
        for kind in _KINDS
        for precision in ("bfloat16", "float16")
    ),
    _check("updates", "divergence", "divergence in float16"),
    _check("updates", "out_of_memory", "out of memory"),
    *(_check("decoding", "beam_search", "search", kind) for kind in ("teacher", "student", "RNN", "ensemble", "given")),
    _check("decoding", "sampling", "sampling"),
    _check("decoding", "calibration", "calibration"),
    _check("decoding", "ctranslate2", "CTranslate2"),
    *(_check("whole_jobs", "learning", "learning", kind) for kind in ("teacher", "student", "RNN")),
    _check("whole_jobs", "resuming", "resuming"),
    _check("whole_jobs", "two_processes", "two processes", max_seconds=90),
    _check("speed", "training_speed", "speed", "tiny", max_seconds=150),
    _check("speed", "training_speed", "speed", "transformer-big", max_seconds=300),
    *(_check("peer", "eole_speed", "speed of Eole", model, max_seconds=150) for model in ("tiny", "transformer-big")),
]


def _show(result: Result) -> None:
    first, *more = result.figures.splitlines() or [""]
    print(f"{result.verdict:<8}{result.name:<36}{result.seconds:>4.0f} s  {first}", flush=True)
    if more:
        print(textwrap.indent("\n".join(more), " " * 52), flush=True)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.gpu", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="run only the checks whose names hold one of these")
    parser.add_argument("--rehearse", action="store_true", help="run on a pretend card, which is a CPU")
    parser.add_argument("--minutes", type=float, default=9.5, help="the most that all checks may take together")
    parser.add_argument("--peak-tflops", type=float, help="the card's dense 16-bit peak, if it is not an H100 or H200")
    options = parser.parse_args()
    for word in options.words:
        if not any(word in check.name for check in _CHECKS):
            parser.error(f"no check's name holds {word!r}. Try gradients, search, learning or speed.")
    return options


def main() -> int:
    options = _parse_options()
    chosen = [check for check in _CHECKS if not options.words or any(word in check.name for word in options.words)]
    checks = [_MACHINE, *chosen]
    if options.rehearse:
        print("A rehearsal on a pretend card. It finds tensors on the wrong device, and shows nothing of a real card.")
        checks = [check._replace(max_seconds=math.inf) for check in checks]
    if SUBSTITUTED:
        print(f"Not installed, and stood in for: {', '.join(SUBSTITUTED)}. None of them computes on a GPU.")
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="bergamill-gpu-") as scratch:
        trial = Trial(Path(scratch), options.rehearse, options.peak_tflops)
        for result in run_checks(checks, trial, 60 * options.minutes):
            _show(result)
            verdicts[result.verdict] += 1
            if result.name == _MACHINE.name and result.verdict != "ok":
                return 1
    print(", ".join(f"{verdicts[verdict]} {verdict}" for verdict in ("ok", "skipped", "FAILED")))
    return 1 if verdicts["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main())
