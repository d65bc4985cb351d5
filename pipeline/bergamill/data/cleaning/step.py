"""The clean step: repair a dataset's rows and drop those that break a rule, on all of a job's cores."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bergamill.config.data_options import LimitChanges
from bergamill.config.settings import CleanSettings
from bergamill.data.cleaning import opuscleaner
from bergamill.data.cleaning.escapes import unescape
from bergamill.data.cleaning.identification import (
    SAMPLE_ROWS,
    LanguageFault,
    in_likely_languages,
    sample_file,
    wrong_language,
)
from bergamill.data.cleaning.rules import Rules
from bergamill.errors import UserError
from bergamill.text.losses import warn_of_losses
from bergamill.text.parallel import ordered_map
from bergamill.text.sampling import reservoir
from bergamill.text.streams import Row, batched, block_of, block_writer, read_blocks, read_rows, rows_of, write_rows
from bergamill.text.tally import Tally

log = logging.getLogger(__name__)
_IF_MISTAKEN = "If the identifier is mistaken, set `cleaning: {skip: language}` for it under dataset-options."
# A block in which the language rule drops more than this share is looked at again, in stretches of this many rows.
_SUSPICIOUS_SHARE = 0.05
_STRETCH_ROWS = 200
_STRETCH_SAMPLE_STEP = 5
# One word tells nothing of its language, and may well take several to translate.
_DICTIONARY_LIMITS = LimitChanges(skip=("language", "ratio"), min_words=1)
# The rules learn a dataset's conventions from this many rows.
_LEARNING_ROWS = 2000
_NOTABLE_COPIED_SHARE = 0.15
_ENTRIES_IN_A_SAMPLE_LINE = 10


def _checks_language(settings: CleanSettings) -> bool:
    return not any("language" in limits.skip for limits in settings.limits)


def _without_foreign_stretches(rows: Sequence[Row], languages: tuple[str, ...], tally: Tally) -> list[Row]:
    """Drop the doubtful rows of each stretch that is in a wrong language. Each alone would pass the language rule."""
    remaining: list[Row] = []
    for stretch in batched(rows, _STRETCH_ROWS):
        if not wrong_language(stretch[::_STRETCH_SAMPLE_STEP], languages):
            remaining += stretch
            continue
        for row, is_likely in zip(stretch, in_likely_languages(stretch, languages), strict=True):
            if is_likely:
                remaining.append(row)
            else:
                tally.count("wrong-language", row)
    return remaining


def _clean_block(block: bytes, rules: Rules, settings: CleanSettings) -> tuple[bytes, Tally]:
    rows = rows_of(block)
    if b"&" in block:
        for row in rows:
            if "&" in row[0] or "&" in row[-1]:
                row[:] = map(unescape, row)
    kept, tally = rules(rows)
    if tally["language"] > _SUSPICIOUS_SHARE * len(rows) and _checks_language(settings):
        foreign = Tally()
        remaining = _without_foreign_stretches(rows, settings.languages, foreign)
        if foreign.total():
            kept, tally = rules(remaining)
            tally.add(foreign)
    return block_of(kept), tally


def learn_rules(settings: CleanSettings, sample: Sequence[Row]) -> Rules:
    """Return the rules for the dataset that `sample` is from, and tell the user what it shows."""
    if settings.is_dictionary:
        limits = tuple(map(_DICTIONARY_LIMITS.applied_to, settings.limits))
        settings = settings.model_copy(update={"limits": limits})
    rules = Rules(settings, [list(map(unescape, row)) for row in sample])
    for numbers in rules.running_numbers:
        log.warning(
            "%s: its %s lines start with running numbers, such as %r, and cleaning strips them. If they are part of"
            " the text, set `cleaning: {skip: numbers}` for it under dataset-options.",
            settings.key, settings.languages[numbers.column], numbers.example,
        )  # fmt: skip
    if _NOTABLE_COPIED_SHARE <= (rules.copied_share or 0) < 1:
        log.warning(
            "%s: in a usual pair, %.0f%% of the %s text repeats words of the %s, not counting names. A model will mix"
            " the languages as much. If it should not, give the dataset a lower `weight` under dataset-options.",
            settings.key, 100 * (rules.copied_share or 0), *settings.languages[::-1],
        )  # fmt: skip
    return rules


def _clean_with_rules(settings: CleanSettings, rules: Rules, text: Path, cleaned: Path, threads: int) -> Tally:
    tally = Tally()
    clean_block = partial(_clean_block, rules=rules, settings=settings)
    with block_writer(cleaned) as write:
        for block, counts in ordered_map(clean_block, read_blocks(text), threads):
            write(block)
            tally.add(counts)
    return tally


def _join_entries(entries: list[Row]) -> list[Row]:
    """Join a dictionary's entries into lines that are long enough to identify."""
    groups = batched(entries, _ENTRIES_IN_A_SAMPLE_LINE)
    return [[" ".join(side) for side in zip(*group, strict=True)] for group in groups]


def _find_language_fault(settings: CleanSettings, sample: list[Row]) -> LanguageFault | None:
    """Describe what is wrong if the dataset as a whole is swapped or in another language."""
    if not _checks_language(settings):
        return None
    if settings.is_dictionary:
        # Word lists are unlike the identifier's training text, so only a swap is certain enough.
        fault = wrong_language(_join_entries(sample), settings.languages)
        return fault if fault and fault.is_swapped else None
    return wrong_language(sample, settings.languages)


def _leave_out_whole(settings: CleanSettings, fault: LanguageFault, text: Path, cleaned: Path, tally: Tally) -> None:
    if settings.is_only_dataset and len(settings.languages) == 2:
        raise UserError(f"{settings.key}: {fault.description} {_IF_MISTAKEN}")
    log.warning("%s is left out whole, because %s %s", settings.key, fault.description, _IF_MISTAKEN)
    verdict = "sides-swapped" if fault.is_swapped else "wrong-language"
    for row in read_rows(text):
        tally.count(verdict, row)
    write_rows(cleaned, [])


def run(*, settings: CleanSettings, text: Path, cleaned: Path, stats: Path, threads: int = 1) -> None:
    """Write the rows of a dataset that pass cleaning, and the counts of those that do not."""
    tally = Tally()
    sample = sample_file(text, _LEARNING_ROWS)
    fault = _find_language_fault(settings, reservoir(sample, SAMPLE_ROWS, seed=0))
    if fault:
        _leave_out_whole(settings, fault, text, cleaned, tally)
    else:
        if settings.opuscleaner_filters is None or settings.is_dictionary:
            tally = _clean_with_rules(settings, learn_rules(settings, sample), text, cleaned, threads)
        else:
            opuscleaner.clean(settings, text, cleaned, tally, threads)
        warn_of_losses(f"Cleaning {settings.key}", tally.counts)
    tally.write(stats, dataset=settings.key)
