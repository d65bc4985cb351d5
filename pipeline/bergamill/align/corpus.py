"""The align step: link the words of a shard, and add all shards' links to their corpus."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from bergamill.align.eflomal import Aligner
from bergamill.align.links import format_links
from bergamill.config.settings import AlignSettings
from bergamill.text.losses import warn_of_losses
from bergamill.text.streams import Row, read_lines, read_rows, write_lines, write_rows
from bergamill.text.tally import KEPT, Tally


def run(
    *,
    settings: AlignSettings,
    corpora: list[Path],
    links: Path,
    priors: Path | None = None,
    new_priors: Path | None = None,
    threads: int = 1,
) -> None:
    """Write the links of one shard."""
    aligner = Aligner(settings, threads)
    found = aligner.links_learning_priors(corpora, new_priors) if new_priors else aligner.links(corpora, priors)
    write_lines(links, map(format_links, found))


def with_links(corpora: list[Path], shards: list[Path]) -> Iterator[Row]:
    """Yield each pair with its links as a third field. Line n is in shard n modulo the number of shards."""
    readers = [(shard, read_lines(shard)) for shard in shards]
    for (src, trg), (shard, reader) in zip(read_rows(*corpora), cycle(readers)):
        links = next(reader, None)
        if links is None:
            raise ValueError(f"{shard} has fewer lines than its part of {corpora[0]}.")
        yield src, trg, links
    for shard, reader in readers:
        if next(reader, None) is not None:
            raise ValueError(f"{shard} has more lines than its part of {corpora[0]}.")


def join(*, corpus: Path, links: list[Path], aligned: Path, stats: Path) -> None:
    """Write the corpus with its links. A pair without links keeps its line here, and training leaves it out."""
    tally = Tally()

    def count_row(row: Row) -> Row:
        tally.count(KEPT if row[2] else "no-links", row[:2])
        return row

    write_rows(aligned, map(count_row, with_links([corpus], links)))
    tally.write(stats)
    warn_of_losses(f"Aligning {corpus.name}", tally.counts)
