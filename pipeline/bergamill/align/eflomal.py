"""Run eflomal, a bounded chunk at a time, and symmetrise its links."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bergamill.align.links import Link, parse_links, symmetrise
from bergamill.config.settings import AlignSettings
from bergamill.text.atomic import atomic_path, write_text
from bergamill.text.sampling import sample_rows
from bergamill.text.streams import Row, batched, block_of, block_writer, count_lines, read_lines, read_rows
from bergamill.toolchain.environments import EFLOMAL

Tokenizer = Callable[[str], list[str]]


@dataclass(frozen=True)
class Aligner:
    settings: AlignSettings
    tokenizers: tuple[Tokenizer, Tokenizer]
    threads: int = 1

    def _shard(self, corpora: list[Path]) -> Iterator[Row]:
        return islice(read_rows(*corpora), self.settings.shard - 1, None, self.settings.alignment_shards)

    def _lines(self, corpora: list[Path]) -> int:
        return len(range(self.settings.shard - 1, count_lines(*corpora), self.settings.alignment_shards))

    def links(self, corpora: list[Path], priors: Path | None) -> Iterator[set[Link]]:
        """One set for each pair of the shard, in order. It is empty for a pair with 1,024 tokens or more on a side."""
        pairs, chunk_lines = self._shard(corpora), self.settings.alignment_chunk_lines
        for _ in range(0, self._lines(corpora), chunk_lines):
            with tempfile.TemporaryDirectory() as scratch:
                self._align(islice(pairs, chunk_lines), Path(scratch), priors)
                yield from _symmetrised(Path(scratch))

    def links_learning_priors(self, corpora: list[Path], priors: Path) -> Iterator[set[Link]]:
        """Also write priors, from a sample of one chunk's size. They keep later chunks consistent."""
        lines, chunk_lines = self._lines(corpora), self.settings.alignment_chunk_lines
        if not lines:
            write_text(priors, "")
            return
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            sample_size = chunk_lines if lines > chunk_lines else None
            self._align(sample_rows(self._shard(corpora), sample_size, self.settings.seed), folder, None)
            with atomic_path(priors) as partial:
                self._run("eflomal-makepriors", folder, "--priors", str(partial))
            yield from self.links(corpora, priors) if sample_size else _symmetrised(folder)

    def _align(self, pairs: Iterable[Row], folder: Path, priors: Path | None) -> None:
        with block_writer(folder / "source") as write_src, block_writer(folder / "target") as write_trg:
            for block in batched(pairs, 1000):
                for side, write in enumerate((write_src, write_trg)):
                    write(block_of([[" ".join(self.tokenizers[side](pair[side]))] for pair in block]))
        options = ["--length", str(self.settings.alignment_effort), *(["--priors", str(priors)] if priors else [])]
        self._run("eflomal-align", folder, *options)

    def _run(self, program: str, folder: Path, *options: str) -> None:
        # The two programs agree on the short flags alone.
        files = [f"-{name[0]}{folder / name}" for name in ("source", "target", "forward-links", "reverse-links")]
        variables = os.environ | {"OMP_NUM_THREADS": str(self.threads), "PYTHONUTF8": "1"}
        subprocess.run([EFLOMAL.program(program), *files, *options], check=True, env=variables)


def _symmetrised(folder: Path) -> Iterator[set[Link]]:
    files = (read_lines(folder / name) for name in ("source", "forward-links", "reverse-links"))
    for _, forward, reverse in zip(*files, strict=True):
        yield symmetrise(parse_links(forward), parse_links(reverse))
