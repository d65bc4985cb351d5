"""Minimum risk training: a model translates its own training text, and learns to prefer the better translations.

Cross-entropy teaches the next piece after a right start. The engine searches greedily and follows its own pieces, and a
model that has never done so leaves words out.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bergamill.config.options import Decoding
from bergamill.nmt.batches import Batch, Example
from bergamill.nmt.decode.search import search_batch
from bergamill.nmt.models.model import Model
from bergamill.nmt.runtime import autocast
from bergamill.vocab.pieces import EOS

# Samples should be near what a greedy search writes. Each has a place in the beam, so they share their source's keys.
_SAMPLING = Decoding(output_sampling=("topk", 8)).model_copy(update={"beam_size": 4})
_TEMPERATURE = 0.6
# As in chrF, recall counts for more than precision.
_BETA = 2
_ORDER = 4
# A sample that scores 0.01 above the others counts as much as two references.
_WEIGHT = 200
_LEAST_ADVANTAGE = 1e-9

NGrams = Counter[tuple[int, ...]]


def _ngrams(pieces: Sequence[int]) -> NGrams:
    return Counter(
        ngram for order in range(1, _ORDER + 1) for ngram in zip(*(pieces[at:] for at in range(order)), strict=False)
    )


def advantages(samples: Sequence[Sequence[int]], reference: Sequence[int]) -> np.ndarray:
    """Return how far each sample's F-score of piece n-grams is above the mean of them all."""
    wanted = _ngrams(reference)
    scores = np.array(
        [
            (1 + _BETA**2) * (found & wanted).total() / (_BETA**2 * wanted.total() + found.total())
            for found in map(_ngrams, samples)
        ]
    )
    return scores - scores.mean()


def sampled_batches(model: Model, batch: Batch, precision: str) -> list[Batch]:
    """Return the model's translations of half of a batch, weighted by their advantages, unless all are as good."""
    half = batch.share(0, 2)
    sources = [ids[mask].tolist() for ids, mask in zip(half.src, half.src_mask, strict=True)]
    references = [ids[mask].tolist() for ids, mask in zip(half.trg, half.trg_mask, strict=True)]
    if not sources:
        return []
    with autocast(model.output.bias.device, precision):
        found = search_batch([model], sources, _SAMPLING, _TEMPERATURE)
    examples = []
    weights = []
    for source, reference, hypotheses in zip(sources, references, found, strict=True):
        samples = [(*hypothesis.ids, EOS) for hypothesis in hypotheses]
        # Equal samples need only one pass through the model.
        for sample, advantage in dict(zip(samples, advantages(samples, reference), strict=True)).items():
            if abs(advantage) > _LEAST_ADVANTAGE:
                examples.append(Example(source, list(sample)))
                weights.append(_WEIGHT * advantage * samples.count(sample))
    return [replace(Batch.of(examples), weights=np.array(weights, np.float32))] if examples else []
