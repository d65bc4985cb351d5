"""What a recorded pass must keep to, as far as a CPU can show it. The proof in benchmarks/gpu replays on a card."""

import gc
import weakref
from collections import Counter

import numpy as np
import torch

from bergamill.nmt.batches import Batch, Example
from bergamill.nmt.models.loss import TrainingLoss
from bergamill.nmt.models.packed_pairs import pack
from bergamill.nmt.models.triton_layout import TritonLayout
from test_loss import GUIDED, ragged_batch
from test_models import random_model


def test_passes_of_any_lengths_come_in_few_shapes():
    rng = np.random.default_rng(0)
    shapes = Counter()
    for length in rng.integers(5, 100, size=100):
        lengths = length - rng.integers(length // 5, size=(4000 // length, 2))
        pairs = pack([Batch.of([Example([5] * src, [6] * trg, [(0, 0)]) for src, trg in lengths])], coarse=True)
        shapes[tuple(field.shape if isinstance(field, torch.Tensor) else field for field in pairs)] += 1
        assert len(pairs.trg) <= lengths[:, 1].sum() * 9 / 8

    assert len(shapes) <= 8


def test_nothing_of_a_pass_outlives_it(vocabs):
    """Its autograd nodes belong to the stream that they were made on, and would break the next recording."""
    layouts = []

    class Watched(TritonLayout):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            layouts.append(weakref.ref(next(iter(self._weights.values()))[0]))

    loss = TrainingLoss(random_model("student", vocabs), GUIDED, Watched)
    gc.disable()
    try:
        torch.autograd.grad(loss(loss.prepare([ragged_batch(3, 5)])), list(loss.model.parameters()))
        assert [each() for each in layouts] == [None]
    finally:
        gc.enable()
