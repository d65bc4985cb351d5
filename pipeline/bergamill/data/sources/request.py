"""What an importer is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bergamill.config.datasets import Dataset, Places
from bergamill.config.settings import ImportSettings
from bergamill.data.documents.dataset import Aligning
from bergamill.data.downloads import fetch_first, stream
from bergamill.data.formats.query import Layout, Query
from bergamill.data.formats.source import Source
from bergamill.text.tally import Tally


@dataclass(frozen=True)
class Request:
    """A dataset to import, where to look for it, and where to note how it was read."""

    settings: ImportSettings
    places: Places
    tally: Tally
    layout: Layout = field(default_factory=Layout)
    # Without it, the dataset is only sampled or measured: no document is aligned, and no slip is mended.
    aligning: Aligning | None = None

    @property
    def name(self) -> str:
        """The dataset's key without its importer and its variant."""
        return Dataset.parse(self.settings.key).name

    @property
    def languages(self) -> tuple[str, ...]:
        return self.settings.languages

    @property
    def query(self) -> Query:
        return Query(self.languages, self.settings.reading, self.tally, self.layout)

    @property
    def plain_text_query(self) -> Query:
        """The query for a service whose files have a sentence on each line, whatever their first line looks like."""
        return self.query.with_options(format=self.settings.reading.format or "text")

    def fetch(self, addresses: Iterable[str]) -> Source:
        """Download the first of these addresses that exists, or find it in a mirror or the cache."""
        address, path = fetch_first(addresses, self.places, self.settings.reading.sha256)
        return Source.of(path, address)

    def stream(self, address: str) -> Source:
        """Read a file as it comes, and keep none of it. One whose checksum is given must be downloaded whole."""
        return self.fetch([address]) if self.settings.reading.sha256 else stream(address, self.places)
