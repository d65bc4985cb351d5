"""What is asked of a file, and the record of how it was read."""

from dataclasses import dataclass, field, replace
from typing import Any

from bergamill.config.data_options import Reading
from bergamill.data.formats.source import Source
from bergamill.text.tally import Tally

# A file's header, delimiter and languages are told from this many of its first rows.
SAMPLE_ROWS = 1000


@dataclass
class Layout:
    """How a file was read. The readers fill it in as they find out."""

    format: str = ""
    # The header, field, language tag or column number that each language was read from.
    columns: list[str] = field(default_factory=list)
    # The file, or the member of an archive, that the first language is being read from.
    source: Source | None = None
    # The number of rows, where the file states it.
    row_count: int | None = None
    # Whether keys, times or an aligner have paired the sides, which then cannot have slipped.
    is_joined: bool = False
    # How many documents each language has, if their sentences are aligned.
    document_counts: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Query:
    """The languages to read from a dataset, the user's options for it, and where to count what is dropped."""

    # Both languages of a parallel corpus, or the one of mono text.
    languages: tuple[str, ...]
    reading: Reading = field(default_factory=Reading)
    tally: Tally = field(default_factory=Tally)
    layout: Layout = field(default_factory=Layout)
    # Both languages of the [LANG] pair that the file is one side of, if it is.
    side_of: tuple[str, ...] = ()

    @property
    def run_languages(self) -> tuple[str, ...]:
        """All languages that the dataset has, even if this file holds only one of them."""
        return self.side_of or self.languages

    def with_options(self, **changes: Any) -> "Query":
        """Return the same query with some of its options for reading changed."""
        return replace(self, reading=self.reading.model_copy(update=changes))


def remedy(setting: str) -> str:
    """Return the words that tell the user where to make a setting."""
    return f"set `{setting}` for this dataset under dataset-options (with preview: --set '{setting}')"
