"""Dev and test sentences: choosing them from the corpus, and recognising them in other text."""

import heapq
import unicodedata
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import regex

from bergamill.config.datasets import Places
from bergamill.config.languages import language
from bergamill.config.schema import HeldOut
from bergamill.config.settings import HoldOutSettings, ReserveSettings
from bergamill.data.cleaning.repairs import repair_text
from bergamill.data.importing import original_rows
from bergamill.errors import UserError
from bergamill.text.hashing import hash64
from bergamill.text.streams import Row, count_lines, read_lines, read_rows, write_lines, write_rows
from bergamill.text.tally import Tally
from bergamill.text.words import count_words

_NOT_WORDING = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_ASCII_MARKS = bytes(point for point in range(128) if not chr(point).isalnum())
_LARGEST_SHARE = 0.05


def wording(text: str) -> str:
    """What two sentences share if they differ only in case, spacing or punctuation."""
    # Bytes are much faster than a pattern, and most text needs no more.
    bare = unicodedata.normalize("NFKC", text).casefold().encode().translate(None, _ASCII_MARKS).decode()
    return (bare if bare.isalnum() else _NOT_WORDING.sub("", bare)) or text


class Reserved:
    """Sentences that nothing may be trained on."""

    def __init__(self, wordings: Iterable[str]) -> None:
        self._wordings = set(wordings)

    @classmethod
    def read(cls, path: Path) -> "Reserved":
        return cls(read_lines(path))

    def holds_any(self, texts: Row) -> bool:
        return not self._wordings.isdisjoint(map(wording, texts))


def wordings(rows: Iterable[Row]) -> list[str]:
    # Training text has been repaired by the time it is compared.
    return sorted({wording(form) for row in rows for text in row for form in (text, repair_text(text))})


def choose(pairs: Iterable[Row], half: int, held_out: HeldOut, has_spaces: bool) -> list[Row]:
    """The pairs whose sources hash lowest, long enough ones first. Each source belongs to one of two
    halves, so dev and test never share one, and neither depends on whether the other is held out."""
    heap: list[tuple[bool, int, Row]] = []
    taken: set[int] = set()
    for src, trg, *_ in pairs:
        key = hash64(wording(src))
        if key % 2 != half or key in taken:
            continue
        taken.add(key)
        heapq.heappush(heap, (count_words(src, has_spaces) >= held_out.min_words, -key, (src, trg)))
        if len(heap) > held_out.size:
            taken.remove(-heapq.heappop(heap)[1])
    return [pair for *_, pair in sorted(heap, reverse=True)]


def _held_out(settings: HoldOutSettings, corpora: list[Path]) -> list[Row]:
    size = min(settings.held_out.size, int(_LARGEST_SHARE * count_lines(*corpora)))
    limits = settings.held_out.model_copy(update={"size": size})
    chosen = choose(read_rows(*corpora), settings.role == "test", limits, language(settings.src).has_spaces)
    if not chosen:
        raise UserError(
            f"Too little of datasets.train is left after cleaning to hold out a {settings.role} set. The counts"
            " in stats/ show what was dropped. Add data."
        )
    return chosen


def hold_out(*, settings: HoldOutSettings, corpora: list[Path], pairs: Path) -> None:
    write_rows(pairs, _held_out(settings, corpora))


def reserve(*, settings: ReserveSettings, places: Places, corpora: list[Path], reserved: Path) -> None:
    """Makes the sets afresh, so that the graph has no path from a test set to a model."""
    listed = (row for dataset in settings.listed for row in original_rows(dataset, places, Tally()))
    held_out = (row for role in settings.held_out for row in _held_out(role, corpora))
    write_lines(reserved, wordings(chain(listed, held_out)))
