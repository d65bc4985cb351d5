"""Turn a block of OpusTrainer's lines into shuffled batches."""

import gc
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from bergamill.align.guided_links import with_guided_links
from bergamill.align.spans import LinkedPair
from bergamill.config.settings import TrainSettings
from bergamill.errors import UserError
from bergamill.nmt.batches import Batch, Example, make_batches
from bergamill.nmt.train.augmentation import augmented_pairs, with_stutter
from bergamill.nmt.train.feed import Block
from bergamill.text.hashing import hash64
from bergamill.text.tally import KEPT
from bergamill.vocab.pieces import Vocabs, seed_sampling

# Turns a source and a target into pieces, for a model that has a tokenizer of its own. Nothing is augmented for it.
PairEncoder = Callable[[str, str], Example]


@dataclass(frozen=True)
class BatchedBlock:
    """The batches made from a block, and the count of its lines that were kept and dropped."""

    stage: str
    state: dict[str, Any]
    batches: list[Batch]
    tally: Counter[str]


def encode_pairs(pairs: list[LinkedPair], vocabs: Vocabs, settings: TrainSettings, rng: random.Random) -> list[Example]:
    """Cut pairs into pieces, and carry their word links down to the pieces if training is guided by them."""
    seed_sampling(rng.getrandbits(32))
    src_alpha, trg_alpha = settings.options.sentencepiece_alphas
    sources = [pair.src.text for pair in pairs]
    targets = [pair.trg.text for pair in pairs]
    if not settings.options.guided_alignment_weight:
        return list(map(Example, vocabs.src.encode(sources, src_alpha), vocabs.trg.encode(targets, trg_alpha)))
    encoded_sources = vocabs.src.encode_with_spans(sources, src_alpha)
    encoded_targets = vocabs.trg.encode_with_spans(targets, trg_alpha)
    examples = []
    for pair, (src, src_spans), (trg, trg_spans) in zip(pairs, encoded_sources, encoded_targets, strict=True):
        links = with_guided_links(pair).piece_links(
            src_spans, trg_spans, copies_in_order=settings.augmentation.copying > 0
        )
        eos_link = (len(src) - 1, len(trg) - 1)
        examples.append(Example(src, trg, [*links, eos_link]))
    return examples


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Turn the cycle collector off. A block is millions of small objects, on which it spends a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_garbage_collection()
def make_examples(
    lines: list[str], vocabs: Vocabs, settings: TrainSettings, rng: random.Random, tally: Counter[str]
) -> list[Example]:
    """Augment and encode OpusTrainer's lines. Those that are dropped are counted in `tally`."""
    examples = encode_pairs(augmented_pairs(lines, settings, rng, tally), vocabs, settings, rng)
    stutter = settings.augmentation.stutter
    if not stutter:
        return examples
    return [with_stutter(each, rng) if rng.random() < stutter else each for each in examples]


def check_links(tally: Counter[str], line_count: int) -> None:
    """Raise a UserError if so many lines had links out of range that the links must be of another kind."""
    if tally["links-out-of-range"] > line_count / 10:
        raise UserError(
            f"{tally['links-out-of-range']} of {line_count} lines have links to words that they lack."
            " Links must count words as the align step does. Delete the aligned/ folder to make them again."
        )


@_without_garbage_collection()
def batch_block(block: Block, vocabs: Vocabs | PairEncoder, settings: TrainSettings) -> BatchedBlock:
    """Augment, encode and batch a block. It always gives the same batches, so training can resume inside one."""
    rng = random.Random(hash64(f"{settings.seed} {block.state['random_state']}"))
    tally: Counter[str] = Counter()
    if isinstance(vocabs, Vocabs):
        examples = make_examples(block.lines, vocabs, settings, rng, tally)
    else:
        examples = [vocabs(*line.split("\t")) for line in block.lines]
    check_links(tally, len(block.lines))
    limit = settings.options.max_length
    short = [example for example in examples if max(len(example.src), len(example.trg)) <= limit]
    if not short:
        raise UserError(f"No pair in {len(block.lines)} is within max-length ({limit}). Raise it in marian-args.")
    tally.update({KEPT: len(short), "too-long": len(examples) - len(short)})
    batches = [batch for _, batch in make_batches(short, settings.options.mini_batch_words)]
    rng.shuffle(batches)
    return BatchedBlock(block.stage, block.state, batches, tally)
