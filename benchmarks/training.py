"""How fast whole training jobs are, and whether they wait for data."""

import time
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks import multi30k
from benchmarks.common import ROOT, show, timed
from benchmarks.processes import cpu_seconds
from bergamill.config.options import Training
from bergamill.config.presets import SHAPE_KEYS, STUDENT_SHAPES, read_preset
from bergamill.config.schema import Augmentation
from bergamill.config.settings import Languages, Stage, TrainSettings
from bergamill.nmt.batches import Batch, Example
from bergamill.nmt.train import training_job
from bergamill.nmt.train.batch_stream import BatchStream
from bergamill.nmt.train.examples import batch_block
from bergamill.nmt.train.feed import open_feed
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.trainer import Trainer
from bergamill.text.atomic import read_json
from bergamill.toolchain.environments import EFLOMAL, OPUSTRAINER
from bergamill.vocab.pieces import EOS, Vocabs

# A student like the laptop preset's. It is fixed, so that two versions do the same work.
_OPTIONS = {
    "transformer-decoder-autoreg": "rnn", "optimizer": "muon", "learn-rate": 0.004, "adam-rate-factor": 2,
    "lr-warmup": 50, "lr-decay-linear": True, "weight-decay": 0.2, "label-smoothing": 0.1, "clip-norm": 1,
    "mini-batch-words": 1200, "maxi-batch": 50, "guided-alignment-weight": 0.1,
}  # fmt: skip
_AUGMENTATION = {"title-case": 0.005, "remove-end-punct": 0.05, "typos": 0.01, "noise": 0.0005, "inline-noise": 0.005}
_UPDATES = 1000


def student(name: str, changes: dict[str, Any], preset: str = "laptop", seed: int = 1) -> TrainSettings:
    chosen = read_preset(preset)
    shape = dict(zip(SHAPE_KEYS, STUDENT_SHAPES[name], strict=True)) | {"transformer-decoder-autoreg": "rnn"}
    return TrainSettings(
        options=Training.model_validate(shape | chosen["marian-args"]["training-student"] | changes),
        stages=(Stage(name="train", mix={"parallel": 1}, until="parallel"),),
        augmentation=Augmentation.model_validate(chosen["experiment"]["augmentation"]),
        best_model="chrf",
        seed=seed,
        pair=Languages(src="en", trg="de"),
    )


def warm_up(folder: Path) -> None:
    """Build the tools and compile the loops, which a machine does only once."""
    for tool in (OPUSTRAINER, EFLOMAL):
        tool.program("python")
    vocabs = Vocabs.load([folder / "vocab.spm"])
    for precision in ("mixed", "float32"):
        settings = student("micro", {"precision": precision})
        trainer = Trainer(training_job.initial_model(settings, vocabs, None), settings, ProcessGroup())
        trainer.update([Batch.of([Example([5, EOS], [5, EOS], [(0, 0)])])])


def small_options(updates: int, precision: str) -> dict[str, Any]:
    """Return the options of a training that validates once, at its end."""
    length = {"after-batches": updates, "valid-freq": updates, "save-freq": updates, "precision": precision}
    return dict(zip(SHAPE_KEYS, STUDENT_SHAPES["small"], strict=True)) | _OPTIONS | length


def throughput(folder: Path, against: Path | None, precisions: list[str], scale: float) -> None:
    """Time the same job in this version and in another, from the start of Python to the model's file."""
    updates = max(1, round(_UPDATES * scale))
    checkouts = {"this version": ROOT} | ({"the other": against} if against else {})
    for precision in precisions:
        options = small_options(updates, precision)
        programs = [
            multi30k.job_program(
                options, folder / "linked.tsv", folder / f"{name} {precision}", checkout, augmentation=_AUGMENTATION
            )
            for name, checkout in checkouts.items()
        ]
        seconds = cpu_seconds(*programs)
        for name, program, taken in zip(checkouts, programs, seconds, strict=True):
            scores = read_json(program.log.with_name("record.json"))["validations"][-1]
            figures = f"dev chrF {scores['chrf']:.1f}, cross-entropy {scores['ce-mean-words']:.3f}"
            show(f"{updates} updates, {precision}, {name}", f"{taken:.0f} CPU s; {figures}")
        if against:
            show("", f"{seconds[1] / seconds[0]:.2f} times as fast")


def data_supply(folder: Path) -> None:
    """Measure the wait for batches."""
    vocabs = Vocabs.load([folder / "vocab.spm"])
    linked = folder / "linked.tsv"
    settings = student("small", {})
    trainer = Trainer(training_job.initial_model(settings, vocabs, None), settings, ProcessGroup())
    waited = 0.0
    with open_feed(settings, {"parallel": linked}) as feed, closing(BatchStream(feed, vocabs, settings, 1)) as stream:
        stream.take(1)
        with timed() as took:
            for _ in range(130):
                start = time.perf_counter()
                batches = stream.take(1)
                waited += time.perf_counter() - start
                trainer.update(batches)
    show("Waiting for data, laptop student", f"{waited / took.seconds:.1%} of training time")

    settings = student("tiny", {"maxi-batch": 30}, "production")
    with open_feed(settings, {"parallel": linked}) as feed, closing(feed.blocks(None)) as blocks:
        next(blocks)
        with timed() as feeding:
            taken = list(islice(blocks, 6))
    with timed() as batching:
        batch_block(taken[0], vocabs, settings)
    rates = sum(len(block.lines) for block in taken) / feeding.seconds, len(taken[0].lines) / batching.seconds
    show(
        "Lines a second, production student",
        "{:,.0f} from OpusTrainer; {:,.0f} for each batching worker".format(*rates),
    )
