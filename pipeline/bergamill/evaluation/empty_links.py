"""Measure how often a link on one word would come out with no text.

The engine gives each target word the tags of the source piece that the student's guided head attends to most. Only its
WebAssembly build does so, and runs need no Node.js, so this applies that rule to the float student's attention.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch

from bergamill.align.guided_links import FEWEST_LINKABLE_LETTERS
from bergamill.evaluation.checks import Failure, Measurement
from bergamill.nmt.batches import Batch, Example, make_batches
from bergamill.nmt.models.embedding import embed_source
from bergamill.nmt.models.packed_pairs import pack
from bergamill.nmt.models.plain_layout import PlainLayout
from bergamill.nmt.models.transformer import Transformer
from bergamill.text.words import Span, word_spans
from bergamill.vocab.pieces import Vocabs

# The engine takes pieces for one word unless one of these stands between them.
_DELIMITERS = "\n ,.(){}[]"
_BATCH_PIECES = 2000


def linkable_words(text: str) -> list[Span]:
    return [
        (start, end)
        for start, end in word_spans(text)
        if end - start >= FEWEST_LINKABLE_LETTERS and text[start:end].isalpha()
    ]


@torch.no_grad()
def _attention(model: Transformer, batch: Batch) -> np.ndarray:
    """Return the guided head's weights, as [batch, target, source]."""
    pairs = pack([batch])
    layout = PlainLayout(model, pairs, torch.float32, {})
    memories = model.encode(embed_source(pairs.source_pieces(), model.src_embeddings), layout)
    _, queries, keys = model.decode(pairs.previous_pieces(), memories, layout)
    return layout.attention_weights(queries, keys, heads=1, from_target=True)[:-1, 0].numpy()


def _target_words(pieces: Sequence[str]) -> list[slice]:
    starts = [
        place
        for place, piece in enumerate(pieces)
        if not place or piece[0] in _DELIMITERS or pieces[place - 1][-1] in _DELIMITERS
    ]
    return [slice(*ends) for ends in pairwise([*starts, len(pieces)]) if "".join(pieces[slice(*ends)]).strip()]


def _gets_link(weights: np.ndarray, is_in_link: np.ndarray) -> bool:
    """Tell whether a target word, whose pieces attend to the source with these weights, is put in a link.

    Each piece gives the whole word its own tags, but takes a link away only if it attends more sharply than the piece
    before it did to the link.
    """
    followed = weights[0].argmax()
    for before, own in pairwise(weights):
        if is_in_link[own.argmax()] or not is_in_link[followed] or own.max() >= before[followed]:
            followed = own.argmax()
    return bool(is_in_link[followed])


def _emptied(spans: Sequence[Span], src_ends: np.ndarray, written: Sequence[str], weights: np.ndarray) -> list[Span]:
    """Return the spans of the source on which a link gets no target word. `src_ends` has the end of each piece."""
    words = [weights[word] for word in _target_words(written)]
    followed = [set(word.argmax(1).tolist()) for word in words]
    emptied = []
    for start, end in spans:
        is_in_link = (start < src_ends) & (src_ends <= end)
        own = set(np.flatnonzero(is_in_link).tolist())
        if not any(_gets_link(word, is_in_link) for word, pieces in zip(words, followed, strict=True) if own & pieces):
            emptied.append((start, end))
    return emptied


def measure_empty_links(
    model: Transformer, vocabs: Vocabs, sources: Sequence[str], translations: Sequence[str]
) -> Measurement:
    key = "max-empty-links"
    encoded = vocabs.src.encode_with_spans(list(sources))
    examples = [Example(src, trg) for (src, _), trg in zip(encoded, vocabs.trg.encode(list(translations)), strict=True)]
    trg_pieces = [piece.replace("▁", " ") for piece in vocabs.trg.pieces()]
    word_count = 0
    failures = []
    for indices, batch in make_batches(examples, _BATCH_PIECES):
        for index, weights in zip(indices, _attention(model, batch), strict=True):
            src, trg, *_ = examples[index]
            written = [trg_pieces[piece] for piece in trg[:-1]]
            # A piece may attend most to EOS, which is in no link.
            src_ends = np.array([*(end for _, end in encoded[index][1][: len(src) - 1]), 0])
            spans = linkable_words(sources[index])
            word_count += len(spans)
            empty = [
                sources[index][slice(*span)] for span in _emptied(spans, src_ends, written, weights[:, : len(src)])
            ]
            if empty:
                failures.append((len(empty), Failure(sources[index], translations[index], empty[0])))
    if not word_count:
        return Measurement(key, None, "Links are not checked, since the sentences have no words to put one on")
    share = sum(count for count, _ in failures) / word_count
    text = f"A link on one word comes out empty for {share:.1%} of {word_count:,} words"
    return Measurement(key, share, text, [failure for _, failure in failures])
