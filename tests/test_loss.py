"""The training loss in each layout and precision, against the model's plain forward pass and torch's own loss."""

import copy
import math
import random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from bergamill.config.options import Shape, Training
from bergamill.nmt.batches import Batch, Example
from bergamill.nmt.models import quantization
from bergamill.nmt.models.loss import TrainingLoss, alignment_loss
from bergamill.nmt.models.packed_pairs import pack
from bergamill.nmt.models.plain_layout import PlainLayout
from bergamill.nmt.models.tight_layout import TightLayout
from bergamill.nmt.models.transfer import to_tensors
from bergamill.nmt.models.transformer import Transformer
from bergamill.nmt.models.triton_layout import TritonLayout
from bergamill.study.language_model import LanguageModel
from bergamill.vocab.pieces import EOS
from test_models import each_kind, gradients, random_model

GUIDED = Training(label_smoothing=0.1, guided_alignment_weight=0.3, guided_neighbour_weight=0.2, copied_piece_weight=3)
# Triton's kernels run in its interpreter here. The proof in benchmarks/gpu runs them on a card.
each_layout = pytest.mark.parametrize("layout", [TightLayout, PlainLayout, TritonLayout])


def loss_of(model, batches, layout=TightLayout, options=GUIDED, **fields):
    loss = TrainingLoss(model, options, layout, **fields)
    return loss(loss.prepare(batches))


def ragged_batch(count, longest, seed=0):
    """Return sentences of any length from one piece on, with links, copies and pieces that are not scored."""
    rng = random.Random(seed)
    examples = []
    for _ in range(count):
        src, trg = ([*rng.choices(range(2, 9), k=rng.randrange(longest)), EOS] for _ in range(2))
        links = sorted({(rng.randrange(len(src)), rng.randrange(len(trg))) for _ in range(rng.randrange(6))})
        examples.append(Example(src, trg, links, range(1, min(rng.randrange(4), len(trg) - 1))))
    return Batch.of(examples)


def attention_weights(block, outputs, src_mask):
    """Return [batch, heads, length, source], from what each linear layer has put out."""
    queries, keys = (outputs[layer].unflatten(-1, (2, -1)).transpose(1, 2) for layer in (block.query, block.key))
    scores = queries @ keys.mT / math.sqrt(keys.size(-1))
    return scores.masked_fill(~src_mask[:, None, None], -math.inf).softmax(-1)


def plain_loss(model, batch):
    src, src_mask, trg, trg_mask, links = to_tensors(batch, torch.device("cpu"))
    outputs = {}
    hooks = [
        layer.register_forward_hook(lambda layer, _, output: outputs.update({layer: output}))
        for layer in quantization.linear_layers(model)
    ]
    hidden = model(src, src_mask, trg)
    for hook in hooks:
        hook.remove()
    counts = trg_mask.float()
    for row, src_place, trg_place in links if model.architecture.joint else ():
        if src[row, src_place] == trg[row, trg_place] != EOS:
            counts[row, trg_place] = 3 * trg_mask[row, trg_place]
    loss = (F.cross_entropy(model.output(hidden).mT, trg, reduction="none", label_smoothing=0.1) * counts).sum()
    if not isinstance(model, Transformer):
        return loss
    attention = attention_weights(model.decoder[-1].context, outputs, src_mask)[:, 0]
    row, src_place, trg_place = links.T
    links_of_piece = (links[:, None, ::2] == links[:, ::2]).all(-1).sum(1)
    loss = loss - 0.3 * ((attention[row, trg_place, src_place] + 1e-6).log() / links_of_piece).sum()
    first_layer = attention_weights(model.encoder[0].attention, outputs, src_mask)
    for distance in (1, 2):
        on_neighbour = first_layer[:, distance - 1].diagonal(-distance, dim1=1, dim2=2)
        loss = loss - 0.2 * ((on_neighbour + 1e-6).log() * src_mask[:, distance:]).sum()
    return loss


def assert_same(fast, model, plain, plain_model, tolerance):
    exact = gradients(plain, plain_model.parameters())
    assert fast.item() == pytest.approx(plain.item(), rel=tolerance / 5)
    assert (gradients(fast, model.parameters()) - exact).norm() < tolerance * exact.norm()


@each_kind
@each_layout
@pytest.mark.parametrize(("count", "longest"), [(1, 1), (3, 5), (40, 19)])
def test_the_loss_and_its_gradients_are_the_plain_ones(kind, layout, count, longest, vocabs, monkeypatch):
    monkeypatch.setattr("bergamill.nmt.models.tight_layout._CHUNK_FLOATS", 1)
    monkeypatch.setattr("bergamill.nmt.models.triton_layout._CHUNK_ROWS", 64)
    monkeypatch.setattr("bergamill.nmt.models.triton_rows._LOGITS_TILE", 256)
    model, batch = random_model(kind, vocabs), ragged_batch(count, longest)

    assert_same(loss_of(model, [batch], layout), model, plain_loss(model, batch), model, 5e-5)


