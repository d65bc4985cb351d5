"""Exchange the sides of parallel text, for the reverse direction of a run that has both."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from bergamill.config.datasets import Dataset, Places
from bergamill.config.settings import SwapTestSettings
from bergamill.data import variants
from bergamill.data.importing import original_rows
from bergamill.text.streams import Row, read_rows, write_rows
from bergamill.text.tally import Tally


def swapped_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield each pair with its sides exchanged. A score after them stays."""
    for src, trg, *rest in rows:
        yield trg, src, *rest


def swap(*, pairs: Path, swapped: Path) -> None:
    write_rows(swapped, swapped_rows(read_rows(pairs)))


def swap_test_set(*, settings: SwapTestSettings, places: Places, pairs: Path, swapped: Path) -> None:
    """Exchange the sides of a dev or test set. An aug- variant is made anew, to keep typos out of the references."""
    imported = settings.augmented
    modifier = Dataset.parse(imported.key).modifier if imported else None
    if not imported or not modifier:
        swap(pairs=pairs, swapped=swapped)
        return
    rows = list(swapped_rows(original_rows(imported, places, Tally())))
    write_rows(swapped, variants.variant(rows, modifier, imported.pair.trg, imported.pair.src))
