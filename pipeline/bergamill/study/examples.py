"""Each task's text as examples for a language model. A target of UNSCORED is not predicted."""

import random
from collections.abc import Sequence
from dataclasses import replace

from bergamill.nmt.batches import Batch, Example, make_batches
from bergamill.study.vocabularies import MASK
from bergamill.vocab.pieces import EOS, Vocab
from bergamill.vocab.sentence_piece import RESERVED_SYMBOLS

UNSCORED = -1
_MASKED_SHARE = 0.15


def next_pieces(ids: list[int], prompt: Sequence[int] = ()) -> Example:
    """`ids` and the prompt each end with EOS, which also begins a text."""
    return Example([EOS, *prompt, *ids[:-1]], [*[UNSCORED] * len(prompt), *ids])


def masked(ids: list[int], size: int, rng: random.Random) -> Example:
    """BERT's rule: of the chosen pieces, most are hidden, a tenth are replaced, and a tenth stay."""
    count = max(1, int(_MASKED_SHARE * (len(ids) - 1) + rng.random()))
    given, wanted = [EOS, *ids], [UNSCORED] * (len(ids) + 1)
    for place in rng.sample(range(1, max(2, len(ids))), count):
        wanted[place], draw = given[place], rng.random()
        given[place] = (
            MASK if draw < 0.8 else rng.randrange(2 + len(RESERVED_SYMBOLS), size) if draw < 0.9 else given[place]
        )
    return Example(given, wanted)


def each_seventh_hidden(ids: list[int]) -> list[Example]:
    """Together they hide every piece once, so that a score covers the whole text."""
    places = range(len(ids) - 1)
    return [
        Example(
            [EOS, *(MASK if n in hidden else piece for n, piece in enumerate(ids))],
            [UNSCORED, *(piece if n in hidden else UNSCORED for n, piece in enumerate(ids))],
        )
        for hidden in (places[first::7] for first in places[:7])
    ]


def classified(ids: list[int], label: int) -> Example:
    return Example([EOS, *ids], [label, *[UNSCORED] * len(ids)])


def tagged(words: list[str], tags: list[int], vocab: Vocab) -> Example:
    """A word's tag is predicted at its first piece."""
    given, wanted = [EOS], [UNSCORED]
    for ids, tag in zip(vocab.encode(words), tags, strict=True):
        pieces = ids[:-1] or [MASK]
        given += pieces
        wanted += [tag, *[UNSCORED] * (len(pieces) - 1)]
    return Example([*given, EOS], [*wanted, UNSCORED])


def batches(examples: Sequence[Example], max_pieces: int) -> list[Batch]:
    found = (batch for _, batch in make_batches(examples, max_pieces))
    return [
        replace(batch, trg=batch.trg.clip(min=0), trg_mask=batch.trg_mask & (batch.trg != UNSCORED)) for batch in found
    ]
