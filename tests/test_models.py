"""Models, search and the fast paths, each against a plain way of computing the same."""

from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

import toy
from bergamill.config.options import Decoding, Shape, Training
from bergamill.errors import UserError
from bergamill.nmt.batches import Batch, Example, group_by_length, in_batches
from bergamill.nmt.decode.ctranslate import Translator
from bergamill.nmt.decode.search import _top, search, search_batch
from bergamill.nmt.models import kernels
from bergamill.nmt.models.loss import log_probabilities
from bergamill.nmt.models.transfer import to_tensors
from bergamill.nmt.models.transformer import Transformer
from bergamill.nmt.models.weights import build_model, load_model, to_stored
from bergamill.nmt.train.optimizer import orthogonalise
from bergamill.nmt.train.schedule import learning_rate
from bergamill.vocab.pieces import EOS, UNK, Vocab, Vocabs

SIZES = {
    "dim_emb": 16,
    "dim_rnn": 12,
    "enc_depth": 2,
    "dec_depth": 2,
    "transformer_heads": 2,
    "transformer_dim_ffn": 24,
}
SHAPES = {
    "teacher": Shape(**SIZES),
    "student": Shape(**SIZES, transformer_decoder_autoreg="rnn"),
    "s2s": Shape(**SIZES, type="s2s"),
    "pre-norm teacher": Shape(**SIZES),
    "pre-norm student": Shape(**SIZES, transformer_decoder_autoreg="rnn"),
}
# Only models from Marian have these.
VARIANTS = {
    "pre-norm teacher": {"pre_norm": True, "tied": False, "joint": False},
    "pre-norm student": {"pre_norm": True, "tied": False, "decoder_dim_ffn": 40},
}
each_kind = pytest.mark.parametrize("kind", SHAPES)


def random_model(kind, vocabs, seed=0):
    torch.manual_seed(seed)
    model = build_model(SHAPES[kind], vocabs).eval()
    if kind in VARIANTS:
        model = Transformer(replace(model.architecture, **VARIANTS[kind])).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.2 * torch.randn_like(parameter))
    return model


def examples(vocabs, count=6):
    sources, targets = zip(*toy.TRAIN[:count], strict=True)
    return [
        Example(*ids, [(0, 0), (1, 0), (2, 1)]) for ids in zip(*map(vocabs.src.encode, (sources, targets)), strict=True)
    ]


def gradients(loss, parameters):
    return torch.cat([gradient.to_dense().flatten() for gradient in torch.autograd.grad(loss, list(parameters))])


@each_kind
def test_decoding_step_by_step_equals_decoding_at_once(kind, vocabs):
    model = random_model(kind, vocabs)
    src, src_mask, trg, _, _ = to_tensors(Batch.of(examples(vocabs)), torch.device("cpu"))
    state = model.start(src, src_mask)

    steps = [model.step(previous, state) for previous in [None, *trg.unbind(1)[:-1]]]

    torch.testing.assert_close(torch.stack(steps, 1), model(src, src_mask, trg), atol=1e-4, rtol=1e-4)


@each_kind
def test_padding_changes_no_score(kind, vocabs):
    model, batch = random_model(kind, vocabs), examples(vocabs)

    alone = torch.cat([log_probabilities(model, Batch.of([example])) for example in batch])

    torch.testing.assert_close(log_probabilities(model, Batch.of(batch)), alone)


@each_kind
def test_an_ensemble_scores_hypotheses_as_the_mean_of_its_members(kind, vocabs):
    models = [random_model(kind, vocabs, seed) for seed in (1, 2)]
    sources = [example.src for example in examples(vocabs, 3)]

    for source, found in zip(sources, search_batch(models, sources, Decoding(beam_size=3)), strict=True):
        batch = Batch.of([Example(source, [*ids, EOS]) for _, ids in found])
        expected = sum(log_probabilities(model, batch) for model in models) / 2 / torch.tensor(batch.trg_mask.sum(1))
        assert [score for score, _ in found] == pytest.approx(sorted(expected.tolist(), reverse=True), abs=1e-3)
        assert len({tuple(ids) for _, ids in found}) == 3
        assert all(ids and UNK not in ids for _, ids in found)


