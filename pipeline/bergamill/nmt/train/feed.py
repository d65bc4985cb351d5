"""Lines from OpusTrainer, which shuffles, mixes and augments them in an environment of its own."""

import logging
import math
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from bergamill.config.layout import UNWEIGHTED_CORPORA
from bergamill.config.options import Training
from bergamill.config.settings import TrainSettings
from bergamill.data.weighting import with_weights
from bergamill.errors import UserError
from bergamill.text.streams import Row, read_rows, write_rows
from bergamill.toolchain.opustrainer import answers

log = logging.getLogger(__name__)
_FEW_BACKTRANSLATIONS = 100
_TYPICAL_PIECES_A_LINE = 25


class Block(NamedTuple):
    stage: str
    state: dict[str, Any]  # OpusTrainer's, before it made this block
    lines: list[str]


@dataclass(frozen=True)
class Feed:
    curriculum: dict[str, Any]
    block_lines: int
    scratch: Path
    # The files of the datasets whose lines start with a weight.
    weighted: list[Path]

    def blocks(self, state: dict[str, Any] | None, skip_to: str | None = None) -> Generator[Block, None, None]:
        request = {
            "curriculum": self.curriculum,
            "block_lines": self.block_lines,
            "scratch": str(self.scratch),
            "weighted": [str(path) for path in self.weighted],
            "state": state,
            "skip_to": skip_to,
        }
        with closing(answers(request)) as blocks:
            yield from (Block(**block) for block in blocks)


def opustrainer_modifiers(settings: TrainSettings) -> list[dict[str, float]]:
    """Return the modifiers of OpusTrainer's config. Capitals and inline noise are left to `augmentation`."""
    rates = settings.augmentation
    modifiers = {"RemoveEndPunct": rates.remove_end_punct, "Typos": rates.typos, "Noise": rates.noise}
    return [{name: rate} for name, rate in modifiers.items() if rate]


def curriculum(settings: TrainSettings, datasets: dict[str, Path]) -> dict[str, Any]:
    """Return OpusTrainer's own config."""
    return {
        "seed": settings.seed,
        "datasets": {name: str(path) for name, path in datasets.items()},
        "modifiers": opustrainer_modifiers(settings),
        "stages": [stage.name for stage in settings.stages],
    } | {
        stage.name: [
            *(f"{name} {share}" for name, share in stage.mix.items()),
            f"until {stage.until} {stage.epochs or 'inf'}",
        ]
        for stage in settings.stages
    }


def without_empty_backtranslations(settings: TrainSettings, corpora: dict[str, Path]) -> TrainSettings:
    """Return settings that train on the original corpus alone, if no back-translation is left to mix in."""
    if "backtranslated" not in corpora:
        return settings
    usable = (row for row in read_rows(corpora["backtranslated"]) if all(row))
    return with_backtranslations(settings, len(list(islice(usable, _FEW_BACKTRANSLATIONS))))


def with_backtranslations(settings: TrainSettings, count: int) -> TrainSettings:
    """Return the settings that suit this many back-translations, and warn if they are few."""
    last = settings.stages[-1]
    if not count:
        log.warning("No back-translation is left, so the teacher trains on the parallel corpus alone.")
        earlier = [stage for stage in settings.stages[:-1] if "backtranslated" not in stage.mix]
        return settings.model_copy(update={"stages": (*earlier, last.model_copy(update={"mix": {"parallel": 1}}))})
    if count < _FEW_BACKTRANSLATIONS and "backtranslated" in last.mix:
        log.warning(
            "Only %d back-translations are left, and they are repeated to fill their share of every batch. Add"
            " mono-trg text, or set `teacher-mode: two-stage`.",
            count,
        )
    return settings


def block_lines(options: Training) -> int:
    """Return how many lines are sorted by length together."""
    return max(100, options.maxi_batch * options.mini_batch_words // _TYPICAL_PIECES_A_LINE)


def empty_corpus_error(corpus: Path) -> UserError:
    return UserError(
        f"{corpus} has no pair to train on. The counts under stats/ show where they were dropped;"
        " add data, or take the dataset out of the config."
    )


def _unpack(corpus: Path, unpacked: Path, settings: TrainSettings, weights: Path | None) -> int:
    """Write a corpus as OpusTrainer reads it, and return about how many lines an epoch has."""
    # A pair that the aligner could not link has an empty third field, and is left out.
    rows: Iterator[Row] = (row for row in read_rows(corpus) if all(row))
    if not weights:
        return write_rows(unpacked, (row[::-1] if settings.backward else row for row in rows))
    epoch_lines = 0.0

    def weighted_rows() -> Iterator[Row]:
        nonlocal epoch_lines
        for row, weight in with_weights(rows, weights):
            epoch_lines += weight
            yield str(weight), *(row[::-1] if settings.backward else row)

    write_rows(unpacked, weighted_rows())
    return math.ceil(epoch_lines)


@contextmanager
def open_feed(settings: TrainSettings, corpora: dict[str, Path], weights: Path | None = None) -> Iterator[Feed]:
    """Unpack the corpora to scratch space, since OpusTrainer cannot read zstd."""
    with tempfile.TemporaryDirectory(prefix="bergamill-feed-") as scratch:
        datasets = {name: Path(scratch) / f"{name}.tsv" for name in corpora}
        sizes = []
        weighted = []
        for name, corpus in corpora.items():
            own_weights = None if name in UNWEIGHTED_CORPORA else weights
            sizes.append(_unpack(corpus, datasets[name], settings, own_weights))
            if not sizes[-1]:
                raise empty_corpus_error(corpus)
            if own_weights:
                weighted.append(datasets[name])
        # Stages end between blocks, so a block should not hold several epochs.
        lines = max(100, min(block_lines(settings.options), *sizes))
        yield Feed(curriculum(settings, datasets), lines, Path(scratch), weighted)
