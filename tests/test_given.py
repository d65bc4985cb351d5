"""Models and vocabularies that a run is given, in the forms in which they are published."""

import io
import pickle
from functools import partial

import numpy as np
import pytest
import sentencepiece
import torch

import toy
from bergamill.bergamot.model_file import model_items, write_items
from bergamill.config.datasets import Places
from bergamill.config.options import Decoding, Shape
from bergamill.config.settings import DecodeSettings, GivenFilesSettings, Languages, ModelOrigin
from bergamill.errors import UserError
from bergamill.nmt.decode.translation import TextTranslator
from bergamill.nmt.models.npz import StoredModel
from bergamill.nmt.models.pretrained_folder import MODEL, own_vocabs
from bergamill.nmt.models.quantization import calibrate
from bergamill.nmt.models.weights import build_model, load_model, to_stored
from bergamill.pretrained import importing
from bergamill.vocab.pieces import Vocab, Vocabs
from given_models import as_marian, take_model
from harness import shared
from packing import zipped

SIZES = {"dim_emb": 16, "enc_depth": 1, "dec_depth": 1, "transformer_heads": 2, "transformer_dim_ffn": 24}


def stored(vocabs, **shape):
    torch.manual_seed(0)
    return to_stored(build_model(Shape(**SIZES, **shape), vocabs), vocabs)


@pytest.fixture
def take(tmp_path):
    return partial(take_model, tmp_path)


def test_mozillas_model_folder_is_read_from_a_server(take, server, vocabs):
    model = stored(vocabs)
    server.files["/example.org/build/final.model.npz.best-chrf.npz"] = as_marian(model)
    server.files["/example.org/build/vocab.spm"] = vocabs.src.proto

    folder = take({}, "https://example.org/build", mirrors=server.mirrors)

    assert np.array_equal(StoredModel.read(folder / MODEL, own_vocabs(folder)).weights["Wemb"], model.weights["Wemb"])


def test_a_backward_model_gets_split_vocabularies_in_its_own_order(take, vocabs):
    other = Vocab(vocabs.src.proto.replace(b"__misc9__", b"__other__"))
    files = {"model/vocab.en.spm": vocabs.src.proto, "model/vocab.de.spm": other.proto}

    folder = take(files | {"model/model.npz": as_marian(stored(Vocabs(other, vocabs.src)))}, languages=("de", "en"))

    assert [each.proto for each in own_vocabs(folder)] == [other.proto, vocabs.src.proto]


def test_an_opus_mt_archive_translates_with_its_listed_ids_and_swish(take, vocabs):
    def segmenter(side):
        with io.BytesIO() as file:
            sentences = iter(pair[side] for pair in toy.TRAIN)
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=sentences, model_writer=file, vocab_size=40, minloglevel=2
            )
            return file.getvalue()

    sides = [sentencepiece.SentencePieceProcessor(model_proto=segmenter(side)) for side in (0, 1)]
    own = sorted({each.id_to_piece(number) for each in sides for number in range(3, 40)}, reverse=True)
    pieces = ["</s>", "<unk>", ">>qab<<", "no", ":", '"', "1", *own]
    pieces = list(dict.fromkeys(pieces))
    keys = (repr(piece) if piece[0] in ':">' else piece for piece in pieces)
    listing = "".join(f"{key}: {number}\n" for number, key in enumerate(keys))
    model = stored(vocabs, transformer_ffn_activation="swish")
    weights = {name: weight[: len(pieces)] if name == "Wemb" else weight for name, weight in model.weights.items()}
    weights["decoder_ff_logit_out_b"] = np.random.default_rng(0).normal(size=(1, len(pieces))).astype(np.float32) / 10
    members = {
        "opus.model1.npz.best-perplexity.npz": as_marian(StoredModel(weights, model.config)),
        "opus.vocab.yml": listing,
    }
    members |= {"source.spm": sides[0].serialized_model_proto(), "target.spm": sides[1].serialized_model_proto()}

    folder = take({"opus.zip": zipped(members)}, "opus.zip", type="opusmt", prefix=">>qab<<")

    found, (src, trg) = own_vocabs(folder), toy.TEST[0]
    assert found.src.encode([src]) == [[*map(pieces.index, sides[0].encode(src, out_type=str)), 0]]
    assert found.trg.decode(list(map(pieces.index, sides[1].encode(trg, out_type=str)))) == trg
    assert found.src.prefix_ids(">>qab<<") == [2]
    origin = ModelOrigin(kind="marian", has_own_vocab=True)
    ours, theirs = (
        TextTranslator(
            [folder], [folder], DecodeSettings(options=Decoding(precision="float32"), decoder=decoder, origin=origin)
        )([src])
        for decoder in ("marian", "ctranslate2")
    )
    assert ours == theirs


