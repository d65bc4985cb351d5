"""Open the feed that a training's corpora call for: encoded shards, or text through OpusTrainer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bergamill import paths
from bergamill.config.settings import TrainSettings
from bergamill.nmt.batches import Batch
from bergamill.nmt.train.batch_stream import BatchStream
from bergamill.nmt.train.encoded.stream import EncodedStream, open_encoded_stream
from bergamill.nmt.train.examples import PairEncoder
from bergamill.nmt.train.feed import open_feed, without_empty_backtranslations
from bergamill.vocab.pieces import Vocabs


def _are_encoded(corpora: dict[str, Path]) -> bool:
    return all(path.suffix == paths.ENCODED_SUFFIX for path in corpora.values())


@contextmanager
def open_stream(
    settings: TrainSettings, corpora: dict[str, Path], vocabs: Vocabs, weights: Path | None, workers: int
) -> Iterator[BatchStream | EncodedStream]:
    """Open the main process's stream of batches. Shards have their weights in them, and need no workers."""
    if _are_encoded(corpora):
        with open_encoded_stream(settings, corpora, vocabs) as encoded:
            yield encoded
        return
    with open_text_stream(settings, corpora, vocabs, weights, workers) as stream:
        yield stream


@contextmanager
def open_text_stream(
    settings: TrainSettings, corpora: dict[str, Path], vocabs: Vocabs | PairEncoder, weights: Path | None, workers: int
) -> Iterator[BatchStream]:
    settings = without_empty_backtranslations(settings, corpora)
    with (
        open_feed(settings, {name: corpora[name] for name in settings.corpora}, weights) as feed,
        closing(BatchStream(feed, vocabs, settings, workers)) as stream,
    ):
        yield stream


@contextmanager
def open_message_reader(
    settings: TrainSettings, corpora: dict[str, Path], vocabs: Vocabs
) -> Iterator[Callable[[Any], Sequence[Batch]]]:
    """Give another process the function that turns the main stream's message into batches."""
    if not _are_encoded(corpora):
        yield list
        return
    with open_encoded_stream(settings, corpora, vocabs) as encoded:
        yield encoded.redeem
