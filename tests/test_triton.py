"""What the loss's tests do not show of Triton's kernels: dropout, long sentences, odd widths and divergence."""

import math

import pytest
import torch
import torch.nn.functional as F

from bergamill.nmt.models.triton_attention import Attention, Spans
from bergamill.nmt.models.triton_layout import TritonLayout
from bergamill.nmt.models.triton_rows import AddNorm, Ssru
from test_fused import assert_same, drawn, seeded  # noqa: F401


@pytest.mark.parametrize("size", [5, 48])
@pytest.mark.parametrize("causal", [False, True])
def test_attention_stays_within_sentences_that_span_several_tiles(size, causal):
    lengths = [1, 75, 16, 3, 33]
    sentences = torch.arange(len(lengths)).repeat_interleave(torch.tensor(lengths))
    x = drawn(sum(lengths), 3 * 2 * size)

    found, _ = Attention.apply(x, None, Spans.of(sentences, sentences, causal), 2)

    *real, filler = [each.view(-1, 3, 2, size).permute(1, 2, 0, 3) for each in x.split(lengths)]
    mixed = [F.scaled_dot_product_attention(*each, is_causal=causal).transpose(0, 1).flatten(1) for each in real]
    assert_same(found, torch.cat([*mixed, torch.zeros(filler.size(2), 2 * size)]), [x])


def test_dropout_is_the_same_backwards_and_new_in_each_block():
    x, change, scale, bias = inputs = [drawn(64, 37), drawn(64, 37), drawn(37), drawn(37)]

    def dropping(seed, salt):
        return AddNorm.apply(*inputs, 0.25, torch.tensor([seed]), salt, 1e-6)[0]

    def kept(seed, salt):
        return torch.autograd.grad(dropping(seed, salt), change, torch.randn(x.shape))[0] != 0

    mask = kept(1 << 61, 0)

    assert_same(dropping(1 << 61, 0), F.layer_norm(x + change * mask / 0.75, [37], scale, bias, 1e-6), inputs)
    assert mask.float().mean() == pytest.approx(0.75, abs=0.03)
    for other in (kept(1 << 61, 1), kept(7, 0)):
        assert (mask & other).float().mean() == pytest.approx(0.75**2, abs=0.03)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("fault", [math.nan, math.inf])
def test_no_kernel_hides_that_training_has_diverged(fault):
    x = torch.randn(32, 24)
    x[1, 2] = fault
    rows = torch.arange(32)
    spans = Spans.of(rows // 31, rows // 31)
    ones = torch.ones(32)

    results = [
        Attention.apply(x, None, spans, 2)[0],
        AddNorm.apply(x, x, ones[:24], ones[:24], 0.0, rows, 0, 1e-6)[0],
        Ssru.apply(x, rows % 31, spans.ends),
        TritonLayout.cross_entropy(x, torch.eye(24), ones[:24], rows % 24, ones, 0),
    ]

    assert not any(result.isfinite().all() for result in results)
