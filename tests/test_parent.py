"""A model of another language pair, which a run's models start from."""

import gzip
import json
import shutil

import numpy as np
import pytest
import torch
import yaml

import toy
from bergamill import paths
from bergamill.bergamot.model_file import model_items, write_items
from bergamill.cli.main import main
from bergamill.config.datasets import Places
from bergamill.config.layout import Layout
from bergamill.config.loading import load_config
from bergamill.config.options import Shape
from bergamill.config.settings import ParentSettings
from bergamill.errors import UserError
from bergamill.nmt.models.quantization import calibrate
from bergamill.nmt.models.weights import build_model, to_stored
from bergamill.nmt.train.training_job import initial_model
from bergamill.pretrained.adaptation import adapt
from bergamill.pretrained.parent import load_parent, take
from bergamill.steps.common.training import train_settings
from bergamill.vocab import sentence_piece
from bergamill.vocab.pieces import Vocab, Vocabs
from bergamill.workflow.parent_summary import describe_parent
from exports import TOY_EXPORT
from given_models import as_marian
from harness import due, in_wasm, run, run_folder, share_equal, shared
from test_budget import planned_from_files

SIZES = {"dim_emb": 128, "enc_depth": 2, "dec_depth": 1, "transformer_heads": 2, "transformer_dim_ffn": 192}
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз")


def in_cyrillic(pairs):
    return [(src, trg.translate(CYRILLIC)) for src, trg in pairs]


def aligned(pairs):
    """Each word is linked to its translation."""
    rows = []
    for src, trg in pairs:
        places = [trg.split().index(toy.WORDS[word].translate(CYRILLIC)) for word in src.split()]
        rows.append([src, trg, " ".join(f"{number}-{place}" for number, place in enumerate(places))])
    return rows


ROWS = aligned(in_cyrillic(toy.TRAIN[:300]))


def vocab_of(*columns):
    return Vocab(sentence_piece.train([row[column] for row in ROWS for column in columns], 600, "identity", kind="bpe"))


@pytest.fixture(scope="module")
def joint():
    return Vocabs.of([vocab_of(0, 1)])


@pytest.fixture(scope="module")
def split():
    return Vocabs.of([vocab_of(0), vocab_of(1)])


@pytest.fixture
def parent(tmp_path):
    return load_parent(ParentSettings(url=str(TOY_EXPORT)), Places(tmp_path, {}))


def random_model(vocabs, **shape):
    torch.manual_seed(0)
    return build_model(Shape(**SIZES | shape), vocabs).eval()


def save_as_marian(folder, vocabs, changes=None, **shape):
    folder.mkdir()
    (folder / "model.npz").write_bytes(as_marian(to_stored(random_model(vocabs, **shape), vocabs), **(changes or {})))
    (folder / "vocab.spm").write_bytes(vocabs.src.proto)
    return folder


def with_parent(folder, url, experiment=None, keys=None, **sections):
    models = {"parent": {"url": str(url), **(keys or {})}}
    return toy.write_config(folder, experiment, continuation={"models": models}, **sections)


def by_piece(table, vocab):
    return dict(zip(vocab.pieces(), table, strict=True))


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def test_the_layers_and_the_embeddings_of_shared_pieces_are_kept(parent, joint):
    child = adapt(parent.model, parent.vocabs, joint, ROWS)

    old = by_piece(parent.model.weights["Wemb"], parent.vocabs.src)
    new = by_piece(child.weights["Wemb"], joint.src)
    both = old.keys() & new.keys()
    assert len([piece for piece in both if piece.startswith("▁")]) > 10
    assert all(np.array_equal(old[piece], new[piece]) for piece in both)
    layers = parent.model.weights.keys() - {"Wemb", "decoder_ff_logit_out_b"}
    assert all(np.array_equal(parent.model.weights[name], child.weights[name]) for name in layers)


def test_a_new_word_in_another_script_starts_nearest_to_its_translation(parent, joint):
    new = by_piece(adapt(parent.model, parent.vocabs, joint, ROWS).weights["Wemb"], joint.src)

    known = [noun for noun in toy.NOUNS if f"▁{noun}" in parent.vocabs.src.pieces()]
    assert len(known) > 5
    for noun in known:
        embedding = new[f"▁{toy.NOUNS[noun].translate(CYRILLIC)}"]
        assert max(known, key=lambda each: cosine(new[f"▁{each}"], embedding)) == noun


