"""Run eflomal, a bounded chunk at a time, and symmetrise its links."""

import math
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bergamill.align.links import Link, parse_links, symmetrise
from bergamill.config.settings import CHUNK_CHARACTERS, AlignSettings, sampler_count
from bergamill.text.atomic import atomic_path, write_text
from bergamill.text.sampling import lines_within, sample_rows
from bergamill.text.streams import Row, batched, block_of, block_writer, count_lines, read_lines, read_rows
from bergamill.text.words import words
from bergamill.toolchain.environments import EFLOMAL


@dataclass(frozen=True)
class Aligner:
    """Links the words of one shard of a corpus."""

    settings: AlignSettings
    threads: int = 1

    def _shard_rows(self, corpora: list[Path]) -> Iterator[Row]:
        return islice(read_rows(*corpora), self.settings.shard - 1, None, self.settings.alignment_shards)

    def _sizes(self, corpora: list[Path]) -> tuple[int, int]:
        """Return the lines of the shard, and of a chunk."""
        lines = len(range(self.settings.shard - 1, count_lines(*corpora), self.settings.alignment_shards))
        lengths = (len(src) + len(trg) for src, trg, *_ in self._shard_rows(corpora))
        return lines, self.settings.alignment_chunk_lines or lines_within(CHUNK_CHARACTERS, lengths)

    def links(self, corpora: list[Path], priors: Path | None) -> Iterator[set[Link]]:
        """Yield the links of each pair of the shard, in order. A pair with 1,024 words or more on a side has none."""
        lines, chunk_lines = self._sizes(corpora)
        # Chunks are of one size, since a small last one would have little to learn from.
        chunks = math.ceil(lines / chunk_lines)
        pairs = self._shard_rows(corpora)
        for _ in range(chunks):
            with tempfile.TemporaryDirectory() as scratch:
                # eflomal makes more passes over less text. With priors, a chunk needs only as many as the whole would.
                share_of_passes = chunks**-0.5 if priors else 1
                self._align(islice(pairs, math.ceil(lines / chunks)), Path(scratch), priors, share_of_passes)
                yield from _read_symmetric_links(Path(scratch))

    def links_learning_priors(self, corpora: list[Path], priors: Path) -> Iterator[set[Link]]:
        """Yield what `links` does, and write priors from a sample of one chunk. They keep all chunks consistent."""
        lines, chunk_lines = self._sizes(corpora)
        if not lines:
            write_text(priors, "")
            return
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            sample_size = chunk_lines if lines > chunk_lines else None
            self._align(sample_rows(self._shard_rows(corpora), sample_size, self.settings.seed), folder, None)
            with atomic_path(priors) as partial:
                self._run("eflomal-makepriors", folder, "--priors", str(partial))
            if sample_size:
                yield from self.links(corpora, priors)
            else:
                # The sample was the whole shard, which is therefore aligned already.
                yield from _read_symmetric_links(folder)

    def _align(self, pairs: Iterable[Row], folder: Path, priors: Path | None, share_of_passes: float = 1) -> None:
        """Write the pairs' words into a folder, and have eflomal write the links of both directions beside them."""
        with block_writer(folder / "source") as write_src, block_writer(folder / "target") as write_trg:
            for block in batched(pairs, 1000):
                for side, write in enumerate((write_src, write_trg)):
                    write(block_of([[" ".join(words(pair[side]))] for pair in block]))
        effort = self.settings.alignment_effort
        options = ["--length", str(effort * share_of_passes), "--n-samplers", str(sampler_count(effort))]
        if priors:
            options += ["--priors", str(priors)]
        self._run("eflomal-align", folder, *options)

    def _run(self, program: str, folder: Path, *options: str) -> None:
        # The two programs agree on the short flags alone.
        names = {"-s": "source", "-t": "target", "-f": "forward-links", "-r": "reverse-links"}
        files = [f"{flag}{folder / name}" for flag, name in names.items()]
        variables = os.environ | {"OMP_NUM_THREADS": str(self.threads), "PYTHONUTF8": "1"}
        subprocess.run([EFLOMAL.program(program), *files, *options], check=True, env=variables)


def _read_symmetric_links(folder: Path) -> Iterator[set[Link]]:
    # The source is read too, so that a file with too few lines is an error.
    files = (read_lines(folder / name) for name in ("source", "forward-links", "reverse-links"))
    for _, forward, reverse in zip(*files, strict=True):
        yield symmetrise(parse_links(forward), parse_links(reverse))
