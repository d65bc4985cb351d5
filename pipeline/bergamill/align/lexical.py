"""The shortlist step: which target pieces each source piece can turn into."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from bergamill.align.eflomal import Aligner
from bergamill.align.links import Link
from bergamill.bergamot.shortlist_file import BEST, shortlist_bytes
from bergamill.config.settings import AlignSettings
from bergamill.text.atomic import write_bytes
from bergamill.text.streams import read_rows
from bergamill.vocab.pieces import EOS, Vocab, Vocabs


def candidates(pairs: Iterable[tuple[Sequence[int], Sequence[int], Iterable[Link]]], src_size: int) -> list[list[int]]:
    """For every source id, seen or not, the target ids that it is most often linked to."""
    counts: list[Counter[int]] = [Counter() for _ in range(src_size)]
    for src, trg, links in pairs:
        for i, j in links:
            counts[src[i]][trg[j]] += 1
        # Every source ends with EOS, so its list is always open. It gets the commonest pieces: articles and
        # endings often have no source word, and the engine's own first ids are only reserved symbols.
        counts[EOS].update(trg)
    return [sorted(piece for piece, _ in linked.most_common(BEST)) for linked in counts]


def _ids(vocab: Vocab, text: str) -> list[int]:
    return vocab.encode([text])[0][:-1]


def _tokens(vocab: Vocab, text: str) -> list[str]:
    # Ids and not pieces, because eflomal would fold the case of those.
    return list(map(str, _ids(vocab, text)))


def run(*, settings: AlignSettings, corpora: list[Path], vocabs: list[Path], shortlist: Path, threads: int = 1) -> None:
    src_vocab, trg_vocab = Vocabs.load(vocabs)
    aligner = Aligner(settings, (partial(_tokens, src_vocab), partial(_tokens, trg_vocab)), threads)
    with tempfile.TemporaryDirectory() as scratch:
        found = aligner.links_learning_priors(corpora, Path(scratch) / "priors")
        pairs = (
            (_ids(src_vocab, src), _ids(trg_vocab, trg), links)
            for (src, trg), links in zip(read_rows(*corpora), found, strict=True)
        )
        write_bytes(shortlist, shortlist_bytes(candidates(pairs, len(src_vocab))))
