"""Dev and test sentences: choosing them from the corpus, and recognising them in other text."""

import heapq
import logging
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import regex

from bergamill.config.datasets import HELD_OUT_SHARE, Places
from bergamill.config.languages import language
from bergamill.config.schema import HeldOut
from bergamill.config.settings import HoldOutSettings, ReserveSettings
from bergamill.data.cleaning.escapes import unescape
from bergamill.data.importing import original_rows
from bergamill.data.sentences import split_sentences
from bergamill.errors import UserError
from bergamill.text.hashing import hash64
from bergamill.text.streams import Row, count_lines, read_lines, read_rows, write_lines, write_rows
from bergamill.text.tally import Tally
from bergamill.text.words import count_words

log = logging.getLogger(__name__)
_NOT_LETTER_OR_DIGIT = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_ASCII_MARKS = bytes(point for point in range(128) if not chr(point).isalnum())


def wording(text: str) -> str:
    """Return text without its case, spacing and punctuation, so that near-duplicates compare equal."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    # Deleting bytes is much faster than a pattern, and most text needs no more.
    bare = folded.encode().translate(None, _ASCII_MARKS).decode()
    if not bare.isalnum():
        bare = _NOT_LETTER_OR_DIGIT.sub("", bare)
    return bare or text


class Reserved:
    """The dev and test sentences, which nothing may be trained on."""

    def __init__(self, wordings: Iterable[str]) -> None:
        self._wordings = set(wordings)

    @classmethod
    def read(cls, path: Path) -> "Reserved":
        return cls(read_lines(path))

    def holds_any(self, texts: Row) -> bool:
        """Return whether any of the texts has the wording of a reserved sentence."""
        return not self._wordings.isdisjoint(map(wording, texts))


def wordings(rows: Iterable[Row], languages: tuple[str, ...] = ()) -> list[str]:
    """Return the wording of every text, as it is and as cleaning would unescape it in training text.

    With the rows' languages, each sentence of a text counts too, since import splits mono text.
    """
    found: set[str] = set()
    for row in rows:
        unescaped = list(map(unescape, row))
        found.update(map(wording, [*row, *unescaped]))
        for text, code in zip(unescaped, languages, strict=False):
            found.update(map(wording, split_sentences(text, code)))
    return sorted(found)


class _Candidate(NamedTuple):
    """A pair that may be held out. Of two candidates, the greater is preferred."""

    is_long_enough: bool
    negated_hash: int
    pair: Row


def choose(pairs: Iterable[Row], half: int, held_out: HeldOut, has_spaces: bool) -> list[Row]:
    """Return the pairs whose sources have the lowest hashes, preferring those that are long enough.

    The hash also puts each source in half 0 or 1. Dev and test sets take from different halves, so they never
    share a source, and neither depends on whether the other is held out.
    """
    heap: list[_Candidate] = []
    hashes_in_heap: set[int] = set()
    for src, *others in pairs:
        source_hash = hash64(wording(src))
        if source_hash % 2 != half or source_hash in hashes_in_heap:
            continue
        is_long_enough = count_words(src, has_spaces) >= held_out.min_words
        heapq.heappush(heap, _Candidate(is_long_enough, -source_hash, (src, *others[:1])))
        hashes_in_heap.add(source_hash)
        if len(heap) > held_out.size:
            worst = heapq.heappop(heap)
            hashes_in_heap.remove(-worst.negated_hash)
    return [candidate.pair for candidate in sorted(heap, reverse=True)]


def _choose_from_corpora(settings: HoldOutSettings, corpora: list[Path]) -> list[Row]:
    size = min(settings.held_out.size, int(HELD_OUT_SHARE * count_lines(*corpora)))
    limits = settings.held_out.model_copy(update={"size": size})
    half = 1 if settings.role == "test" else 0
    rows = (row[:1] for row in read_rows(*corpora)) if settings.is_mono else read_rows(*corpora)
    chosen = choose(rows, half, limits, language(settings.src).has_spaces)
    if not chosen:
        role = "mono-src" if settings.is_mono else "train"
        raise UserError(
            f"Too little of datasets.{role} is left after cleaning to hold out a {settings.role} set. The counts"
            " in stats/ show what was dropped. Add data."
        )
    return chosen


def _without_doubtful(chosen: list[Row], corpora: list[Path]) -> list[Row]:
    """Leave out the pairs that may have slipped. None takes their place, so `reserve` need not look for them too."""
    # The search needs Numba and SciPy, which the small install leaves out.
    from bergamill.data.aligning.drift import doubtful_rows

    candidates = set(chosen)
    found = (tuple(row[:2]) for corpus in corpora for row in doubtful_rows(read_rows(corpus)))
    doubtful = candidates.intersection(found)
    # Where most rows are in doubt, neighbouring lines are too alike for the search to tell anything.
    if len(doubtful) > len(chosen) / 2:
        return chosen
    log.info("%d of %d pairs are left out, since their lines may have slipped.", len(doubtful), len(chosen))
    return [pair for pair in chosen if pair not in doubtful]


def hold_out(*, settings: HoldOutSettings, corpora: list[Path], pairs: Path) -> None:
    """Write a dev or test set that is taken from the training corpora."""
    chosen = _choose_from_corpora(settings, corpora)
    write_rows(pairs, chosen if settings.is_mono else _without_doubtful(chosen, corpora))


def reserve(*, settings: ReserveSettings, places: Places, corpora: list[Path], reserved: Path) -> None:
    """Write the wordings of all dev and test sentences, for merging to leave out.

    The sets are imported and chosen again here, so that the graph has no path from a test set to a model.
    """
    rows: list[Row] = []
    for dataset in settings.listed:
        rows += original_rows(dataset, places, Tally())
    for held_out in settings.held_out:
        rows += _choose_from_corpora(held_out, corpora)
    write_lines(reserved, wordings(rows, settings.languages))
