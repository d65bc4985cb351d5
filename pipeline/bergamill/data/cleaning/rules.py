"""Apply the repairs and rules to a chunk of rows. Each rule takes a whole column, which is much faster."""

from collections.abc import Sequence
from itertools import compress

from bergamill.config.settings import CleanSettings
from bergamill.data.cleaning import pairs
from bergamill.data.cleaning.repairs import repair_row
from bergamill.data.cleaning.sides import Check, SideRules, in_script
from bergamill.text.streams import Row
from bergamill.text.tally import KEPT, Tally


class Rules:
    def __init__(self, settings: CleanSettings) -> None:
        sides = [SideRules(*each) for each in zip(settings.languages, settings.limits, strict=True)]
        self._convert = (
            settings.languages[0] if settings.has_source and "script" not in settings.limits[0].skip else None
        )
        # Each with the column that it judges.
        self._checks: list[tuple[str, int, Check]] = [
            (name, column, check)
            for column, side in enumerate(sides)
            for name, check in [("empty", _filled), *side.checks()]
            if name not in side.limits.skip and not (name == "script" and self._convert and column == 0)
        ]
        if len(sides) == 2:
            skipped = {name for side in sides for name in side.limits.skip}
            self._checks += [(name, 0, check) for name, check in pairs.checks(sides) if name not in skipped]
        # The identifier is the slowest, so it sees only what is left.
        self._checks.sort(key=lambda each: {"empty": 0, "language": 2}.get(each[0], 1))

    def __call__(self, rows: Sequence[Row]) -> tuple[list[Row], Tally]:
        """The rows that are kept, as repaired. A dropped row counts for the first rule that it fails."""
        tally = Tally()
        columns: list[Sequence[str]] = list(zip(*map(repair_row, rows), strict=True))
        if not columns:
            return [], tally
        if self._convert:
            columns[0] = in_script(columns[0], self._convert)
        for name, column, check in self._checks:
            passed = check(columns[column], columns[1 - column] if len(columns) == 2 else [""] * len(columns[0]))
            if not all(passed):
                tally.count_all(
                    name, [[texts[index] for texts in columns] for index, ok in enumerate(passed) if not ok]
                )
                columns = [list(compress(texts, passed)) for texts in columns]
        kept: list[Row] = list(zip(*columns, strict=True))
        tally.count_all(KEPT, kept)
        return kept, tally


def _filled(texts: Sequence[str], _: Sequence[str]) -> list[bool]:
    return list(map(bool, texts))
