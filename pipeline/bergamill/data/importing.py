"""Turn a dataset, wherever it is, into rows with one field for each of its languages."""

import importlib
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from bergamill.config.datasets import Dataset, Places
from bergamill.config.settings import ImportSettings
from bergamill.data import variants
from bergamill.data.cleaning.identification import wrong_language
from bergamill.data.formats.lines import is_undecoded
from bergamill.data.sources.request import Request
from bergamill.errors import UserError
from bergamill.text.hashing import file_sha256
from bergamill.text.sampling import sample_rows
from bergamill.text.streams import Row, write_rows
from bergamill.text.tally import KEPT, Tally

log = logging.getLogger(__name__)
# MODULE:FUNCTION under data.sources. Some are slow to import.
_IMPORTERS = {
    "file": "plain:file", "url": "plain:url", "opus": "plain:opus", "news-crawl": "plain:news_crawl",
    "flores": "plain:flores", "ntrex": "plain:ntrex", "tmx": "plain:pontoon", "pypi": "wheels:rows",
    "hplt": "hplt:rows", "hf": "hub:rows", "hfp": "hub:rows", "sacrebleu": "sacrebleu_sets:rows",
    "mtdata": "mtdata_index:rows",
}  # fmt: skip
_WORTH_A_WARNING = {"columns": "have too few or too many cells", "invalid-utf-8": "are not valid UTF-8"}


def sound_rows(rows: Iterable[Row], name: str, tally: Tally) -> Iterator[Row]:
    """With single spaces, and without those that are empty or not text."""
    for row in rows:
        fields = [" ".join(field.split()) for field in row]
        verdict = "invalid-utf-8" if is_undecoded("".join(fields)) else KEPT if all(fields) else "empty"
        if tally.count(verdict, fields):
            yield fields
    if not tally[KEPT]:
        found = ", ".join(f"{count} {reason}" for reason, count in tally.counts.most_common())
        raise UserError(
            f"{name} holds no usable text{f' (dropped: {found})' if found else ''}. Check the file, or take it"
            " out of the config."
        )
    for reason, cause in _WORTH_A_WARNING.items():
        if tally[reason]:
            example = " | ".join(tally.samples[reason][0])[:80]
            log.warning("%s: %d lines %s and are left out, such as %r.", name, tally[reason], cause, example)


def original_rows(settings: ImportSettings, places: Places, tally: Tally) -> Iterable[Row]:
    """Before the changes that an `aug-` variant makes."""
    module, _, function = _IMPORTERS[Dataset.parse(settings.key).importer].partition(":")
    importer = getattr(importlib.import_module(f"bergamill.data.sources.{module}"), function)
    rows = sound_rows(importer(Request(settings, places, tally)), settings.key, tally)
    return variants.chosen(rows, Dataset.parse(settings.key).modifier, settings.pair.src)


def import_rows(settings: ImportSettings, places: Places, tally: Tally) -> Iterable[Row]:
    rows, modifier = original_rows(settings, places, tally), Dataset.parse(settings.key).modifier
    return variants.variant(list(rows), modifier, settings.pair.src) if modifier else rows


def run(*, settings: ImportSettings, places: Places, text: Path, stats: Path) -> None:
    tally = Tally()
    rows = import_rows(settings, places, tally)
    if settings.for_scoring:
        # Such a set is never cleaned, and a swapped one would make every score meaningless.
        if not (rows := list(rows)):
            raise UserError(f"{settings.key} has no pair of one or two words. Take it out of the config.")
        if complaint := wrong_language(rows[:500], settings.languages):
            raise UserError(f"{settings.key}: {complaint}")
    written = write_rows(text, sample_rows(rows, settings.max_sentences, settings.key))
    added = max(0, written - tally[KEPT])
    tally.keep_only(written - added)
    tally.write(stats, dataset=settings.key, added=added, sha256=file_sha256(text))
