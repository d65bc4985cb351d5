"""Models that Marian itself trained, against its own translations and scores, and in the forms that are published."""

import gzip
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
import yaml
import zstandard
from sacrebleu import corpus_chrf

import toy
from bergamill.config.loading import load_config
from bergamill.config.options import Decoding, Shape
from bergamill.config.schema import Augmentation
from bergamill.config.settings import DecodeSettings, ModelOrigin, RescoreSettings
from bergamill.errors import UserError
from bergamill.nmt.decode import rescoring
from bergamill.nmt.decode.ctranslate import Translator
from bergamill.nmt.decode.search import search
from bergamill.nmt.decode.translation import TextTranslator
from bergamill.nmt.models.marian_options import architecture_of
from bergamill.nmt.models.npz import StoredModel
from bergamill.nmt.models.pretrained_folder import RECORD, own_vocabs
from bergamill.nmt.models.weights import build_model, from_stored, to_stored
from bergamill.steps import load_step
from bergamill.steps.common.keys import ModelKey
from bergamill.text.atomic import read_json
from bergamill.text.streams import read_lines, write_rows
from bergamill.vocab.pieces import Vocab
from given_models import as_marian, take_model
from harness import shared
from packing import zipped
from test_training import settings as train_settings
from test_training import train

KINDS = ["s2s", "pre-norm", "untied"]
GIVEN = ModelOrigin(kind="marian", has_own_vocab=True)


@pytest.fixture
def take(tmp_path):
    return partial(take_model, tmp_path)


def validation(code, count=300):
    return list(read_lines(shared(f"multi30k/task1/raw/val.{code}.gz")))[:count]


def marians(kind, name):
    return list(read_lines(shared(f"marian/{kind}/{name}")))


def translate(folder, sources, decoder="marian", beam_size=1, copies=1):
    # The limit on length is Marian's default.
    options = Decoding(precision="float32", max_length_factor=3, beam_size=beam_size)
    settings = DecodeSettings(options=options, decoder=decoder, origin=GIVEN)
    translator = TextTranslator([folder] * copies, [folder], settings)
    return [found[0] for found in translator(sources)]


def agreement(ours, theirs):
    same = sum(line == other for line, other in zip(ours, theirs, strict=True))
    print(f"{same} of {len(ours)} lines agree")
    return same / len(ours)


@pytest.mark.parametrize(("kind", "decoder"), [*((kind, "marian") for kind in KINDS), ("untied", "ctranslate2")])
def test_translations_agree_with_marians(take, caplog, kind, decoder):
    ours = translate(take({}, shared(f"marian/{kind}")), validation("en"), decoder)

    assert agreement(ours, marians(kind, "greedy.de")) >= 0.98
    assert ("repeats a fault of Marian's decoder" in caplog.text) == (kind == "pre-norm")


def test_by_default_a_pre_norm_model_runs_as_it_was_trained_which_beats_marians_decoder(take):
    folder = take({}, shared("marian/pre-norm"))
    theirs = marians("pre-norm", "greedy.de")

    ours = translate(folder, validation("en"), "ctranslate2")

    # CTranslate2 has no ensembles, so PyTorch runs these.
    assert agreement(ours, translate(folder, validation("en"), "ctranslate2", copies=2)) >= 0.98
    assert agreement(ours, theirs) < 0.98
    our_chrf, their_chrf = (corpus_chrf(lines, [validation("de")]).score for lines in (ours, theirs))
    print(f"chrF {our_chrf:.1f}, and Marian's {their_chrf:.1f}")
    assert our_chrf > their_chrf


@pytest.mark.parametrize("kind", KINDS)
def test_scores_as_the_backward_model_agree_with_marians(take, tmp_path, monkeypatch, kind):
    monkeypatch.setattr("bergamill.nmt.runtime.reduced_precision", lambda *_: None)
    folder = take({}, shared(f"marian/{kind}"))
    shard = tmp_path / "pairs.tsv"
    write_rows(shard, zip(validation("de"), validation("en"), strict=True))

    rescoring.run(
        settings=RescoreSettings(origin=GIVEN), model=folder, vocabs=[folder], shard=shard, scores=tmp_path / "scores"
    )

    lengths = [len(ids) for ids in own_vocabs(folder).trg.encode(validation("de"))]
    difference = np.abs(np.loadtxt(tmp_path / "scores") - np.loadtxt(marians(kind, "scores.txt")) / lengths).max()
    print(f"{kind}: {difference:.5f} a piece")
    assert difference < 0.001


