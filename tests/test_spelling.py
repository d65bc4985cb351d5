import random
import unicodedata
from collections import Counter

import pytest

from bergamill.config.options import Training
from bergamill.config.schema import Augmentation
from bergamill.config.settings import TrainSettings
from bergamill.data.variants import variant
from bergamill.evaluation.significance import paired
from bergamill.nmt.train.augmentation import augmented_pairs
from bergamill.text.metrics import corpus_scores, sentence_chrf
from bergamill.text.spelling import tidy


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" a\tb\r\nc\u2028d\x85e  f ", "a b c d e f"),
        ("Quoi\u202f? «\u00a0Non\u00a0»", "Quoi\u202f? «\u00a0Non\u00a0»"),
        ("\u3000え？\u3000\u3000はい", "え？\u3000はい"),
        ("a\u00a0 b", "a b"),
        ("\u00a0", ""),
        ("cafe\u0301", "café"),
    ],
)
def test_tidying_changes_only_composition_and_runs_of_spaces(text, expected):
    assert tidy(text) == expected


@pytest.mark.parametrize(
    ("tokenizer", "languages"),
    [
        ("zh", ["zh", "zho", "cmn", "yue", "wuu", "zh_hant", "zh_tw"]),
        ("ja-mecab", ["ja", "jpn"]),
        ("ko-mecab", ["kor"]),
        ("char", ["th", "tha", "lao", "km", "mya", "shn", "bo", "dz", "qaa_thai"]),
        ("13a", ["de", "zh_latn", "qaa", ""]),
    ],
)
def test_bleus_tokenizer_follows_the_script(tokenizer, languages):
    for language in languages:
        assert f"tok:{tokenizer}" in corpus_scores(["a"], ["a"], language, ["bleu"])["bleu"].signature, language


def test_scores_are_the_same_for_decomposed_references():
    translations = ["Ọjọ́ náà dára púpọ̀ gan-an", "Mo fẹ́ràn láti kàwé"]
    references = ["Ọjọ́ náà dára púpọ̀ gan-an", "Mo fẹ́ràn láti kọrin"]
    decomposed = [unicodedata.normalize("NFD", text) for text in references]

    assert corpus_scores(translations, decomposed, "yo") == corpus_scores(translations, references, "yo")
    assert paired(translations, references, decomposed, "yo")[1]["bleu"]["score"] == pytest.approx(100)
    assert sentence_chrf([references[0]], decomposed[0]) == [100]


def test_a_test_set_in_capitals_follows_each_sides_language():
    pairs = [("this is it", "işte\u00a0bu ılık")]

    assert variant(pairs, "upper", "en", "tr") == [["THIS IS IT", "İŞTE\u00a0BU ILIK"]]
    assert variant(pairs, "title", "en", "tr") == [["This Is It", "İşte\u00a0Bu Ilık"]]


def test_training_shows_no_break_spaces_in_the_source_alone():
    settings = TrainSettings(
        options=Training(), stages=(), augmentation=Augmentation(no_break_space=1), best_model="chrf", seed=1
    )

    pairs = augmented_pairs(["red house\trotes Haus\t0-0 1-1", "yes\tja\t0-0"], settings, random.Random(1), Counter())

    assert [(pair.src.text, pair.trg.text) for pair in pairs] == [("red\u00a0house", "rotes Haus"), ("yes", "ja")]
