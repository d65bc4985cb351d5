"""What `init --find` adds to a config."""

import sys
from dataclasses import dataclass, field

from bergamill.config.datasets import Places
from bergamill.config.settings import Languages
from bergamill.data.finding.corpus import Corpus
from bergamill.data.finding.firefox_models import REGISTRY, FirefoxModel, find_parent
from bergamill.errors import UserError


@dataclass(frozen=True)
class PublicData:
    # The chosen ones, and those that are left out.
    corpora: list[Corpus] = field(default_factory=list)
    has_flores: bool = False
    other_tests: list[str] = field(default_factory=list)
    parent: FirefoxModel | None = None

    @property
    def chosen(self) -> list[Corpus]:
        return [corpus for corpus in self.corpora if not corpus.left_out]


def _summary(found: PublicData, is_online: bool) -> str:
    chosen = found.chosen
    choice = f"Chose {len(chosen)} of {len(found.corpora)} public corpora"
    if not is_online:
        return f"{choice} by their names alone, since no server answered. Run this again with a network for sizes."
    pairs = sum(min(corpus.pairs or 0, corpus.sample or sys.maxsize) for corpus in chosen)
    megabytes = sum(corpus.download_bytes or 0 for corpus in chosen) / 1e6
    return f"{choice}: about {pairs:,} pairs, from {megabytes:,.0f} MB of downloads. The config says why not the rest."


def find_public_data(
    pair: Languages, preset: str, budget_seconds: float | None, places: Places, has_own_corpus: bool
) -> PublicData:
    """Find a pair's public corpora and test sets, choose among them, and say so on standard error."""
    # These are slow to import.
    from bergamill.data.finding.catalogue import read_catalogue
    from bergamill.data.finding.choice import appetite_of, choose
    from bergamill.data.finding.duplicates import mark_duplicates
    from bergamill.data.finding.sizes import Servers, with_sizes
    from bergamill.data.sources import mtdata_index, opus, plain
    from bergamill.toolchain.devices import visible_gpus

    catalogue = read_catalogue(mtdata_index.entries(), opus.listed_packages(), (pair.src, pair.trg))
    corpora, is_online = with_sizes(catalogue.train, places)
    appetite = appetite_of(preset, budget_seconds, has_gpu=bool(budget_seconds and visible_gpus()))
    servers = Servers(places)
    has_flores = catalogue.is_in_flores and not servers.ask_about(plain.FLORES).refusal
    parent = find_parent(pair.src, pair.trg, servers.read(REGISTRY))
    found = PublicData(choose(mark_duplicates(corpora), appetite), has_flores, catalogue.tests, parent)
    if not found.chosen and not has_own_corpus:
        lines = [f"No public corpus for {pair.src}-{pair.trg} can be used. Bring your own, with --train FILE."]
        lines += [f"  {corpus.key}: {corpus.left_out}" for corpus in found.corpora]
        raise UserError("\n".join(lines))
    if found.corpora:
        print(_summary(found, is_online), file=sys.stderr)
    if parent:
        print(
            f"The config offers Firefox's {parent.src}-{parent.trg} model as a parent to start from.", file=sys.stderr
        )
    return found
