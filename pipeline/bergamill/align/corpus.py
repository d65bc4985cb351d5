"""The align step: add word links to a corpus, as its third field."""

from collections.abc import Iterator
from pathlib import Path

from bergamill.align.eflomal import Aligner
from bergamill.align.links import format_links
from bergamill.config.settings import AlignSettings
from bergamill.text.streams import Row, read_rows, write_rows
from bergamill.text.tally import KEPT, Tally
from bergamill.text.words import words


def run(
    *,
    settings: AlignSettings,
    corpus: Path,
    aligned: Path,
    stats: Path,
    priors: Path | None = None,
    new_priors: Path | None = None,
    threads: int = 1,
) -> None:
    """A pair without links keeps its line here, and is left out when training reads the corpus."""
    aligner = Aligner(settings, (words, words), threads)
    found = aligner.links_learning_priors([corpus], new_priors) if new_priors else aligner.links([corpus], priors)
    tally = Tally()

    def linked() -> Iterator[Row]:
        for pair, links in zip(read_rows(corpus), found, strict=True):
            tally.count(KEPT if links else "no-links", pair)
            yield *pair, format_links(links)

    write_rows(aligned, linked())
    tally.write(stats)