@pytest.mark.parametrize("kind", ["teacher", "student"])
def test_merged_batches_give_the_sum_of_their_losses(kind, vocabs):
    model = random_model(kind, vocabs)
    batches = [ragged_batch(9, 4), ragged_batch(3, 35), ragged_batch(5, 16)]

    plain = sum(plain_loss(model, batch) for batch in batches)

    assert_same(loss_of(model, batches, TritonLayout), model, plain, model, 5e-5)


@each_kind
@pytest.mark.parametrize(
    ("layout", "dtype"),
    [
        (TightLayout, torch.bfloat16),
        (PlainLayout, torch.bfloat16),
        (PlainLayout, torch.float16),
        (TritonLayout, torch.float16),
    ],
)
def test_16_bits_give_nearly_the_float32_loss_and_gradients(kind, layout, dtype, vocabs):
    model, batch = random_model(kind, vocabs), ragged_batch(40, 12)

    assert_same(loss_of(model, [batch], layout, dtype=dtype), model, plain_loss(model, batch), model, 0.05)


@each_kind
def test_onednn_gives_the_plain_loss_and_gradients(kind, vocabs, monkeypatch):
    model, batch = random_model(kind, vocabs), ragged_batch(40, 12)
    monkeypatch.setattr("bergamill.toolchain.processor.onednn_is_faster", lambda: False)
    plain = plain_loss(model, batch)
    monkeypatch.setattr("bergamill.toolchain.processor.onednn_is_faster", lambda: True)

    assert_same(loss_of(model, [batch]), model, plain, model, 5e-5)


@each_layout
def test_with_alphas_the_loss_is_that_of_a_model_with_rounded_inputs(layout, vocabs):
    model, batch = random_model("student", vocabs), ragged_batch(3, 5)
    alphas = quantization.calibrate(model, [[2, 3, 4, EOS]])
    # Coarse steps make the rounding matter, and ties between two steps rare.
    alphas = {name: alpha / 30 for name, alpha in alphas.items()}
    rounding = copy.deepcopy(model)
    quantization.round_inputs(rounding, alphas)

    fast = loss_of(model, [batch], layout, alphas=alphas)

    assert fast.item() != pytest.approx(plain_loss(model, batch).item(), rel=1e-3)
    assert_same(fast, model, plain_loss(rounding, batch), rounding, 5e-5)


def test_a_masked_language_model_is_scored_at_its_masks_alone():
    model = LanguageModel(Shape(dim_emb=8, transformer_heads=2, transformer_dim_ffn=8, enc_depth=1), 9, causal=False)
    ids = np.array([[2, 3, 4, 5], [6, 7, 8, 0]])
    is_masked = np.array([[0, 1, 0, 0], [1, 0, 0, 0]], bool)
    batch = Batch(ids, ids > 0, ids, is_masked, np.zeros((0, 3), np.int64))

    assert_same(loss_of(model, [batch]), model, plain_loss(model, batch), model, 5e-5)


def looking_as(weights):
    """Return a layout in which one sentence's attention is these [heads, queries, keys]."""

    def attention_at(queries, keys, from_target, rows, key_rows):
        padded = F.pad(weights, (0, 16, 0, 16))
        return padded[torch.arange(len(weights)), rows[:, None], key_rows]

    return SimpleNamespace(attention_at=attention_at)


def test_the_links_of_one_target_piece_share_its_weight():
    attention = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]])
    batch = Batch.of([Example([2, 3, EOS], [4, EOS], [(0, 0), (1, 0), (2, 1)])])

    found = alignment_loss(None, None, pack([batch]), looking_as(attention[None]))

    assert found.item() == pytest.approx(-(math.log(0.5) + math.log(0.25)) / 2 - math.log(0.8), rel=1e-4)


@each_kind
def test_sampled_outputs_give_the_whole_loss_on_average(kind, vocabs):
    model, batch = random_model(kind, vocabs), ragged_batch(6, 9)
    whole = loss_of(model, [batch], options=Training()).item()

    sampled = [loss_of(model, [batch], options=Training(output_samples=100)).item() for _ in range(50)]

    assert len(set(sampled)) > 1
    assert sum(sampled) / len(sampled) == pytest.approx(whole, rel=0.01)
    assert loss_of(model, [batch], options=Training(output_samples=len(vocabs.trg))).item() == pytest.approx(whole)