def test_results_do_not_depend_on_batching(vocabs):
    model, sources = random_model("student", vocabs), [example.src for example in examples(vocabs)]

    assert search([model], sources, Decoding(beam_size=2, mini_batch_words=1)) == search(
        [model], sources, Decoding(beam_size=2)
    )


@pytest.mark.parametrize("kind", ["teacher", "pre-norm teacher"])
def test_ctranslate2_computes_our_teacher(kind, vocabs):
    model, sources = random_model(kind, vocabs), [example.src for example in examples(vocabs)]
    options = Decoding(precision="float32")

    theirs = Translator(to_stored(model, vocabs), vocabs, options, threads=1, gpus=0)(sources)

    assert [ids[:8] for (ids,) in theirs] == [ids[:8] for (ids,) in search([model], sources, options)]


@pytest.mark.parametrize("precision", ["float32", "mixed"])
def test_workers_side_by_side_translate_as_one_does(precision, vocabs):
    stored = to_stored(random_model("teacher", vocabs), vocabs)
    sources = [[piece, piece + 1, piece + 2, EOS] for piece in range(10, 21)]
    options = Decoding(beam_size=2, precision=precision)

    alone = Translator(stored, vocabs, options, threads=1, gpus=0)(sources)
    side_by_side = Translator(stored, vocabs, options, threads=3, gpus=0)(sources)

    assert len({str(translations) for translations in alone}) > 1
    assert side_by_side == alone


@each_kind
def test_a_stored_model_loads_as_it_was_and_only_with_its_vocabulary(kind, vocabs, vocab_file, tmp_path):
    model, batch, path = random_model(kind, vocabs), Batch.of(examples(vocabs)), tmp_path / "model.npz"
    to_stored(model, vocabs).write(path, vocabs)
    other = Vocab(vocab_file.read_bytes().replace(b"__misc9__", b"__other__"))

    assert log_probabilities(load_model(path, vocabs), batch).equal(log_probabilities(model, batch))
    with pytest.raises(UserError, match="another vocabulary"):
        load_model(path, Vocabs(other, other))


def test_parameters_have_the_names_and_the_order_by_which_checkpoints_hold_them(vocabs):
    def names(block, *layers):
        linear = [f"{block}.{layer}.{part}" for layer in layers for part in ("weight", "bias")]
        return [*linear, f"{block}.norm.scale", f"{block}.norm.bias"]

    model = build_model(SHAPES["student"].model_copy(update={"enc_depth": 1, "dec_depth": 1}), vocabs)

    assert list(model.state_dict()) == [
        "src_embeddings",
        "output.weight",
        "output.bias",
        *names("layers.0.attention", "query", "key", "value", "out"),
        *names("layers.0.feed_forward", "expand", "reduce"),
        "layers.1.past.candidate.weight",
        *names("layers.1.past", "forget"),
        *names("layers.1.context", "query", "key", "value", "out"),
        *names("layers.1.feed_forward", "expand", "reduce"),
    ]


def test_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed():
    def dropped(seed):
        torch.manual_seed(seed)
        return kernels.dropout(torch.ones(333, 301), 0.3)

    assert (dropped(1) == 0).float().mean().item() == pytest.approx(0.3, abs=0.01)
    assert dropped(1).mean().item() == pytest.approx(1, abs=0.01)
    assert dropped(1).equal(dropped(1))
    assert not dropped(1).equal(dropped(2))