@pytest.mark.parametrize("kind", ["s2s", "pre-norm"])
def test_a_beam_finds_the_same_in_a_batch_as_alone(take, kind):
    folder = take({}, shared(f"marian/{kind}"))
    sources = validation("en", 4)

    assert translate(folder, sources, beam_size=3) == [translate(folder, [text], beam_size=3)[0] for text in sources]


def test_an_untied_model_may_have_an_ssru_decoder(vocabs):
    torch.manual_seed(0)
    sizes = {"dim_emb": 16, "enc_depth": 1, "dec_depth": 2, "transformer_heads": 2, "transformer_dim_ffn": 24}
    tied = build_model(Shape(**sizes, transformer_decoder_autoreg="rnn"), vocabs).eval()
    stored = to_stored(tied, vocabs)
    weights = stored.weights | {"decoder_ff_logit_out_W": stored.weights["Wemb"].T}
    untied = from_stored(StoredModel(weights, stored.config | {"tied-embeddings-all": False}), "untied")
    sources = vocabs.src.encode([src for src, _ in toy.TEST[:3]])

    assert search([untied], sources, Decoding(beam_size=2)) == search([tied], sources, Decoding(beam_size=2))


def test_marians_rnn_is_refused_for_training(take):
    with pytest.raises(UserError, match=r"s2s.* cannot train it further. Set `mode: use`"):
        take({}, shared("marian/s2s"), mode="init")


@pytest.mark.parametrize("kind", KINDS)
def test_what_cannot_be_exported_is_refused_as_the_student(take, kind):
    with pytest.raises(UserError, match=rf"{kind}.* Give it as the teacher"):
        take({}, shared(f"marian/{kind}"), settings={"is_student": True})


@pytest.mark.parametrize("kind", ["pre-norm", "untied"])
def test_a_transformer_trains_on_and_is_stored_as_the_kind_that_it_is(take, tmp_path, kind):
    folder = take({}, shared(f"marian/{kind}"), mode="init")
    corpus = toy.write_tsv(tmp_path / "pairs.tsv", zip(validation("en", 50), validation("de", 50), strict=True))
    chosen = train_settings(augmentation=Augmentation(), after_batches=10, learn_rate=0.002, guided_alignment_weight=0)
    model = tmp_path / "teacher/model.npz"

    record = train(
        {
            "settings": chosen.model_copy(update={"takes_shape": True, "origin": GIVEN}),
            "corpora": [corpus],
            "dev": corpus,
            "vocabs": [folder],
            "start_from": folder,
            "model": model,
            "record": model.with_name("training.json"),
        }
    )

    before, after = record["validations"]
    assert after["ce-mean-words"] < before["ce-mean-words"] - 0.3
    vocabs = own_vocabs(folder)
    stored = StoredModel.read(model, vocabs)
    assert architecture_of(stored) == architecture_of(StoredModel.parse(folder / "model.npz"))
    sources = vocabs.src.encode(validation("en", 10))
    options = Decoding(precision="float32")
    in_ctranslate2 = Translator(stored, vocabs, options, threads=1, gpus=0)(sources)
    assert in_ctranslate2 == search([from_stored(stored, kind)], sources, options)


def test_a_pre_norm_model_from_before_marian_normalised_its_keys_is_refused(take, files):
    model = StoredModel.parse(shared("marian/pre-norm/model.npz"))
    early = as_marian(model, version="v1.10.24; 4dd30b50 2021-09-08 14:02:21 +0100")

    with pytest.raises(UserError, match="pre-norm transformer from a Marian before 1.11"):
        take({"model/model.npz": early, "model/vocab.spm": files[1]})


def renumbered(kind, src_pieces, trg_pieces):
    """Return Marian's model as if it had been trained with these lists. A piece that it lacks is never written."""
    model = StoredModel.parse(shared(f"marian/{kind}/model.npz"))
    ids = {
        piece: number for number, piece in enumerate(Vocab(shared(f"marian/{kind}/vocab.spm").read_bytes()).pieces())
    }
    weights = dict(model.weights)
    for name in weights.keys() & {"Wemb", "encoder_Wemb", "decoder_Wemb", "decoder_ff_logit_out_Wt"}:
        pieces = src_pieces if name == "encoder_Wemb" else trg_pieces
        weights[name] = weights[name][[ids.get(piece, 1) for piece in pieces]]
    bias = weights["decoder_ff_logit_out_b"][0]
    weights["decoder_ff_logit_out_b"] = np.array([[bias[ids[each]] if each in ids else -99 for each in trg_pieces]])
    return as_marian(replace(model, weights=weights))