@pytest.mark.parametrize("of_parent", ["joint", "split"])
@pytest.mark.parametrize("of_child", ["joint", "split"])
def test_joint_and_split_vocabularies_go_either_way(request, tmp_path, of_parent, of_child):
    old_vocabs = request.getfixturevalue(of_parent)
    vocabs = request.getfixturevalue(of_child)
    old = random_model(old_vocabs)
    adapt(to_stored(old, old_vocabs), old_vocabs, vocabs, ROWS).write(tmp_path / "adapted.npz", vocabs)
    settings = train_settings(load_config([toy.write_config(tmp_path)]), "student")

    new = initial_model(settings, vocabs, None, tmp_path / "adapted.npz")

    assert new.architecture.shape == Shape(**SIZES, transformer_decoder_autoreg="rnn")
    assert torch.equal(new.decoder[0].context.key.weight, old.decoder[0].context.key.weight)
    for side, piece, name in ((0, "▁stan", "src_embeddings"), (1, "▁овва", "trg_embeddings")):
        expected = by_piece(getattr(old, name), old_vocabs[side])[piece]
        assert torch.equal(by_piece(getattr(new, name), vocabs[side])[piece], expected)


def test_a_model_in_firefoxs_form_is_read_from_a_server_with_its_real_vocabulary(tmp_path, server, joint):
    packed_vocab = shared("bergamot/ende/vocab.deen.spm.gz").read_bytes()
    vocabs = Vocabs.of([Vocab(gzip.decompress(packed_vocab))])
    sizes = {"dim_emb": 256, "enc_depth": 6, "dec_depth": 2, "transformer_heads": 8, "transformer_dim_ffn": 1536}
    model = random_model(vocabs, **sizes, transformer_decoder_autoreg="rnn")
    items = model_items(to_stored(model, vocabs), calibrate(model, [[5, 0]]))
    server.files["/example.org/model.ende.intgemm.alphas.bin"] = write_items(items)
    server.files["/example.org/vocab.deen.spm.gz"] = packed_vocab
    settings = ParentSettings(
        url="https://example.org/model.ende.intgemm.alphas.bin", vocabs=("https://example.org/vocab.deen.spm.gz",)
    )

    found = load_parent(settings, Places(tmp_path, server.mirrors))

    assert found.record.describe() == "a model from en to de of width 256, with 6 + 2 layers"
    assert adapt(found.model, found.vocabs, joint, ROWS).weights["Wemb"].shape == (len(joint.src), 256)


@pytest.mark.parametrize(
    ("shape", "changes", "message"),
    [
        ({"type": "s2s", "dim_rnn": 16}, {}, "is an RNN.*Give an export"),
        ({}, {"tied-embeddings-all": False}, "untied output layer.*Give an export"),
        ({"dim_emb": 24}, {}, "takes its shape.*dim-emb is 24"),
    ],
)
def test_a_model_whose_shape_no_student_can_have_is_refused(tmp_path, joint, shape, changes, message):
    save_as_marian(tmp_path / "model", joint, changes, **shape)

    with pytest.raises(UserError, match=message):
        load_parent(ParentSettings(url="model"), Places(tmp_path, {}))


def test_a_parent_with_another_models_vocabulary_is_refused(tmp_path, joint, split):
    (save_as_marian(tmp_path / "model", joint) / "vocab.spm").write_bytes(split.src.proto)

    with pytest.raises(UserError, match="trained with another vocabulary. Name its own"):
        load_parent(ParentSettings(url="model"), Places(tmp_path, {}))


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        ("---\nlicense: cc-by-4.0\n---\n# Card", "cc-by-4.0"),
        ("\ufeff---\r\nlicense: other\r\nlicense_name: ours\r\n---\r\n", "ours"),
        ("---\nlicense: unknown\n---\n", None),
        ("---\nlicense: [\n---\n", None),
        ("# No front matter", None),
    ],
)
def test_the_licence_is_read_from_the_parents_card(tmp_path, card, expected):
    (shutil.copytree(TOY_EXPORT, tmp_path / "export") / "README.md").write_bytes(card.encode())

    record = load_parent(ParentSettings(url="export"), Places(tmp_path, {})).record

    assert (record.license, record.languages) == (expected, (toy.SRC, toy.TRG))


