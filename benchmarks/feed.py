"""Both feeds, for the production student, in CPU time: python -m benchmarks.feed

Word links are diagonal here, which costs about what real ones do.
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice, pairwise
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.common import pairs, show, timed
from benchmarks.training import student
from bergamill.config.settings import EncodeSettings
from bergamill.nmt.train.encoded import encoding_job
from bergamill.nmt.train.feed_choice import open_stream
from bergamill.text.streams import write_rows
from bergamill.text.words import words
from bergamill.vocab import sentence_piece
from bergamill.vocab.pieces import Vocabs

_SETTINGS = student("tiny", {}, "production")


class Supply(NamedTuple):
    """What a feed gave a trainer, and what that cost."""

    pieces: int
    cpu_seconds: float
    # By how much the process and its children grew.
    megabytes: float


def _cpu_seconds() -> float:
    """Return the CPU time of this process, and of its children that have ended."""
    return sum(os.times()[:4])


def _write_corpus(folder: Path, lines: int, vocab_size: int) -> None:
    """Write Multi30k with two captions to a line, which is as long as a line from the web."""
    captions = pairs("multi30k/task1/raw/train.{}.gz")
    texts = (text for pair in captions for text in pair)
    (folder / "vocab.spm").write_bytes(sentence_piece.train(texts, vocab_size, "nmt_nfkc"))
    doubled = [(f"{first[0]} {second[0]}", f"{first[1]} {second[1]}") for first, second in pairwise(captions)]
    rows = (
        (*pair, " ".join(f"{place}-{place}" for place in range(min(len(words(text)) for text in pair))))
        for pair in islice(cycle(doubled), lines)
    )
    write_rows(folder / "corpus.tsv.zst", rows)


def _resident_bytes() -> int:
    own = psutil.Process()
    return sum(process.memory_info().rss for process in [own, *own.children()])


def _supply(corpus: Path, lines: int) -> Supply:
    """Take this many lines in batches, as a training job does. OpusTrainer's process and the start count too."""
    vocabs = Vocabs.load([corpus.with_name("vocab.spm")])
    at_rest = _resident_bytes()
    peak = at_rest
    pieces = 0
    with timed(_cpu_seconds) as took, open_stream(_SETTINGS, {"parallel": corpus}, vocabs, None, workers=1) as stream:
        while lines > 0:
            batches = list(stream.take(_SETTINGS.options.optimizer_delay))
            lines -= sum(len(batch.trg) for batch in batches)
            pieces += sum(batch.pieces for batch in batches)
            peak = max(peak, _resident_bytes())
    return Supply(pieces, took.seconds, (peak - at_rest) / 1e6)


def _show_supply(feed: str, corpus: Path, lines: int) -> float:
    """Measure in a new process, whose memory holds nothing of earlier work. Return the pieces of a CPU second."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        supply = pool.submit(_supply, corpus, lines).result()
    rate = supply.pieces / supply.cpu_seconds
    show(f"{feed}: in the training job", f"{rate:,.0f} target pieces a CPU second, in {supply.megabytes:,.0f} MB")
    return rate


def _encode(folder: Path, lines: int) -> float:
    """Encode the corpus once, and return the target pieces of a CPU second."""
    shards = folder / "corpus.shards"
    with timed(_cpu_seconds) as took:
        encoding_job.run(
            settings=EncodeSettings(training=_SETTINGS, min_lines=1),
            corpus=folder / "corpus.tsv.zst",
            vocabs=[folder / "vocab.spm"],
            shards=shards,
        )
    rate = _supply(shards, lines).pieces / took.seconds
    show("shards: encoding beforehand", f"{rate:,.0f} target pieces a CPU second")
    show("", f"{lines / took.seconds:,.0f} lines a CPU second, {shards.stat().st_size / lines:.0f} bytes a line")
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=100_000, help="of the corpus")
    parser.add_argument("--epochs", type=int, default=3, help="that each feed supplies")
    parser.add_argument("--vocab-size", type=int, default=16_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _write_corpus(folder, options.lines, options.vocab_size)
        encoding = _encode(folder, options.lines)
        streaming = _show_supply("shards", folder / "corpus.shards", options.epochs * options.lines)
        opustrainer = _show_supply("opustrainer", folder / "corpus.tsv.zst", options.epochs * options.lines)
    show("shards against opustrainer", f"{streaming / opustrainer:.1f} times as fast in the training job")
    # The epochs that read a draw share the time of its encoding.
    for reads in (1, 2, 5, 20):
        rate = 1 / (1 / (reads * encoding) + 1 / streaming)
        show("", f"{rate / opustrainer:.1f} times with the encoding, if a draw is read {reads} time(s)")


if __name__ == "__main__":
    main()