def test_an_eight_bit_export_is_read_back_and_gives_the_same_file(take, vocabs):
    model = stored(vocabs, transformer_decoder_autoreg="rnn")
    alphas = calibrate(build_model(model.shape, vocabs), [[5, 6, 0]])
    released = write_items(model_items(model, alphas))

    folder = take(
        {"model/model.ende.intgemm.alphas.bin": released, "model/vocab.deen.spm": vocabs.src.proto},
        settings={"is_student": True},
    )

    again = model_items(to_stored(load_model(folder / MODEL, own_vocabs(folder)), vocabs), alphas)
    for new, old in zip(again, model_items(model, alphas), strict=True):
        assert (new.name, new.data[:-4]) == (old.name, old.data[:-4])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"type": "multi-transformer"}, "type: multi-transformer"),
        ({"type": "s2s", "enc-cell": "lstm"}, "enc-cell: lstm"),
        ({"transformer-preprocess": "n"}, "transformer-postprocess: dan"),
        ({"transformer-disable-position-embeddings": True}, "transformer-disable-position-embeddings"),
        ({"tied-embeddings-all": False}, "lacks weights .* decoder_ff_logit_out_Wt"),
    ],
)
def test_a_kind_of_model_that_is_not_supported_is_named(take, vocabs, changes, message):
    with pytest.raises(UserError, match=message):
        take({"model/model.npz": as_marian(stored(vocabs), **changes), "model/vocab.spm": vocabs.src.proto})


def test_a_model_is_refused_with_another_vocabulary_of_the_same_size_or_with_none(take, vocabs, tmp_path):
    stored(vocabs).write(tmp_path / "model/model.npz", vocabs)

    with pytest.raises(UserError, match="no use without its own vocabulary"):
        take({})
    with pytest.raises(UserError, match="another vocabulary"):
        take({"model/vocab.spm": vocabs.src.proto.replace(b"__misc9__", b"__other__")})


def test_a_model_of_the_other_direction_is_refused(take, vocabs, tmp_path):
    to_stored(build_model(Shape(**SIZES), vocabs), vocabs, ["de", "en"]).write(tmp_path / "model/model.npz", vocabs)

    with pytest.raises(UserError, match="translates de-en. Give a en-de model"):
        take({"model/vocab.spm": vocabs.src.proto})


def test_loading_a_model_runs_no_code(take, vocabs, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    with io.BytesIO() as file:
        np.savez(file, Wemb=np.array([Trap()]))
        contents = [file.getvalue(), pickle.dumps(Trap())]

    for content in contents:
        with pytest.raises(UserError, match="no Marian model"):
            take({"model/model.npz": content, "model/vocab.spm": vocabs.src.proto})
    assert not (tmp_path / "ran").exists()


def give_vocab(tmp_path, path):
    settings = GivenFilesSettings(pair=Languages(src="en", trg="de"), locations=(str(path),) * 2)
    importing.vocab(settings=settings, places=Places(tmp_path, {}), vocabs=[tmp_path / "vocab.spm"])
    return Vocabs.load([tmp_path / "vocab.spm"]).src


def test_a_released_vocabulary_is_taken(tmp_path):
    assert len(give_vocab(tmp_path, shared("bergamot/ende/vocab.deen.spm.gz"))) == 32000


def test_a_vocabulary_whose_size_does_not_suit_the_engine_is_refused(tmp_path):
    sentences, options = iter(src for src, _ in toy.TRAIN), {"bos_id": -1, "eos_id": 0, "unk_id": 1, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=sentences, model_prefix=str(tmp_path / "odd"), vocab_size=36, **options
    )

    with pytest.raises(UserError, match="32 or 40"):
        give_vocab(tmp_path, tmp_path / "odd.model")


def test_a_transformers_that_misreads_an_untied_t5_is_refused(take, monkeypatch):
    monkeypatch.setattr("transformers.__version__", "5.15.1")
    files = {"model/config.json": b'{"model_type": "t5", "tie_word_embeddings": false}', "model/model.safetensors": b""}

    with pytest.raises(UserError, match="5.15.1 can load model with the wrong embeddings.*pip install"):
        take(files, type="huggingface")
