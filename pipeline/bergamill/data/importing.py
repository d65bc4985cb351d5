"""Turn a dataset, wherever it is, into rows with one field for each of its languages."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from bergamill.config.datasets import Dataset, Places
from bergamill.config.settings import ImportSettings
from bergamill.data import catalogues, fetching
from bergamill.data.decoding import is_undecoded, user_lines
from bergamill.data.tables import table_pairs
from bergamill.errors import UserError
from bergamill.text.sampling import sample_rows
from bergamill.text.streams import Row, one_line, write_rows
from bergamill.text.tally import KEPT, write_tally

log = logging.getLogger(__name__)


def side_by_side(src: Iterable[str], trg: Iterable[str], names: list[str]) -> Iterator[Row]:
    """Blank lines at the very end of one side are the only difference in length that shifts nothing."""
    counts, surplus = [0, 0], False
    for pair in zip_longest(src, trg):
        if None not in pair:
            yield pair
        else:
            surplus = surplus or any(line and line.strip() for line in pair)
        counts = [count + (line is not None) for count, line in zip(counts, pair, strict=True)]
    if surplus:
        raise UserError(
            f"{names[0]} has {counts[0]} lines and {names[1]} has {counts[1]}, so they cannot be paired."
            " Look for a stray blank line or a sentence broken over two lines."
        )


def _file_rows(dataset: Dataset, settings: ImportSettings, places: Places, tally: Counter[str]) -> Iterator[Row]:
    names = dataset.locations(settings.languages)
    with tempfile.TemporaryDirectory() as scratch:
        sides = []
        for number, name in enumerate(names):
            path = dataset.local_path(name, places)
            if path is None:
                fetching.download(name, path := Path(scratch) / str(number))
            sides.append(user_lines(path, name))
        if len(settings.languages) == 1:
            yield from ((line,) for line in sides[0])
        elif len(sides) == 2:
            yield from side_by_side(sides[0], sides[1], names)
        else:
            yield from table_pairs(sides[0], names[0], settings.languages, tally)


def _wheel_rows(dataset: Dataset, settings: ImportSettings) -> Iterator[Row]:
    english = catalogues.MESSAGE_LANGUAGE
    other = settings.pair.trg if settings.pair.src == english else settings.pair.src
    for message, translation in catalogues.messages(fetching.wheel(dataset.name), other):
        yield [message if code == english else translation for code in settings.languages]


def import_rows(settings: ImportSettings, places: Places, tally: Counter[str]) -> Iterator[Row]:
    dataset = Dataset.parse(settings.key)
    rows = (
        _wheel_rows(dataset, settings) if dataset.importer == "pypi" else _file_rows(dataset, settings, places, tally)
    )
    for row in rows:
        fields = [one_line(field) for field in row]
        if any(map(is_undecoded, fields)):
            tally["invalid-utf-8"] += 1
        elif not all(fields):
            tally["empty"] += 1
        else:
            tally[KEPT] += 1
            yield fields
    if not tally[KEPT]:
        raise UserError(f"{settings.key} holds no text. Check the file, or take it out of the config.")
    for reason, cause in (("columns", "have too few or too many tabs"), ("invalid-utf-8", "are not valid UTF-8")):
        if tally[reason]:
            log.warning("%s: %d lines %s, and are left out.", settings.key, tally[reason], cause)


def run(*, settings: ImportSettings, places: Places, text: Path, stats: Path) -> None:
    tally: Counter[str] = Counter()
    written = write_rows(text, sample_rows(import_rows(settings, places, tally), settings.max_sentences, settings.key))
    tally["not-sampled"], tally[KEPT] = tally[KEPT] - written, written
    write_tally(stats, tally)
