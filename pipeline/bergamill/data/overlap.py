"""Check that a merged corpus holds no dev or test sentence, as it may if those changed after the merge."""

from pathlib import Path

from bergamill.config.overlap import OverlapRecord
from bergamill.config.settings import OverlapSettings
from bergamill.data.held_out import Reserved, wordings
from bergamill.errors import UserError
from bergamill.text.atomic import write_text
from bergamill.text.streams import read_rows


def run(*, settings: OverlapSettings, corpus: Path, sets: list[Path], passed: Path) -> None:
    sentences, record = Reserved(wordings(read_rows(*sets))), OverlapRecord.read(corpus)
    overlapping = (row for row in read_rows(corpus) if sentences.holds_any(row))
    merges = record.merges(settings.held_out)
    if example := next(overlapping, None):
        OverlapRecord(merges, pending=settings.held_out).write(corpus)
        raise UserError(
            f"The dev and test sets have changed, and {1 + sum(1 for _ in overlapping)} lines of {corpus} are now"
            f" in them, such as {example[0][:80]!r}. Scores would be too high. Take the new set out of the"
            " config, or run again to merge without those lines."
        )
    OverlapRecord(merges).write(corpus)
    write_text(passed, f"{corpus.name} holds no dev or test sentence.\n")
