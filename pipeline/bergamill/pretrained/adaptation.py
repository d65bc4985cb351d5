"""Give a parent embeddings for the run's own vocabulary. Its layers stay as they are."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from bergamill.bergamot.link_counts import count_row_links
from bergamill.nmt.models.architecture import Architecture
from bergamill.nmt.models.marian_options import architecture_of
from bergamill.nmt.models.npz import StoredModel, marian_config
from bergamill.nmt.models.pretrained_folder import MODEL, own_vocabs
from bergamill.text.streams import Row, read_rows
from bergamill.text.tally import progress
from bergamill.vocab.pieces import EOS, UNK, Vocab, Vocabs

_OUTPUT_BIAS = "decoder_ff_logit_out_b"
_LINKED_LINES = 20_000
# A new piece takes at most this share of its embedding from the pieces that it is linked to, and half of that share
# with so many links.
_LINKED_SHARE = 0.7
_LINKS_FOR_HALF = 2
# It sets apart new pieces that the parent spells alike, as it does a script that it knows only in bytes.
_NOISE = 0.3


class _Spelling(NamedTuple):
    """How the parent writes each of the run's pieces."""

    # [pieces, the parent's pieces]. Each row sums to 1.
    shares: sparse.csr_array
    # Whether the parent has the very piece.
    is_shared: np.ndarray


def _without_added_space(vocab: Vocab) -> Vocab:
    model = ModelProto.FromString(vocab.proto)
    model.normalizer_spec.add_dummy_prefix = False
    model.normalizer_spec.remove_extra_whitespaces = False
    return Vocab(model.SerializeToString())


def _spelling(vocab: Vocab, of_parent: Vocab) -> _Spelling:
    pieces = vocab.pieces()
    parent_ids = {piece: number for number, piece in enumerate(of_parent.pieces())}
    speller = _without_added_space(of_parent)
    as_written = speller.encode([piece.replace("▁", " ") for piece in pieces])
    # A word in capitals is spelt in letters, which say nothing of its meaning.
    in_lower_case = speller.encode([piece.replace("▁", " ").lower() for piece in pieces])
    rows: list[int] = []
    columns: list[int] = []
    shares: list[float] = []
    for row, piece in enumerate(pieces):
        spellings = [ids[:-1] or [UNK] for ids in (as_written[row], in_lower_case[row])]
        if piece in parent_ids:
            spellings = [[parent_ids[piece]]]
        for ids in spellings:
            rows += [row] * len(ids)
            columns += ids
            shares += [1 / (len(ids) * len(spellings))] * len(ids)
    matrix = sparse.csr_array((shares, (rows, columns)), shape=(len(vocab), len(of_parent)), dtype=np.float32)
    return _Spelling(matrix, np.array([piece in parent_ids for piece in pieces]))


def _link_matrix(rows: Sequence[Row], vocabs: Vocabs) -> sparse.csr_array:
    """Return how often each source piece is linked to each target piece."""
    keys, counts, _ = count_row_links(rows, vocabs)
    src, trg = keys >> 32, keys & 0xFFFFFFFF
    shape = (len(vocabs.src), len(vocabs.trg))
    return sparse.csr_array((counts * (src != EOS), (src, trg)), shape=shape, dtype=np.float32)


def _toward_linked(own: np.ndarray, links: sparse.csr_array, other: np.ndarray, is_shared: np.ndarray) -> np.ndarray:
    """Move embeddings toward those of their translations on the `other` side, where the parent has these."""
    counts = (links @ is_shared.astype(np.float32))[:, None]
    linked = links @ (other * is_shared[:, None]) / np.maximum(counts, 1)
    return own + _LINKED_SHARE * counts / (counts + _LINKS_FOR_HALF) * (linked - own)


def adapt(parent: StoredModel, of_parent: Vocabs, vocabs: Vocabs, aligned: Sequence[Row]) -> StoredModel:
    """Return the parent with these vocabularies. A piece that it has keeps its embedding."""
    old_names = architecture_of(parent).embedding_names
    src, trg = map(_spelling, vocabs, of_parent)
    spelt = [side.shares @ parent.weights[name] for side, name in zip((src, trg), old_names, strict=True)]
    links = _link_matrix(aligned, vocabs)
    guesses = spelt
    # Only within one table does a word's embedding mean anything for its translation.
    if parent.joint:
        guesses = [
            _toward_linked(spelt[0], links, spelt[1], trg.is_shared),
            _toward_linked(spelt[1], links.T, spelt[0], src.is_shared),
        ]
    rng = np.random.default_rng(0)
    tables = []
    for side, own, guess, name in zip((src, trg), spelt, guesses, old_names, strict=True):
        noise = _NOISE * parent.weights[name].std(0) * rng.standard_normal(own.shape, dtype=np.float32)
        tables.append(np.where(side.is_shared[:, None], own, guess + noise).astype(np.float32))
    if vocabs.joint:
        is_mostly_read = links.sum(1) > links.sum(0)
        tables = [np.where(is_mostly_read[:, None], *tables)] * 2

    architecture = Architecture(parent.shape, len(vocabs.src), len(vocabs.trg), vocabs.joint)
    weights = {name: weight for name, weight in parent.weights.items() if name not in old_names}
    weights |= dict(zip(architecture.embedding_names, tables, strict=True))
    weights[_OUTPUT_BIAS] = (trg.shares @ parent.weights[_OUTPUT_BIAS][0])[None]
    progress.info("The parent has %d of the target's %d pieces.", trg.is_shared.sum(), len(vocabs.trg))
    return StoredModel(weights, marian_config(architecture, vocabs))


def run(*, parent: Path, parent_vocab: list[Path], vocabs: list[Path], aligned: Path, adapted: Path) -> None:
    """`parent` is a given one's folder, or else the model that the run has trained with `parent_vocab`."""
    of_parent = Vocabs.load(parent_vocab) if parent_vocab else own_vocabs(parent)
    stored = StoredModel.read(parent if parent_vocab else parent / MODEL, of_parent)
    run_vocabs = Vocabs.load(vocabs)
    rows = list(islice(read_rows(aligned), _LINKED_LINES))
    adapt(stored, of_parent, run_vocabs, rows).write(adapted, run_vocabs)
