"""Guess where the two sides might translate each other, in any order and in linear time."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from bergamill.data.aligning.lattice import Claims
from bergamill.data.aligning.model import Model
from bergamill.data.aligning.sides import Side

# This many source sentences vote together for one place.
_VOTERS = 6
# A word in more sentences than this says little of the place, and would make the search quadratic.
_MOST_USES = 40
_LEAST_SHARE = 0.1
_PROBES = 48
_PROBE_SENTENCES = 10

# A source sentence and a target sentence.
Seed = tuple[int, int]


def _rare_words(side: Side, words: int, claimed: bytearray) -> sparse.csr_array:
    """Return [sentences, words]: the weight of each rare word in the sentences that have no link."""
    tokens = side.tokens
    is_free = np.repeat(np.array(claimed) == 0, np.diff(tokens.starts))
    present = sparse.csr_array((is_free, tokens.ids.copy(), tokens.starts.copy()), (len(side), words))
    present.sum_duplicates()
    uses = present.sum(0)
    weighted = sparse.csr_array(present.multiply((uses <= _MOST_USES) / np.sqrt(uses + 1)))
    weighted.eliminate_zeros()
    return weighted


def by_words(model: Model, claims: Claims) -> list[Seed]:
    """Return for each few sentences the place where most of their rare words are translated, the best first."""
    shares = model.lexicon.forward.shares
    translated = _rare_words(model.src, shares.shape[0], claims.src) @ shares.multiply(shares > _LEAST_SHARE)
    targets = _rare_words(model.trg, shares.shape[1], claims.trg).T.tocsr()
    seeds = []
    for document in model.src.documents:
        for start in document[::_VOTERS]:
            votes = (translated[start : min(start + _VOTERS, document.stop)] @ targets).tocoo()
            if votes.nnz:
                # Neighbouring diagonals support each other, since not all links are one to one.
                diagonals = votes.col - votes.row
                order = np.argsort(diagonals)
                summed = np.concatenate([[0], np.sqrt(votes.data[order]).cumsum()])
                low, high = np.searchsorted(diagonals[order], [diagonals - 1, diagonals + 2])
                support = (summed[high] - summed[low]) * np.sqrt(votes.data)
                best = support.argmax()
                seeds.append((support[best], start + int(votes.row[best]), int(votes.col[best])))
    return [(i, j) for _, i, j in sorted(seeds, reverse=True)]


def by_meaning(model: Model, claims: Claims) -> Iterator[Seed]:
    """Yield for some sentences the target that an encoder finds most alike. That costs little beside encoding."""
    if not model.meaning:
        return
    for i in range(0, len(model.src), _VOTERS // 2):
        if not claims.src[i]:
            cosines = model.meaning.trg.sentences @ model.meaning.src.sentences[i]
            if cosines.max() > model.meaning.chance:
                yield i, int(cosines.argmax())


def _standard_windows(side: Side) -> np.ndarray:
    windows = sliding_window_view(np.sqrt(side.lengths), _PROBE_SENTENCES)
    centred = windows - windows.mean(1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6)


def by_lengths(model: Model) -> Iterator[Seed]:
    """Yield for a few runs of sentences the place whose lengths rise and fall most like theirs."""
    if min(len(model.src), len(model.trg)) < _PROBE_SENTENCES:
        return
    sources = _standard_windows(model.src)
    targets = _standard_windows(model.trg)
    for i in range(0, len(sources), max(_PROBE_SENTENCES // 2, len(sources) // _PROBES)):
        yield i, int((targets @ sources[i]).argmax())
