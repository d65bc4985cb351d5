"""A job for each step that sees the whole corpus, and the made-up text that they work on."""

import pkgutil
import random
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.common import rows
from bergamill.config import settings
from bergamill.config.data_options import Limits
from bergamill.config.datasets import Places
from bergamill.config.experiment import HeldOut
from bergamill.text.streams import Row, count_lines, read_rows, write_lines, write_rows

LANGUAGES = ("en", "de")
_PAIR = settings.Languages(src="en", trg="de")
_ALIGNMENT = settings.AlignSettings(alignment_chunk_lines=None, alignment_effort=1, seed=1)
Files = dict[str, Path | list[Path]]


@dataclass(frozen=True)
class Job:
    # The step's name. A job without one makes up what a model or a user would give, and is not measured.
    step: str
    # As "module:function", so that a job's process loads no other step's libraries.
    function: str
    inputs: Files
    outputs: Files
    arguments: dict[str, Any] = field(default_factory=dict)

    def __call__(self) -> None:
        pkgutil.resolve_name(self.function)(**self.inputs, **self.outputs, **self.arguments)


def paths_of(files: Files) -> set[Path]:
    return {path for value in files.values() for path in (value if isinstance(value, list) else [value])}


def joined_pairs(count: int) -> Iterator[Row]:
    """Yield pairs that are two of Tatoeba's joined, of about 13 words a side. One in 50 repeats the one before."""
    real = rows("tatoeba/en-de.tsv.gz")
    rng = random.Random(0)
    for number in range(count):
        if number % 50 != 1:
            first, second = rng.choices(real, k=2)
        yield f"{first[0]} {second[0]}", f"{first[1]} {second[1]}"


def write_corpus(*, count: int, corpus: Path) -> None:
    write_rows(corpus, joined_pairs(count))


def write_with_names(*, corpus: Path, named: Path) -> None:
    """Give every third pair a new word. The words of a real corpus never stop growing, and Tatoeba's would."""
    rng = random.Random(0)

    def with_name(number: int, row: Row) -> Row:
        name = "" if number % 3 else "".join(rng.choices(string.ascii_lowercase, k=8)).title() + " "
        return name + row[0], name + row[1]

    write_rows(named, (with_name(number, row) for number, row in enumerate(read_rows(corpus))))


def write_stand_ins(*, corpus: Path, mono: Path, test: Path, reserved: Path) -> None:
    from bergamill.data.held_out import wordings

    write_lines(mono, (row[0] for row in read_rows(corpus)))
    write_rows(test, islice(read_rows(corpus), 1000))
    write_lines(reserved, wordings(islice(read_rows(corpus), 5000)))


def write_cross_entropies(*, corpus: Path, scores: Path) -> None:
    rng = random.Random(0)
    write_lines(scores, (f"{-rng.random():.4f}" for _ in range(count_lines(corpus))))


def write_diagonal_links(*, corpus: Path, links: Path) -> None:
    """Link each word to the one at its place, so that later steps can run on more than can be aligned in an hour."""
    diagonal = [f"{place}-{place}" for place in range(1000)]
    write_lines(links, (" ".join(diagonal[: min(len(text.split()) for text in row)]) for row in read_rows(corpus)))


def cleaning_job(text: Path, limits: Limits, threads: int) -> Job:
    chosen = settings.CleanSettings(key="corpus", languages=LANGUAGES, limits=(limits, limits))
    outputs: Files = {"cleaned": text.with_name("cleaned.zst"), "stats": text.with_name("stats")}
    arguments = {"settings": chosen, "threads": threads}
    return Job("clean_dataset", "bergamill.data.cleaning.step:run", {"text": text}, outputs, arguments)