def test_a_budget_plans_for_the_parents_shape_whatever_the_config_says(tmp_path, joint):
    url = save_as_marian(tmp_path / "model", joint)
    experiment = {"preset": "laptop", "time-budget": "20m", "student-model": "base", "distil": True}

    config = planned_from_files(with_parent(tmp_path, url, experiment))

    for options in (config.marian_args.training_student, config.marian_args.training_teacher):
        assert {name: getattr(options, name) for name in SIZES} == SIZES
    assert "experiment.student-model, as the student has its parent's shape" in config.resolved.ignored
    assert "The teacher and the student take its shape" in describe_parent(config)
    assert "SSRU layers start from nothing" in describe_parent(config)


def test_a_budget_is_provisional_until_a_parent_on_a_server_is_fetched(tmp_path, server, joint):
    for file in save_as_marian(tmp_path / "model", joint).iterdir():
        server.files[f"/example.org/model/{file.name}"] = file.read_bytes()
    url = "https://example.org/model"
    path = with_parent(tmp_path, url, {"preset": "laptop", "time-budget": "20m"}, mirrors=server.mirrors)
    before = planned_from_files(path)

    take(settings=ParentSettings(url=url), places=before.places, folder=before.run_folder / paths.PARENT)

    after = planned_from_files(path)
    assert before.resolved.budget.is_provisional
    assert not after.resolved.budget.is_provisional
    assert after.marian_args.training_student.transformer_dim_ffn == SIZES["transformer_dim_ffn"]


def test_a_large_teacher_is_not_shrunk_to_the_parents_shape(tmp_path):
    config = load_config([with_parent(tmp_path, TOY_EXPORT, {"preset": "production"})])

    assert Layout(config).starts_from_parent("student")
    assert not Layout(config).starts_from_parent("teacher-1")
    assert "The teacher is of another width" in describe_parent(config)


def test_a_parent_and_a_given_student_exclude_each_other(tmp_path):
    models = {"parent": {"url": str(TOY_EXPORT)}, "student": {"url": str(TOY_EXPORT), "mode": "init"}}

    with pytest.raises(UserError, match="student and parent both.*Keep one"):
        load_config([toy.write_config(tmp_path, continuation={"models": models})])


def test_init_writes_the_parent_and_refuses_what_is_none(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(TOY_EXPORT, tmp_path / "my export: 1")

    assert main(["init", "en", "yo", "--parent", "my export: 1"]) == 0
    url = yaml.safe_load(capsys.readouterr().out)["continuation"]["models"]["parent"]["url"]
    assert url.endswith("my export: 1")
    assert main(["init", "en", "yo", "--parent", "nowhere"]) == 1
    assert "--parent: nowhere is not there" in capsys.readouterr().err


@pytest.mark.long(0.5)
def test_a_child_of_a_run_learns_another_script_in_both_directions(toy_run, tmp_path):
    parent_run = run_folder(toy_run.config)
    experiment = {"trg": "qac", "both-directions": True, "student-model": "base", "cefilter-drop": 0}
    arguments = {"training-student": {"dim-emb": 128}, "training-teacher": {"enc-depth": 3}}
    datasets = {"mono-src": [], "mono-trg": []}
    config = with_parent(
        tmp_path, parent_run, experiment, {"license": "CC-BY-4.0"}, datasets=datasets, marian_args=arguments
    )
    for name, rows in (("train", toy.TRAIN), ("dev", toy.DEV), ("test", toy.TEST)):
        toy.write_tsv(tmp_path / f"{name}.tsv", in_cyrillic(rows))
    sources, targets = map(list, zip(*in_cyrillic(toy.UNSEEN), strict=True))

    run(config)

    folder = run_folder(config)
    assert share_equal(in_wasm(folder / "export", sources), targets) > 0.9
    assert share_equal(in_wasm(folder / "export-reverse", targets), sources) > 0.9
    assert json.loads((folder / "export/metadata.json").read_text())["architecture"] == "micro"
    card = (folder / "export/README.md").read_text().replace("\\", "")
    assert "from the weights of qaa-qab-toy, a model from qaa to qab" in card
    assert "licence is CC-BY-4.0" in card
    assert str(toy_run.config.parent) not in card
    assert not due(config)
