"""The training loss in each layout and precision, against the model's plain forward pass and torch's own loss."""

import copy
import math
import random

import pytest
import torch
import torch.nn.functional as F

from bergamill.config.options import Training
from bergamill.nmt.batches import Batch, Example
from bergamill.nmt.models import quantization
from bergamill.nmt.models.loss import TrainingLoss, alignment_guidance, guidance_loss, to_tensors
from bergamill.nmt.models.transformer import Transformer
from bergamill.vocab.pieces import EOS
from test_models import each_kind, gradients, random_model

GUIDED = Training(label_smoothing=0.1, guided_alignment_weight=0.3, guided_neighbour_weight=0.2, copied_piece_weight=3)
each_layout = pytest.mark.parametrize("merged", [False, True], ids=["tight", "merged"])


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
def test_the_loss_and_its_gradients_are_the_plain_ones(kind, merged, count, longest, vocabs, monkeypatch):
    monkeypatch.setattr("bergamill.nmt.models.loss._CHUNK_FLOATS", 1)
    monkeypatch.setattr("bergamill.nmt.models.loss._MERGED_CHUNK_ROWS", 64)
    model, batch = random_model(kind, vocabs), ragged_batch(count, longest)

    assert_same(TrainingLoss(model, GUIDED, merged=merged)([batch]), model, plain_loss(model, batch), model, 5e-5)


@pytest.mark.parametrize("kind", ["teacher", "student"])
def test_merged_batches_give_the_sum_of_their_losses(kind, vocabs):
    model = random_model(kind, vocabs)
    batches = [ragged_batch(9, 4), ragged_batch(3, 35), ragged_batch(5, 16)]

    plain = sum(plain_loss(model, batch) for batch in batches)

    assert_same(TrainingLoss(model, GUIDED, merged=True)(batches), model, plain, model, 5e-5)


@each_kind
@pytest.mark.parametrize(("merged", "dtype"), [(False, torch.bfloat16), (True, torch.bfloat16), (True, torch.float16)])
def test_16_bits_give_nearly_the_float32_loss_and_gradients(kind, merged, dtype, vocabs):
    model, batch = random_model(kind, vocabs), ragged_batch(40, 12)

    assert_same(TrainingLoss(model, GUIDED, dtype, merged)([batch]), model, plain_loss(model, batch), model, 0.05)


@each_kind
def test_onednn_gives_the_plain_loss_and_gradients(kind, vocabs, monkeypatch):
    model, batch = random_model(kind, vocabs), ragged_batch(40, 12)
    monkeypatch.setattr("bergamill.nmt.processor.onednn_is_faster", lambda: False)
    plain = plain_loss(model, batch)
    monkeypatch.setattr("bergamill.nmt.processor.onednn_is_faster", lambda: True)

    assert_same(TrainingLoss(model, GUIDED)([batch]), model, plain, model, 5e-5)


@each_layout
def test_with_alphas_the_loss_is_that_of_a_model_with_rounded_inputs(merged, vocabs):
    model, batch = random_model("student", vocabs), ragged_batch(3, 5)
    alphas = quantization.calibrate(model, [[2, 3, 4, EOS]])
    # Coarse steps make the rounding matter, and ties between two steps rare.
    alphas = {name: alpha / 30 for name, alpha in alphas.items()}
    rounding = copy.deepcopy(model)
    quantization.round_inputs(rounding, alphas)

    fast = TrainingLoss(model, GUIDED, merged=merged, alphas=alphas)([batch])

    assert fast.item() != pytest.approx(plain_loss(model, batch).item(), rel=1e-3)
    assert_same(fast, model, plain_loss(rounding, batch), rounding, 5e-5)


def test_the_links_of_one_target_piece_share_its_weight():
    attention = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]])
    batch = Batch.of([Example([2, 3, EOS], [4, EOS], [(0, 0), (1, 0), (2, 1)])])

    found = guidance_loss(attention.flatten(), [alignment_guidance(batch)], [6])

    assert found.item() == pytest.approx(-(math.log(0.5) + math.log(0.25)) / 2 - math.log(0.8), rel=1e-4)


@each_kind
def test_sampled_outputs_give_the_whole_loss_on_average(kind, vocabs):
    model, batch = random_model(kind, vocabs), ragged_batch(6, 9)
    whole = TrainingLoss(model, Training())([batch]).item()
    sampled_loss = TrainingLoss(model, Training(output_samples=100))

    sampled = [sampled_loss([batch]).item() for _ in range(50)]

    assert len(set(sampled)) > 1
    assert sum(sampled) / len(sampled) == pytest.approx(whole, rel=0.01)
    assert TrainingLoss(model, Training(output_samples=len(vocabs.trg)))([batch]).item() == pytest.approx(whole)