@pytest.mark.parametrize("has_separate_lists", [False, True])
def test_a_current_opus_mt_package_translates_as_before_it_was_packaged(take, has_separate_lists):
    """The lists are made as OPUS-MT-train's lib/train.mk makes them."""
    kind = "untied" if has_separate_lists else "pre-norm"
    segmenter = shared(f"marian/{kind}/vocab.spm").read_bytes()
    trg = ["<unk>", "<s>", "</s>", *Vocab(segmenter).pieces()[2:]]
    src = [*trg, ">>deu<<"]
    if has_separate_lists:
        lists = {"opus.spm32k-spm32k.src.vocab": "\n".join(src) + "\n", "opus.spm32k-spm32k.trg.vocab": "\n".join(trg)}
    else:
        src = trg = sorted(src)
        ids = {piece: number for number, piece in enumerate(src)}
        lists = {"opus.spm32k-spm32k.vocab.yml": yaml.dump(ids, allow_unicode=True) + "\n"}
    script = """sed -e 's/“/"/g' \\\n -e "s/’/\\'/g" \\\n -e 's/。 */. /g' \\\n -e 's/１/"/g' | spm_encode"""
    members = {"opus.model1.npz.best-perplexity.npz": renumbered(kind, src, trg), "preprocess.sh": script, **lists}

    folder = take({"opus.zip": zipped(members | {"source.spm": segmenter, "target.spm": segmenter})}, "opus.zip")

    vocab = own_vocabs(folder).src
    assert len(vocab.prefix_ids(">>deu<<")) == 1
    assert vocab.encode(["“A man’s １ hat。"]) == vocab.encode(["\"A man's 1 hat."])
    ours = translate(folder, validation("en", 10), "ctranslate2")
    assert ours == translate(take({}, shared(f"marian/{kind}")), validation("en", 10), "ctranslate2")


@pytest.fixture
def files():
    return [shared(f"marian/pre-norm/{name}").read_bytes() for name in ("model.npz", "vocab.spm")]


@pytest.mark.parametrize(
    ("model", "vocabs"),
    [
        ("final.model.npz.best-chrf.npz.zst", ["vocab.en.spm.zst", "vocab.de.spm.zst"]),
        ("model.ende.intgemm.alphas.bin.gz", ["srcvocab.ende.spm.gz", "trgvocab.ende.spm.gz"]),
        ("model.ende.intgemm.alphas.bin.gz", ["vocab.deen.spm.gz"]),
        ("model.npz.best-chrf.npz", ["model.en-de.spm"]),
    ],
)
@pytest.mark.parametrize("is_local", [False, True])
def test_mozillas_and_hplts_names_are_found(take, server, files, model, vocabs, is_local):
    compress = {"gz": partial(gzip.compress, compresslevel=1), "zst": zstandard.compress}
    contents = {model: files[0], **dict.fromkeys(vocabs, files[1])}
    packed = {name: compress.get(name.rpartition(".")[2], bytes)(data) for name, data in contents.items()}
    server.files |= {f"/huggingface.co/HPLT/en-de/resolve/main/{name}": data for name, data in packed.items()}

    if is_local:
        folder = take({f"model/{name}": data for name, data in packed.items()})
    else:
        folder = take({}, "https://huggingface.co/HPLT/en-de", mirrors=server.mirrors)

    assert read_json(folder / RECORD)["source"].endswith(model)
    assert own_vocabs(folder).trg.proto == files[1]


def test_the_best_checkpoint_is_taken_and_not_the_last(take, files):
    checkpoints = ["model.npz", "model.npz.best-ce-mean-words.npz", "final.model.npz.best-chrf.npz"]
    contents = {f"model/{name}": files[0] for name in checkpoints} | {"model/vocab.spm": files[1]}

    assert read_json(take(contents) / RECORD)["source"].endswith("/final.model.npz.best-chrf.npz")


def test_a_backward_model_without_a_vocabulary_takes_the_configs_the_other_way_round(take, tmp_path, files):
    other = files[1].replace("▁Mann".encode(), "▁Manm".encode())
    (tmp_path / "model").mkdir()
    (tmp_path / "src.spm").write_bytes(files[1])
    (tmp_path / "trg.spm").write_bytes(other)
    given = {"models": {"backwards": {"url": "model", "mode": "use"}}, "vocab": {"src": "src.spm", "trg": "trg.spm"}}
    settings = load_step("take_model").settings(
        load_config([toy.write_config(tmp_path, continuation=given)]), ModelKey(model="backward")
    )

    folder = take({"model/model.npz": files[0]}, settings={"run_vocabs": settings.run_vocabs})

    assert [vocab.proto for vocab in own_vocabs(folder)] == [other, files[1]]
