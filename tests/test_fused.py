"""The compiled loops of a CPU's training against PyTorch, at widths that are not whole vectors too."""

import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from bergamill.nmt.models import fused
from bergamill.nmt.models.cross_entropy import ChunkedCrossEntropy
from test_models import gradients

each_width = pytest.mark.parametrize("width", [5, 16, 37])


def drawn(*shape):
    return torch.randn(*shape).requires_grad_()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_same(found, expected, inputs):
    direction = torch.randn(expected.shape)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5)
    found, expected = (gradients((each * direction).sum(), inputs) for each in (found, expected))
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=2e-5)


@each_width
@pytest.mark.parametrize("causal", [False, True])
def test_attention_stays_within_each_sentence(width, causal):
    lengths = [1, 35, 16, 3]
    starts = np.cumsum([0, *lengths])
    x = drawn(sum(lengths), 3 * 2 * width)

    found = fused.Attention.apply(x, None, (starts, starts, np.array(lengths)), (4, 2, 35, 35), causal, False)

    sentences = [each.view(-1, 3, 2, width).permute(1, 2, 0, 3) for each in x.split(lengths)]
    mixed = [F.scaled_dot_product_attention(*each, is_causal=causal).transpose(0, 1).flatten(1) for each in sentences]
    assert_same(found, torch.cat(mixed), [x])


@each_width
def test_the_end_of_a_block_drops_adds_and_normalises(width):
    x, change, scale, bias = inputs = [drawn(7, width), drawn(7, width), drawn(width), drawn(width)]
    mask = 2.0 * torch.randint(2, x.shape)

    found, _ = fused.AddNorm.apply(x, change, mask, scale, bias, 1e-6)

    assert_same(found, F.layer_norm(x + change * mask, [width], scale, bias, 1e-6), inputs)


def test_bfloat16_is_rounded_as_torch_rounds_it():
    exact, cast = fused.AddNorm.apply(drawn(99, 37), drawn(99, 37).bfloat16(), None, drawn(37), drawn(37), 1e-6)

    assert torch.equal(cast, exact.bfloat16())


@each_width
def test_an_ssru_starts_afresh_in_each_sentence_and_takes_any_gate(width):
    projected = drawn(6, 2 * width)
    with torch.no_grad():
        projected[1, -2:] = torch.tensor([-500, 500])

    found = fused.Ssru.apply(projected, np.array([0, 4, 6]))

    cells = []
    for row, (candidate, logit) in enumerate(projected.view(6, 2, width)):
        before = 0 if row in (0, 4) else cells[-1]
        cells.append(logit.sigmoid() * before + (1 - logit.sigmoid()) * candidate)
    assert_same(found, torch.stack(cells).relu(), [projected])


@each_width
@pytest.mark.parametrize("offset", [0, -200])
def test_cross_entropy_is_smoothed_and_weighted(width, offset):
    hidden, weight, bias = inputs = [drawn(9, 4), drawn(width, 4), drawn(width)]
    labels = torch.randint(width, [9])
    counts = torch.rand(9)

    found = ChunkedCrossEntropy.apply(hidden, weight, bias + offset, labels, counts, 0.1, fused.chunk_loss, 4)

    losses = F.cross_entropy(F.linear(hidden, weight, bias + offset), labels, reduction="none", label_smoothing=0.1)
    assert_same(found, losses @ counts, inputs)


@pytest.mark.parametrize("fault", [math.nan, math.inf])
def test_no_loop_hides_that_training_has_diverged(fault):
    x = torch.randn(4, 24)
    x[1, 2] = fault
    starts = np.array([0, 4])
    ones = torch.ones(24)

    results = [
        fused.Attention.apply(x, None, (starts, starts, np.array([4])), (1, 2, 4, 4), False, False),
        fused.AddNorm.apply(x, x, None, ones, ones, 1e-6)[0],
        fused.Ssru.apply(x, starts),
        ChunkedCrossEntropy.apply(x, torch.eye(24), ones, torch.arange(4), ones[:4], 0, fused.chunk_loss, 4),
    ]

    assert not any(result.isfinite().all() for result in results)
