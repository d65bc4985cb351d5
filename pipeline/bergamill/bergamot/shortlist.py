"""The shortlist step: which target pieces each source piece can turn into."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bergamill.bergamot.corrected_shortlist import widen_shortlist
from bergamill.bergamot.link_counts import LinkCounts, count_row_links, total
from bergamill.bergamot.shortlist_file import BEST, read_shortlist, shortlist_bytes
from bergamill.nmt.models.pretrained_folder import SHORTLIST
from bergamill.text.atomic import write_bytes
from bergamill.text.parallel import ordered_map
from bergamill.text.streams import Row, batched, count_lines, read_rows
from bergamill.text.tally import with_progress
from bergamill.vocab.pieces import EOS, Vocabs

_BLOCK_LINES = 5000


def _count_block(block: tuple[int, list[Row]], vocabs: Vocabs) -> LinkCounts:
    number, rows = block
    return count_row_links(rows, vocabs, number)


def with_copies_and_capitals(
    lists: Sequence[Sequence[int]], src_pieces: Sequence[str], trg_pieces: Sequence[str]
) -> list[list[int]]:
    """Add what training teaches with made-up text, which the corpus does not show.

    Each piece may be copied. A piece in capitals may become, in capitals, all that its other forms may.
    """
    trg_ids = {piece: index for index, piece in enumerate(trg_pieces)}
    of_capitals: dict[str, set[int]] = defaultdict(set)
    for piece, listed in zip(src_pieces, lists, strict=True):
        if piece != piece.upper():
            of_capitals[piece.upper()].update(listed, lists[EOS])
    extended = []
    for piece, listed in zip(src_pieces, lists, strict=True):
        added = [piece, *(trg_pieces[index].upper() for index in of_capitals.get(piece, ()))]
        extended.append(sorted({*listed, *(trg_ids[each] for each in added if each in trg_ids)}))
    return extended


def run(
    *,
    corpora: list[Path],
    vocabs: list[Path],
    shortlist: Path,
    student: Path | None = None,
    corrections: Path | None = None,
    threads: int = 1,
) -> None:
    """Write the shortlist of an aligned corpus.

    It includes a pretrained student's own, or the model would forget every word that the new text lacks. An update
    has no aligned corpus, and only widens its student's for the `corrections`.
    """
    if student and corrections:
        widen_shortlist(student / SHORTLIST, corrections, Vocabs.load(vocabs), shortlist)
        return
    src_vocab, trg_vocab = Vocabs.load(vocabs)
    blocks = batched(with_progress(read_rows(*corpora), count_lines(*corpora)), _BLOCK_LINES)
    count_block = partial(_count_block, vocabs=Vocabs(src_vocab, trg_vocab))
    lists = total(ordered_map(count_block, enumerate(blocks), threads)).most_linked(BEST, len(src_vocab))
    lists = with_copies_and_capitals(lists, src_vocab.pieces(), trg_vocab.pieces())
    if student and (student / SHORTLIST).exists():
        older = read_shortlist((student / SHORTLIST).read_bytes(), len(src_vocab), len(trg_vocab))
        lists = [sorted({*new, *old}) for new, old in zip(lists, older, strict=True)]
    write_bytes(shortlist, shortlist_bytes(lists))
