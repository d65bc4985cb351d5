"""An ordered stream of training batches that knows where it is, and can start from there again."""

from collections import Counter
from collections.abc import Generator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

from bergamill.config.settings import TrainSettings
from bergamill.nmt.batches import Batch
from bergamill.nmt.train.examples import PairEncoder, batch_block
from bergamill.nmt.train.feed import Feed
from bergamill.text.losses import warn_of_losses
from bergamill.text.parallel import ordered_map
from bergamill.text.tally import KEPT
from bergamill.vocab.pieces import Vocabs


class BatchStream:
    """Batches from a feed. Its position is a block's state, and the number of batches taken from that block."""

    def __init__(self, feed: Feed, vocabs: Vocabs | PairEncoder, settings: TrainSettings, workers: int) -> None:
        self._feed = feed
        self._workers = workers
        self._batch_block = partial(batch_block, vocabs=vocabs, settings=settings)
        self._stages = [stage.name for stage in settings.stages]
        self.stage = self._stages[0]
        self.tally: Counter[str] = Counter()
        self._block_state: dict[str, Any] | None = None
        self._taken = 0
        self._skip_to: str | None = None
        self._batches = self._generate()

    def _generate(self) -> Generator[Batch, None, None]:
        blocks = self._feed.blocks(self._block_state, self._skip_to)
        # After a resume, the first block is made again, and what was taken from it is skipped.
        skip = 0 if self._skip_to else self._taken
        with closing(blocks), closing(ordered_map(self._batch_block, blocks, self._workers)) as batched:
            for block in batched:
                self.stage = block.stage
                self._block_state = block.state
                self._taken = skip
                self._skip_to = None
                if not self.tally:
                    # The first block is a random sample, so this need not wait for the end of training.
                    lengths = Counter({verdict: block.tally[verdict] for verdict in (KEPT, "too-long")})
                    warn_of_losses("The first lines of training", lengths)
                if not skip:
                    self.tally += block.tally
                for batch in block.batches[skip:]:
                    self._taken += 1
                    yield batch
                skip = 0

    def take(self, count: int) -> list[Batch]:
        """Return the next batches. Fewer than `count` means that the curriculum has ended."""
        return list(islice(self._batches, count))

    def message_for(self, batches: list[Batch]) -> list[Batch]:
        """Return what the other processes are sent. Only this one has a feed, so it is the batches themselves."""
        return batches

    @property
    def in_last_stage(self) -> bool:
        return self.stage == self._stages[-1]

    def leave_stage(self) -> None:
        """Go on to the next stage, whatever is left of this one."""
        self._skip_to = self._stages[self._stages.index(self.stage) + 1]
        self._restart()

    def _restart(self) -> None:
        self.close()
        self._batches = self._generate()

    def close(self) -> None:
        self._batches.close()

    def state_dict(self) -> dict[str, Any]:
        return {
            "stage": self.stage,
            "opustrainer": self._block_state,
            "taken": self._taken,
            "skip_to": self._skip_to,
            "tally": dict(self.tally),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.stage = state["stage"]
        self._block_state = state["opustrainer"]
        self._taken = state["taken"]
        self._skip_to = state["skip_to"]
        self.tally = Counter(state["tally"])
        self._restart()
