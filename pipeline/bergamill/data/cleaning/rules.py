"""Apply the repairs and rules to a chunk of rows. Each rule takes a whole column, which is much faster."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from bergamill.config.settings import CleanSettings
from bergamill.data.cleaning import chinese, encoding, pairs, repairs, running_numbers, untranslated
from bergamill.data.cleaning.sides import Check, SideRules
from bergamill.text.streams import Row
from bergamill.text.tally import KEPT, Tally

# The other rules cannot take an empty text. The identifier is the slowest, so it sees only what is left.
_PRIORITIES = {"empty": -1, "language": 1, "copy": 2}
# A longer row is no sentence, and would only slow the learning.
_LONGEST_SAMPLE_ROW = 4000


class _Rule(NamedTuple):
    name: str
    # The column that the check is given first.
    column: int
    check: Check


def _other_column(columns: list[list[str]], column: int) -> list[str]:
    return columns[1 - column] if len(columns) == 2 else [""] * len(columns[0])


class Rules:
    """A dataset's repairs and rules, which learn its conventions from a sample. Call it with rows."""

    def __init__(self, settings: CleanSettings, sample: Sequence[Row] = ()) -> None:
        sides = [SideRules(code, limits) for code, limits in zip(settings.languages, settings.limits, strict=True)]
        self._have_spaces = [side.language.has_spaces for side in sides]
        first = sides[0]
        # A Chinese source can be converted to its script without harm. A converted target would read oddly.
        self._source_script = None
        if settings.has_source and first.language.script in chinese.SCRIPTS and "script" not in first.limits.skip:
            self._source_script = first.language.script

        sample = [row for row in sample if sum(map(len, row)) <= _LONGEST_SAMPLE_ROW]
        self._mends_encoding = ["encoding" not in side.limits.skip for side in sides]
        self.running_numbers = []
        if not any("numbers" in side.limits.skip for side in sides):
            self.running_numbers = running_numbers.learn(sample)
        if sample:
            sample = list(zip(*self._repaired_columns(sample), strict=True))

        rules = []
        for column, side in enumerate(sides):
            skipped = set(map(str, side.limits.skip))
            if column == 0 and self._source_script:
                skipped.add("script")
            checks = list(side.checks([row[column] for row in sample]))
            rules += [_Rule(name, column, check) for name, check in checks if name not in skipped]
        # The share of a usual target that repeats its source. It is None where that says nothing.
        self.copied_share = None
        if len(sides) == 2:
            skipped = {name for side in sides for name in side.limits.skip}
            checks = list(pairs.checks(first, sides[1], sample))
            if "copy" not in skipped:
                self.copied_share = untranslated.usual_share(sample, first.language, sides[1].language)
            if self.copied_share is not None:
                checks.append(("copy", untranslated.check))
            rules += [_Rule(name, 0, check) for name, check in checks if name not in skipped]
        self._rules = sorted(rules, key=lambda rule: _PRIORITIES.get(rule.name, 0))

    def __call__(self, rows: Sequence[Row]) -> tuple[list[Row], Tally]:
        """Return the rows that are kept, as repaired. A dropped row counts for the first rule that it fails."""
        tally = Tally()
        if not rows:
            return [], tally
        columns = self._repaired_columns(rows)
        for name, column, check in self._rules:
            passed = check(columns[column], _other_column(columns, column))
            if not all(passed):
                failed = [index for index, has_passed in enumerate(passed) if not has_passed]
                tally.count_all(name, [[side[index] for side in columns] for index in failed])
                columns = [list(compress(side, passed)) for side in columns]
        kept: list[Row] = list(zip(*columns, strict=True))
        tally.count_all(KEPT, kept)
        return kept, tally

    def _repaired_columns(self, rows: Sequence[Row]) -> list[list[str]]:
        columns = []
        for column, texts in enumerate(zip(*rows, strict=True)):
            # Mojibake has control characters, so it is mended before those are removed.
            mended = encoding.mend_texts(texts) if self._mends_encoding[column] else texts
            columns.append(repairs.repair_texts(mended, self._have_spaces[column]))
        for numbers in self.running_numbers:
            running_numbers.strip(numbers, columns[numbers.column], _other_column(columns, numbers.column))
        if len(columns) == 2:
            repairs.strip_unshared_markup(*columns)
        if self._source_script:
            columns[0] = list(map(chinese.converter_to(self._source_script), columns[0]))
        return columns