@pytest.mark.parametrize("shape", [(12, 5), (5, 12), (7, 5)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_orthogonalising_keeps_directions_and_evens_out_their_sizes(shape, dtype):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(2, *shape), full_matrices=False)
    matrices = left * torch.tensor([10, 3, 1, 0.5, 0.2]) @ right

    found = orthogonalise(matrices.to(dtype)).float()

    assert F.cosine_similarity(found.flatten(1), (left @ right).flatten(1)).min() > 0.97
    assert 0.6 < torch.linalg.svdvals(found).min() < torch.linalg.svdvals(found).max() < 1.3


@pytest.mark.parametrize("size", [0, 1e-12, 1, 1e6])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_orthogonalising_is_stable_for_a_gradient_of_rank_one(size, dtype):
    torch.manual_seed(0)
    matrices = size * torch.randn(2, 512, 1) @ torch.randn(2, 1, 128)

    assert torch.linalg.svdvals(orthogonalise(matrices.to(dtype)).float()).max() < 1.3


def test_the_rnns_encoder_is_a_bidirectional_gru_over_packed_sentences(vocabs):
    model, lengths = random_model("s2s", vocabs), torch.tensor([5, 2, 1])
    embedded = torch.randn(3, 5, SIZES["dim_emb"])

    expected, _ = pad_packed_sequence(model.encoder(pack_padded_sequence(embedded, lengths, True))[0], True)

    is_real = torch.arange(5) < lengths[:, None]
    torch.testing.assert_close(model._encode(embedded, lengths)[is_real], expected[is_real])


def test_the_rate_warms_up_and_decays():
    marian = Training(learn_rate=1, lr_warmup=100, lr_decay_inv_sqrt=100)
    linear = Training(learn_rate=1, lr_warmup=100, lr_decay_linear=True, after_batches=300)

    assert [learning_rate(marian, update) for update in (50, 100, 400)] == [0.5, 1, 0.5]
    assert [learning_rate(linear, update) for update in (50, 201, 300)] == [0.5, 0.5, 0.005]


def test_batches_stay_within_their_pieces_and_lose_no_sentence():
    lengths = [(3, 5), (9, 2), (4, 4), (30, 1), (5, 5), (2, 2)]

    assert list(group_by_length(lengths, 15)) == [[5, 2, 0], [4], [1], [3]]


def test_search_halves_batches_that_the_gpu_has_no_room_for():
    def work(batch):
        if len(batch) > 2:
            raise RuntimeError("CUDA failed with error out of memory")
        return [source * 2 for source in batch]

    assert in_batches(work, ["ccc", "a", "bb", "d", "ee"], 100) == ["cccccc", "aa", "bbbb", "dd", "eeee"]


def test_sampling_draws_among_the_likeliest_pieces(vocabs):
    model, source = random_model("student", vocabs), examples(vocabs)[0].src

    drawn = {ids[0] for (ids,) in search([model], [source] * 60, Decoding(output_sampling=("topk", 3)))}

    likeliest = model.output(
        model.step(None, model.start(torch.tensor([source]), torch.ones(1, len(source), dtype=bool)))
    )
    assert drawn == set((likeliest[0, 2:].topk(3).indices + 2).tolist())


def test_a_low_temperature_samples_what_a_greedy_search_finds(vocabs):
    model, sources = random_model("student", vocabs), [example.src for example in examples(vocabs)]

    sampled = search_batch([model], sources, Decoding(output_sampling=("topk", 8)), temperature=1e-9)

    assert sampled == search_batch([model], sources, Decoding())


@each_kind
def test_each_place_of_a_beam_draws_its_own_sample_and_keeps_its_score(kind, vocabs):
    model, sources = random_model(kind, vocabs), [example.src for example in examples(vocabs)]
    model.output.bias.data[EOS] += 3
    sampling = Decoding(output_sampling=("topk", 50), normalize=0).model_copy(update={"beam_size": 4})

    for source, found in zip(sources, search_batch([model], sources, sampling), strict=True):
        batch = Batch.of([Example(source, [*hypothesis.ids, EOS]) for hypothesis in found])
        assert len(found) == 4
        assert len({tuple(hypothesis.ids) for hypothesis in found}) > 1
        assert [each.score for each in found] == pytest.approx(log_probabilities(model, batch).tolist(), rel=1e-3)


@pytest.mark.parametrize("columns", [5, 32, 97, 4000])
def test_the_best_columns_are_found_by_way_of_their_groups(columns):
    scores = torch.randn(6, columns)

    top, places = _top(scores, 8)

    expected = scores.topk(min(8, columns))
    assert torch.equal(top, expected.values)
    assert torch.equal(places, expected.indices)
