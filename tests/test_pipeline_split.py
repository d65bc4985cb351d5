"""The whole graph again: split vocabulary, two teachers, held-out sets, another pair, shards and no mono text."""

import pytest

import toy
from bergamill.config.datasets import Places
from bergamill.config.schema import ROLES
from bergamill.config.settings import ParentSettings
from bergamill.pretrained.parent import load_parent
from bergamill.text.streams import read_rows
from harness import in_fxtranslate, in_wasm, run, run_folder, scores, share_equal


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    config = toy.write_config(
        tmp_path_factory.mktemp("split"),
        experiment={"spm-vocab-split": True, "teacher-ensemble": 2, "feed": "shards", "feed-lines": 5000},
        datasets={"train": ["file_train.tsv", "file_other.tsv"]} | {role: [] for role in ROLES[1:]},
        dataset_options={"file_train.tsv": {"weight": 1.5}, "file_other.tsv": {"languages": [toy.SRC, "qac"]}},
    )
    # The third language has the same words in another order.
    toy.write_tsv(
        config.with_name("other.tsv"), [(src, " ".join(trg.split()[::-1])) for src, trg in toy.MONO_SRC[:150]]
    )
    run(config)
    return run_folder(config)


@pytest.mark.long(1)
def test_both_engines_translate_with_a_vocabulary_for_each_side(folder):
    sources, references = map(list, zip(*toy.UNSEEN, strict=True))

    assert {"srcvocab.qaaqab.spm.gz", "trgvocab.qaaqab.spm.gz"} < {p.name for p in (folder / "export").iterdir()}
    assert share_equal(in_wasm(folder / "export", sources), references) > 0.9
    assert share_equal(in_fxtranslate(folder / "export", sources), references) > 0.9
    assert share_equal(in_fxtranslate(folder / "export", sources, "--no-shortlist"), references) > 0.9


def test_every_model_and_the_ensemble_is_scored(folder):
    found = scores(folder)

    assert {"backward", "teacher-1", "teacher-2", "ensemble"} < found.keys()
    assert min(found.values()) > 90


def test_the_teachers_start_from_a_parent_of_the_other_pair_which_other_runs_can_take(folder):
    other = {row[1] for row in read_rows(folder / "aligned/related.tsv.zst")}
    parent = load_parent(ParentSettings(url="models/parent"), Places(folder, {}))

    assert len(other) > 100
    assert other.isdisjoint(row[1] for row in read_rows(folder / "aligned/student.tsv.zst"))
    assert "Starting from parent/model.npz, which lacks 0" in (folder / "logs/train_teacher/teacher-2.log").read_text()
    assert parent.record.languages == (toy.SRC, "qac")


def test_the_teachers_share_their_shards_and_fine_tuning_reads_the_students(folder):
    encoded = {str(path.relative_to(folder / "encoded")) for path in folder.glob("encoded/*/*")}

    assert encoded == {
        "backward/parallel.shards",
        "teacher-1/parallel.shards",
        "parent/related.shards",
        "student/parallel.shards",
        "student/student.shards",
    }


def test_steps_for_mono_text_leave_the_graph(folder):
    assert not (folder / "logs/backtranslate_shard").exists()
    assert not (folder / "corpus/mono-src.tsv.zst").exists()


def test_held_out_sentences_are_in_no_corpus(folder):
    dev, test, parallel, student = (
        {row[0] for row in read_rows(folder / name)}
        for name in (
            "corpus/devtest.tsv.zst",
            "datasets/test/held-out/imported.tsv.zst",
            "corpus/parallel.tsv.zst",
            "corpus/student.tsv.zst",
        )
    )

    assert len(dev) == len(test) > 50
    assert dev.isdisjoint(test)
    assert (dev | test).isdisjoint(parallel | student)