def all_jobs(folder: Path, count: int, threads: int) -> list[Job]:
    """Return the jobs for a corpus of `count` pairs, each after those that make its inputs."""
    from benchmarks.training import student

    def files(text: str) -> Files:
        """Read `argument=name` for a file, and `argument=[name,name]` for a list of them."""
        named = (item.split("=") for item in text.split())
        return {
            key: [folder / name for name in value.strip("[]").split(",")] if "[" in value else folder / value
            for key, value in named
        }

    def job(step: str, function: str, inputs: str, outputs: str, **arguments: Any) -> Job:
        package = "bergamill." if step else f"{__name__}:"
        return Job(step, package + function, files(inputs), files(outputs), arguments)

    source = settings.ImportSettings(key="file_corpus.tsv.zst", pair=_PAIR, languages=LANGUAGES)
    test_set = settings.HoldOutSettings(role="test", held_out=HeldOut(), src="en")
    vocab = settings.VocabSettings(
        spm_vocab_size=32000, may_shrink=True, spm_sample_size=None, spm_norm_rule="corpus", seed=1
    )
    # fmt: off
    return [
        job("", "write_corpus", "", "corpus=corpus.tsv.zst", count=count),
        job("import_dataset", "data.importing:run", "", "text=imported.zst stats=stats",
            settings=source, places=Places(folder, {})),
        job("", "write_stand_ins", "corpus=imported.zst", "mono=mono.zst test=test.zst reserved=reserved"),
        job("analyze_dataset", "data.analysis:run", "text=imported.zst", "table=table chart=chart.svg summary=summary",
            settings=settings.TextSettings(key="corpus", languages=LANGUAGES)),
        cleaning_job(folder / "imported.zst", Limits(), threads),
        job("hold_out", "data.held_out:hold_out", "corpora=[cleaned.zst]", "pairs=held-out.zst", settings=test_set),
        job("reserve_sentences", "data.held_out:reserve", "corpora=[cleaned.zst]", "reserved=held-out-wordings",
            settings=settings.ReserveSettings(listed=(), held_out=(test_set,), languages=LANGUAGES),
            places=Places(folder, {})),
        job("merge_parallel", "data.merging:merge_parallel", "parts=[cleaned.zst] reserved=reserved",
            "merged=merged.zst stats=stats", settings=settings.MergeSettings(seed=1)),
        job("merge_mono", "data.merging:merge_mono", "parts=[mono.zst] parallel=[test.zst] reserved=reserved",
            "merged=merged-mono.zst stats=stats", settings=settings.MergeSettings(seed=1)),
        job("check_overlap", "data.overlap:run", "corpus=merged.zst sets=[test.zst]", "passed=passed",
            settings=settings.OverlapSettings(held_out="", languages=LANGUAGES)),
        job("", "write_with_names", "corpus=merged.zst", "named=named.zst"),
        job("weigh_sources", "data.weighting:run", "corpora=[named.zst]", "weights=weights.npy",
            settings=settings.WeightSettings(weights=(1.5,))),
        job("split_for_teacher", "text.shards:split", "corpora=[named.zst]", "shards=[1.zst,2.zst]"),
        job("learn_scorer", "data.scoring.step:learn", "corpora=[named.zst]", "scorer=scorer.npz",
            settings=settings.SampleSettings(seed=1)),
        job("score_pairs", "data.scoring.step:score", "shard=named.zst scorer=scorer.npz", "scores=scores.zst",
            threads=threads),
        job("apply_threshold", "data.scoring.step:apply_threshold", "pairs=named.zst scores=scores.zst",
            "kept=kept.zst stats=stats", settings=settings.ThresholdSettings(key="corpus", threshold=0.01)),
        job("keep_fluent", "data.scoring.step:keep_fluent", "text=mono.zst corpora=[named.zst]",
            "kept=fluent.zst stats=stats", threads=threads,
            settings=settings.FluencySettings(key="mono", threshold=0.01, column=0, seed=1)),
        job("make_vocab", "vocab.training:run", "corpus=named.zst", "vocabs=[vocab.spm]", settings=vocab),
        job("align_first_shard", "align.corpus:run", "corpora=[named.zst]", "links=words.zst new_priors=priors",
            settings=_ALIGNMENT, threads=threads),
        job("", "write_diagonal_links", "corpus=named.zst", "links=links.zst"),
        job("join_links", "align.corpus:join", "corpus=named.zst links=[links.zst]", "aligned=aligned.zst stats=stats"),
        job("encode_for_student", "nmt.train.encoded.encoding_job:run", "corpus=aligned.zst vocabs=[vocab.spm]",
            "shards=shards", threads=threads,
            settings=settings.EncodeSettings(training=student("tiny", {}, "production"), min_lines=1)),
        job("join_translations", "data.distillation:join", "shards=[1.zst,2.zst] translated=[1.zst,2.zst]",
            "corpus=distilled.zst stats=stats", settings=settings.JoinSettings(pair=_PAIR)),
        job("", "write_cross_entropies", "corpus=merged.zst", "scores=entropies.zst"),
        job("cut_worst", "data.distillation:cut", "shards=[merged.zst] scores=[entropies.zst]",
            "corpus=cut.zst stats=stats", settings=settings.CutSettings(cefilter_drop=0.05)),
        job("make_shortlist", "bergamot.shortlist:run", "corpora=[aligned.zst] vocabs=[vocab.spm]",
            "shortlist=shortlist", threads=threads),
    ]
    # fmt: on


def needed_for(steps: set[str], jobs: list[Job]) -> list[Job]:
    """Return the jobs of these steps, with those that make their inputs. The first job makes the corpus."""
    wanted: set[Path] = set()
    needed = []
    for job in reversed(jobs[1:]):
        if job.step in steps or wanted & paths_of(job.outputs):
            needed.append(job)
            wanted |= paths_of(job.inputs)
    return [jobs[0], *reversed(needed)]
