"""Time a training update beside busy processes, for benchmarks.busy. It prints the seconds as a JSON list."""

import json
import os
import random
import string
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchmarks.training import student
from bergamill.nmt import runtime
from bergamill.nmt.batches import Batch, Example
from bergamill.nmt.models.weights import build_model
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.trainer import Trainer
from bergamill.vocab import sentence_piece
from bergamill.vocab.pieces import EOS, Vocab, Vocabs

_WARMING_SECONDS = 2


def _update(threads: int) -> Callable[[], object]:
    """Return a function that makes an update of the laptop preset's student."""
    runtime.prepare(threads, gpus=0)
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=5)) for _ in range(5000)]
    vocabs = Vocabs.of([Vocab(sentence_piece.train(words, 4000, "identity", "bpe"))])
    sentences = [[*rng.choices(range(300, len(vocabs.src)), k=15), EOS] for _ in range(64)]
    batch = Batch.of([Example(ids, ids, [(place, place) for place in range(15)]) for ids in sentences])
    settings = student("small-deep", {})
    trainer = Trainer(build_model(settings.options, vocabs), settings, ProcessGroup(), vocabs)
    return lambda: trainer.update([batch])


@contextmanager
def _busy_processes(count: int) -> Iterator[None]:
    # Each ends by itself if the benchmark is killed.
    program = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100000))"
    processes = [subprocess.Popen([sys.executable, "-c", program]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _seconds_each(task: Callable[[], object], seconds: float) -> float:
    start = time.monotonic()
    calls = 0
    while time.monotonic() < start + seconds:
        task()
        calls += 1
    return (time.monotonic() - start) / calls


def main(cores: int, seconds: float) -> None:
    update = _update(cores)
    # The first call may compile.
    update()
    _seconds_each(update, min(seconds, _WARMING_SECONDS))
    times = []
    for count in (0, cores // 2, cores):
        with _busy_processes(count):
            times.append(_seconds_each(update, seconds))
    print(json.dumps(times))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
