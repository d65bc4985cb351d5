import random

import pandas as pd
import pytest
import torch

from bergamill.config.datasets import Places
from bergamill.config.options import Shape
from bergamill.config.settings import Languages, TaskFileSettings
from bergamill.errors import UserError
from bergamill.study import examples, statistics, task_files
from bergamill.study.language_model import LanguageModel
from bergamill.study.results import CURVE
from bergamill.text.streams import read_rows

SHAPE = Shape(dim_emb=16, enc_depth=2, transformer_heads=2, transformer_dim_ffn=16)


def hidden(model, *rows):
    ids = torch.tensor(rows)
    return model(ids, ids >= 0, ids)


@pytest.mark.parametrize("causal", [True, False])
def test_only_the_bert_style_model_sees_what_follows(causal):
    first, second = hidden(LanguageModel(SHAPE, 30, causal), [0, 5, 6, 7], [0, 5, 6, 9])

    assert torch.allclose(first[:3], second[:3]) is causal


def test_a_prompt_is_continued_as_if_the_whole_text_were_read():
    model, prompts = LanguageModel(SHAPE, 30, causal=True), torch.tensor([[0, 5, 6], [0, 8, 0]])
    state = model.start(prompts, torch.tensor([[True] * 3, [True, True, False]]))
    model.step(None, state)

    found = model.step(torch.tensor([7, 9]), state)

    torch.testing.assert_close(
        found, torch.stack([hidden(model, [0, 5, 6, 7])[0, -1], hidden(model, [0, 8, 9])[0, -1]])
    )


def test_what_each_task_predicts():
    (batch,) = examples.batches([examples.causal_example([7, 8, 0], prompt=[5, 0])], 100)
    hidden_once = [
        piece for each in examples.masked_scoring_examples([*range(20, 40), 0]) for piece in each.trg if piece >= 0
    ]
    masked = examples.masked_example([*range(20, 120), 0], 200, random.Random(0))

    assert (batch.src.tolist(), batch.trg[batch.trg_mask].tolist()) == ([[0, 5, 0, 7, 8]], [7, 8, 0])
    assert sorted(hidden_once) == list(range(20, 40))
    assert [wanted - place for place, wanted in enumerate(masked.trg) if wanted >= 0] == [19] * 15


def table(**scores):
    rows = [
        (task, measure, name, value)
        for task, measure in (("translation", "chrF"), ("gpt", "other"))
        for name, values in scores.items()
        for value in values
    ]
    return statistics.summary(pd.DataFrame(rows, columns=["task", "measure", "segmenter", "value"]), "bpe")


def test_the_table_has_mean_deviation_and_welchs_p():
    row = table(bpe=[1, 2, 3], morfessor=[4, 6, 8]).iloc[1]

    assert (row["mean"], row["deviation"], row["difference"]) == (6, 2, 4)
    assert row["p"] == pytest.approx(0.0548, abs=1e-4)


def test_the_recommendation_needs_a_clear_difference_and_a_segmenter_that_can_ship():
    def advice(**others):
        return statistics.recommendation(table(bpe=[10, 11, 12], **others), "bpe")

    assert advice(morfessor=[11, 12, 14]).startswith("No clear difference")
    assert advice(morfessor=[20, 21, 22], statemorph=[25, 26, 27], **{"byte-bpe": [30, 31, 32]}).startswith(
        "Use statemorph"
    )
    assert "Clearly worse in translation: unigram" in advice(unigram=[1, 2, 3])


def test_convergence_is_read_between_validations():
    curve = [{"update": 100 * n, CURVE: bits} for n, bits in enumerate([3, 2, 2.2, 1], 1)]

    assert [statistics.updates_to_reach(curve, level) for level in (4, 2.5, 1)] == [100, 150, 400]


def task_rows(tmp_path, task, name, train, test, pivot=False):
    for part, text in (("train", train), ("test", test)):
        (tmp_path / f"{part}.{name}").write_text(text, "utf-8-sig")
    settings = TaskFileSettings(
        task=task,
        train=f"file_train.{name}",
        test=f"file_test.{name}",
        pivot=pivot,
        pair=Languages(src="en", trg="fi"),
        column=1,
        content=(),
    )
    task_files.run(settings=settings, places=Places(tmp_path, {}), train=tmp_path / "a", test=tmp_path / "b")
    return list(read_rows(tmp_path / "a")), list(read_rows(tmp_path / "b"))


def test_a_treebank_gives_tags_and_genres(tmp_path):
    def sentences(count):
        return "".join(
            f"# sent_id = wn{n}.1\r\n1-2\tettei\t_\t_\r\n1\tett\t_\tSCONJ\r\n2\t{n} 000\t_\tNUM\r\n\r\n"
            for n in range(count)
        )

    train, test = task_rows(tmp_path, "tagging", "conllu", sentences(30), sentences(1))

    assert (len(train), test) == (29, [["ett 0_000", "SCONJ NUM"]])
    assert task_rows(tmp_path, "classification", "conllu", sentences(30), sentences(1))[1] == [["ett 0_000", "wn"]]


def test_a_table_of_labels_is_read_in_either_order(tmp_path):
    train = "label;text\n" + "".join(f"{n % 2};Text, number {n}\n" for n in range(30))

    found = task_rows(tmp_path, "classification", "csv", train, '"Other, text",1\nMore,1\n')

    assert (found[0][1], found[1]) == (["Text, number 1", "1"], [["Other, text", "1"], ["More", "1"]])


def test_two_translations_of_a_sentence_are_paraphrases(tmp_path):
    def pairs(count):
        return "".join(f"Go {n}\tMene {n}\nGo {n}\tMenkää {n}\nAlone {n}\tYksin {n}\n" for n in range(count))

    train, test = task_rows(tmp_path, "generation", "tsv", pairs(30), pairs(1), pivot=True)

    assert (len(train), test) == (29, [["Mene 0", "Menkää 0"]])


def test_rows_that_share_an_answer_with_the_test_set_are_named_as_the_cause_of_too_few(tmp_path):
    train = "".join(f"Question {n}\tThe one answer\n" for n in range(30))

    with pytest.raises(UserError, match="has only 0 rows, since 30 more share a text with its test set"):
        task_rows(tmp_path, "generation", "tsv", train, "Another question\tThe one answer\n")
