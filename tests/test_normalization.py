"""What a vocabulary does to text before it cuts it."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import toy
from bergamill.config.loading import load_config
from bergamill.config.settings import VocabSettings
from bergamill.errors import UserError
from bergamill.steps.common.models import vocab_settings
from bergamill.text.streams import write_rows
from bergamill.vocab import training
from bergamill.vocab.pieces import Vocab, Vocabs
from bergamill.vocab.tokenizer_json import as_tokenizer

SPELLINGS = [
    "好，走吧！（明天？）",
    "کتاب\u200cها",
    "คำ",
    "ຄຳ\u200bໜຶ່ງ",
    "Երևան",
    "la 2.ª, ¼ y m³…",
    "«\u00a0Oui\u202f?\u00a0»",
    "え？\u3000うん",
]


def learn(folder, rule, pairs=(), segmenter="unigram", split=False):
    """Return the vocabularies of the toy corpus with these pairs added. They are too few to be in the sample."""
    settings = VocabSettings(
        spm_vocab_size=400, may_shrink=True, spm_sample_size=200, spm_norm_rule=rule, segmenter=segmenter, seed=1
    )
    write_rows(folder / "corpus.tsv", [*toy.TRAIN, *pairs])
    paths = [folder / "src.spm", folder / "trg.spm"] if split else [folder / "joint.spm"]
    training.run(settings=settings, corpus=folder / "corpus.tsv", vocabs=paths)
    return Vocabs.load(paths)


def rewritten(vocab, text):
    return vocab.decode(vocab.encode([text])[0])


@pytest.fixture(scope="module", params=["unigram", "bpe"])
def vocab(request, tmp_path_factory):
    pairs = [("ｓｏｕｒｃｅ only ﬂ", target) for target in SPELLINGS]
    return learn(tmp_path_factory.mktemp("corpus"), "corpus", pairs, request.param).trg


def test_what_the_target_writes_even_once_comes_back(vocab):
    assert [rewritten(vocab, text) for text in SPELLINGS] == SPELLINGS


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("ｒｏｏｍ ４２", "room 42"),
        ("ﬂoor", "floor"),
        ("Haus\u00adtür", "Haustür"),
        ("a\u2009b\tc▁d", "a b c d"),
        ("ﾊﾟﾝ", "パン"),
        ("2¾ by 10²", "2 3⁄4 by 10^2"),
    ],
)
def test_what_it_never_writes_is_folded_and_no_number_changes(vocab, text, folded):
    assert rewritten(vocab, text) == folded


@pytest.mark.parametrize(
    "text",
    ["Vie\u0323\u0302t", "Vi\u00ea\u0323t", "\u00e9\u0323", "\u1112\u1161\u11ab", "\u095b", "\u0628\u0651\u064e"],
)
def test_letters_are_composed(vocab, text):
    assert rewritten(vocab, text) == unicodedata.normalize("NFC", text) != text


@given(text=st.text(st.characters(categories=("L", "M", "N", "P"))))
def test_text_that_needs_no_folding_is_left_alone(vocab, text):
    text = unicodedata.normalize("NFKC", text).replace(" ", "")
    text = unicodedata.normalize("NFC", text)

    assert rewritten(vocab, text) == text


def test_tokenizer_json_has_the_same_rule(vocab):
    texts = [*SPELLINGS, "ｒｏｏｍ ﬂoor 2¾ Haus\u00adtu\u0308r"]

    found = [encoding.ids for encoding in as_tokenizer(vocab.proto).encode_batch(texts)]

    assert found == [ids[:-1] for ids in vocab.encode(texts)]


def test_a_split_source_vocabulary_reads_every_space_alike(tmp_path):
    vocabs = learn(tmp_path, "corpus", [("a", "½\u00a0kg")], split=True)

    assert [rewritten(vocab, "½\u00a0kg") for vocab in vocabs] == ["½ kg", "½\u00a0kg"]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("nmt_nfkc", "Љиљана ЊИВА \u00e9\u00e9 fi"),
        ("nfc", "Љиљана ЊИВА \u00e9\u00e9 ﬁ"),
        ("nfd", "Љиљана ЊИВА e\u0301e\u0301 ﬁ"),
        ("nfkc_translit_hbs", "Ljiljana NJIVA \u00e9\u00e9 fi"),
    ],
)
def test_the_rules_of_mozillas_configs(tmp_path, rule, expected):
    config = load_config([toy.write_config(tmp_path, experiment={"spm-norm-rule": rule})])

    vocab = learn(tmp_path, config.experiment.spm_norm_rule).trg

    assert rewritten(vocab, "Љиљана ЊИВА \u00e9e\u0301 ﬁ") == expected


def settings_with_table(folder, table, name="rules.tsv"):
    (folder / name).write_bytes(table.encode())
    return vocab_settings(load_config([toy.write_config(folder, experiment={"spm-norm-rule": name})]))


def test_a_table_of_ones_own(tmp_path):
    settings = settings_with_table(tmp_path, '\ufeff# Ours\r\n15F\t219\t# ş => ș\r\n\r\n"U+6F 65"\t153\r\nad\t\r\n')

    vocab = Vocab(training.learn(toy.WORDS, settings))

    assert rewritten(vocab, "şi coe\u00adur ﬁ") == "și cœur ﬁ"


def test_an_edit_of_the_table_is_a_change_and_a_move_is_not(tmp_path):
    recorded = settings_with_table(tmp_path, "41\t42\n").recorded()

    assert settings_with_table(tmp_path, "41\t42\n", "moved.tsv").recorded() == recorded
    assert settings_with_table(tmp_path, "41\t43\n", "edited.tsv").recorded() != recorded


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("41\t42\nş\tș\n", "line 2: 'ş' is not a code point"),
        ("41 42\n", "line 1: it has no tab"),
        ("D800\t41\n", "'D800' is not a code point"),
        ("41\t42\n41\t43\n", "line 2: an earlier line"),
        ("# Nothing\n", "has no rules"),
    ],
)
def test_a_faulty_table_is_refused_when_the_config_is_loaded(tmp_path, table, message):
    with pytest.raises(UserError, match=message):
        settings_with_table(tmp_path, table)


@pytest.mark.parametrize(("rule", "message"), [("nfx", "not one of corpus, nmt_nfkc"), ("gone.tsv", "cannot be read")])
def test_an_unknown_rule_is_refused(tmp_path, rule, message):
    with pytest.raises(UserError, match=message):
        load_config([toy.write_config(tmp_path, experiment={"spm-norm-rule": rule})])


@pytest.mark.parametrize(("written", "between_words"), [("Quoi\u00a0?", " "), ("v\u00a0lese", "\u00a0")])
def test_a_kept_no_break_space_is_a_plain_one_between_words_unless_the_target_has_it_there(
    tmp_path, written, between_words
):
    vocab = learn(tmp_path, "corpus", [("What?", written)] * 50).trg

    assert rewritten(vocab, f"the\u00a0cat {written}") == f"the{between_words}cat {written}"
