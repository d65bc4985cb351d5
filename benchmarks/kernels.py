"""What a CPU's own kernels gain over plain PyTorch, in whole training updates: python -m benchmarks.kernels

It counts wall time, so nothing else may run meanwhile.
"""

import argparse
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import torch.nn.functional as F

from benchmarks import multi30k
from benchmarks.common import show, timed
from benchmarks.training import student
from bergamill.config.presets import read_preset
from bergamill.config.settings import TrainSettings
from bergamill.nmt import runtime
from bergamill.nmt.batches import Batch
from bergamill.nmt.models import kernels, packed_layout, tight_layout
from bergamill.nmt.models.plain_layout import PlainLayout
from bergamill.nmt.models.tight_layout import TightLayout
from bergamill.nmt.train.batch_stream import BatchStream
from bergamill.nmt.train.feed import open_feed
from bergamill.nmt.train.process_group import ProcessGroup
from bergamill.nmt.train.trainer import Trainer
from bergamill.nmt.train.training_job import initial_model
from bergamill.toolchain import processor
from bergamill.vocab.pieces import Vocabs

_BATCHES = 5
_ROUNDS = 3
_PRESET = read_preset("laptop")


def _drawn_mask(like: torch.Tensor, rate: float) -> torch.Tensor:
    return torch.rand(like.shape).ge_(rate).div_(1 - rate)


# What takes the place of each piece, as arguments of `patch.object`.
_PLAIN: dict[str, list[tuple[Any, str, Any]]] = {
    "loops": [],
    "products": [(packed_layout, "linear", F.linear), (kernels, "_suits_onednn", lambda _: False)],
    "dropout": [(tight_layout, "dropout_mask", _drawn_mask), (kernels, "dropout_mask", _drawn_mask)],
}
_PEERS = {"all": list(_PLAIN), **{piece: [piece] for piece in _PLAIN}}


@contextmanager
def _plain(pieces: list[str]) -> Iterator[None]:
    with ExitStack() as stack:
        for piece in pieces:
            for replacement in _PLAIN[piece]:
                stack.enter_context(patch.object(*replacement))
        yield


def _settings(model: str, width: int, precision: str) -> TrainSettings:
    changes = {"dim-emb": width, "transformer-dim-ffn": 4 * width, "precision": precision}
    if model == "teacher":
        teacher = _PRESET["marian-args"]["training-teacher"] | {"transformer-decoder-autoreg": "self-attention"}
        changes = teacher | changes
    return student(_PRESET["experiment"]["student-model"], changes)


def _update_seconds(ours: Trainer, plain: Trainer, batches: list[Batch]) -> dict[str, float]:
    """Time our kernels and each peer in turns. The first round compiles kernels, and does not count."""
    variants = {"ours": [], **_PEERS}
    seconds: dict[str, list[float]] = {name: [] for name in variants}
    for _, (name, pieces) in product(range(1 + _ROUNDS), variants.items()):
        trainer = plain if "loops" in pieces else ours
        with _plain(pieces), timed() as took:
            for batch in batches:
                trainer.update([batch])
        seconds[name].append(took.seconds / len(batches))
    return {name: statistics.median(rounds[1:]) for name, rounds in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=["student", "teacher"], default=["student", "teacher"])
    parser.add_argument("--widths", type=int, nargs="+", default=[128, 256], help="the laptop preset's is 128")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    runtime.prepare(options.threads, gpus=0)
    precisions = {"bfloat16": "mixed"} if processor.bfloat16_is_faster() else {}
    precisions["float32"] = "float32"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        multi30k.write_data(folder)
        vocabs = Vocabs.load([folder / "vocab.spm"])
        settings = _settings("student", 128, "mixed")
        with (
            open_feed(settings, {"parallel": folder / "linked.tsv"}) as feed,
            closing(BatchStream(feed, vocabs, settings, workers=1)) as stream,
        ):
            batches = stream.take(_BATCHES)
    show("An update, and its gain over plain PyTorch in", "; ".join(_PEERS))
    for model, width, precision in product(options.models, options.widths, precisions):
        settings = _settings(model, width, precisions[precision])
        ours, plain = (
            Trainer(initial_model(settings, vocabs, None), settings, ProcessGroup(), vocabs, layout)
            for layout in (TightLayout, PlainLayout)
        )
        seconds = _update_seconds(ours, plain, batches)
        gains = "; ".join(f"{seconds[peer] / seconds['ours']:.2f}" for peer in _PEERS)
        show(f"{model}, width {width}, {precision}: {1000 * seconds['ours']:.0f} ms", gains)


if __name__ == "__main__":
    main()
