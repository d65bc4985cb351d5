import json

import jsonschema
import pytest
import yaml

import toy
from bergamill.config import documentation
from bergamill.config.datasets import Dataset, Places
from bergamill.config.loading import load_config
from bergamill.config.snapshots import read_snapshot, snapshot_path, write_snapshot
from bergamill.errors import UserError
from bergamill.text.atomic import write_json
from harness import ROOT

SMALLEST = "experiment: {name: first, src: en, trg: de, preset: laptop}\ndatasets:\n  train: [file_corpus.tsv]\n"


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "corpus.tsv").touch()
    (tmp_path / "config.yml").write_bytes(text.encode(encoding))
    return load_config([tmp_path / "config.yml"])


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yml")), ids=lambda path: path.name)
def test_shipped_configs_load(path):
    assert path.name.startswith(load_config([path]).experiment.name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("preset: laptop", "preset: laptop, spm-vocab-size: 1668", r"spm-vocab-size: .*Try 1664 or 1672"),
        ("preset: laptop", "preset: desktop", "one of smoke, laptop, gpu, production"),
        ("preset: laptop", "preset: laptop, teacher-ensembel: 2", "Did you mean teacher-ensemble"),
        ("preset: laptop", "preset: laptop, teacher-ensemble: two", "teacher-ensemble: it is 'two'"),
        ("trg: de", "trg: en", "Name two languages"),
        ("trg: de", "trg: German", "not a language code"),
        ("name: first", "name: ../up", "cannot name the run's folder"),
        ("file_corpus.tsv", "corpus.tsv", "known importer"),
        ("file_corpus.tsv", "file_missing.tsv", r"datasets.train: .*missing.tsv cannot be read"),
        ("file_corpus.tsv", "file_a.[LANG]", "put quotes around"),
        ("  train:", "  test: [file_corpus.tsv]\n  train:", "in both train and test"),
        ("  train:", "  train: []\n  train:", "line 4: train is set twice"),
        ("datasets:", "marian-args: {training-student: {dim-emb: 100}}\ndatasets:", "multiple of 64"),
        ("datasets:", "marian-args: {training-teacher: {right-left: true}}\ndatasets:", "right-left: .* not support"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, SMALLEST.replace(old, new))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_from_windows_reads_the_same(tmp_path, encoding):
    assert load(tmp_path, SMALLEST.replace("\n", "\r\n"), encoding) == load(tmp_path, SMALLEST)


def test_a_config_from_a_web_page_reads_the_same(tmp_path):
    pasted = SMALLEST.replace("  train: ", "\xa0\xa0train:\xa0")

    assert load(tmp_path, f"```yaml\n{pasted}\n```\n") == load(tmp_path, SMALLEST)


def test_values_that_yaml_would_bend_stay_as_written(tmp_path):
    text = SMALLEST.replace("first", "1.10").replace("de,", "no, spm-sample-size: 10_000,")
    config = load(tmp_path, text + "marian-args: {training-teacher: {learn-rate: 1e-3, after-batches: '20'}}")

    assert (config.experiment.name, config.experiment.trg, config.experiment.spm_sample_size) == ("1.10", "no", 10_000)
    assert (config.marian_args.training_teacher.learn_rate, config.marian_args.training_teacher.after_batches) == (
        0.001,
        20,
    )


def test_the_default_preset_is_mozillas_recipe(tmp_path):
    options = load(tmp_path, SMALLEST.replace(", preset: laptop", "")).marian_args

    assert (options.training_teacher.dim_emb, options.training_student.dim_emb) == (1024, 384)
    assert options.training_student_finetuned.shape() == options.training_student.shape()


def test_a_job_reads_the_snapshot_and_not_a_later_edit(tmp_path):
    first = load_config([toy.write_config(tmp_path)])
    write_snapshot(first)
    write_snapshot(load_config([toy.write_config(tmp_path, {"seed": 2})]))

    assert read_snapshot(first.run_folder / snapshot_path(first)) == first


def test_a_run_keeps_the_defaults_that_it_settled_with_unless_it_retrains(tmp_path, monkeypatch):
    path = toy.write_config(tmp_path)
    first = load_config([path])
    write_snapshot(first)
    newer = yaml.safe_load((first.run_folder / "config/preset.smoke.json").read_text()) | {"vocab-size": 1000}
    newer["defaults"]["experiment"]["seed"] = 7
    monkeypatch.setattr("bergamill.config.loading.preset_with_defaults", lambda _: newer)
    assert load_config([path]).experiment.seed == 7

    write_json(first.run_folder / "vocab/vocab.spm", {})

    assert load_config([path], retrains=True).resolved.preset_vocab_size == 1000
    assert load_config([path]).model_dump() == first.model_dump()


def test_datasets_with_like_names_get_folders_of_their_own():
    assert len({Dataset.parse(key).file_name.lower() for key in ("file_a/x.tsv", "file_b/x.tsv", "file_a/X.tsv")}) == 3


def test_the_longest_mirror_prefix_wins(tmp_path):
    places = Places(tmp_path, {"https://example.org/": "all", "https://example.org/data": "data"})

    assert places.mirrored("https://example.org/data/a%20b.gz?x=1") == tmp_path / "data/a b.gz"
    assert places.mirrored("https://example.com/a.gz") == "https://example.com/a.gz"


def test_the_published_schema_and_reference_are_current():
    assert json.loads((ROOT / "docs/config.schema.json").read_text()) == documentation.json_schema()
    assert (ROOT / "docs/config-reference.md").read_text() == documentation.reference()


def test_the_schema_takes_the_shipped_configs_and_refuses_a_misspelt_key():
    validator = jsonschema.Draft202012Validator(documentation.json_schema())

    for path in (ROOT / "configs").glob("*.yml"):
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid(yaml.safe_load(SMALLEST.replace("preset", "presets")))
