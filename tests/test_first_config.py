"""What `init` and `plan` say about the user's own files, before any run."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import toy
from bergamill.cli.main import main
from bergamill.cli.own_files import dataset_keys
from bergamill.config.datasets import Places
from bergamill.config.loading import load_config
from bergamill.config.settings import ImportSettings, Languages
from bergamill.data.inspection import describe_inspection, inspect_dataset
from harness import bergamill


def inspected(folder, name):
    settings = ImportSettings(key=f"file_{name}", pair=Languages(src="en", trg="de"), languages=("en", "de"))
    return inspect_dataset(settings, Places(folder, {}))


def test_a_large_file_is_sized_by_its_start(tmp_path):
    text = "".join(f"Line {number:06} of a test.\tZeile {number:06} eines Tests.\n" for number in range(250_000))
    # The damage at its end shows that the end is not read.
    (tmp_path / "a.tsv.gz").write_bytes(gzip.compress(text.encode(), 1)[:-20])

    inspection = inspected(tmp_path, "a.tsv.gz")

    assert not inspection.is_exact
    assert inspection.row_count == pytest.approx(250_000, rel=0.15)


def test_a_word_list_is_pointed_out_and_control_characters_are_not_printed(tmp_path):
    toy.write_tsv(tmp_path / "a.tsv", [("red\x1b[31m", "rot"), *toy.WORDS.items()])

    description = describe_inspection("train", inspected(tmp_path, "a.tsv"))

    assert "kind: dictionary" in description
    assert "en: red [31m" in description


def test_plan_shows_how_each_file_is_read_and_names_all_that_a_run_would_refuse(tmp_path):
    config = toy.write_config(tmp_path)
    (tmp_path / "mono.qab").write_text("<range>\n")

    result = bergamill("plan", config)

    src, trg = toy.TRAIN[0]
    assert "train: file_train.tsv\n  read as tsv, from " in result.stdout
    assert f"kB\n  qaa: {src}\n  qab: {trg}\n" in result.stdout
    assert "for 1,500 pairs.\n" in result.stdout
    assert "A run would go on without it" in result.stderr

    (tmp_path / "train.tsv").write_text("one column\n")
    (tmp_path / "test.tsv").write_bytes(b"")
    refusal = bergamill("plan", config, status=1).stderr

    assert "datasets.train: train.tsv" in refusal
    assert "datasets.test: " in refusal


@pytest.mark.parametrize(
    ("trg", "names", "pattern"),
    [
        ("de", ["my books.de.txt", "my books.en.txt"], "my books.[LANG].txt"),
        ("de", ["en-de/a.en-de.en", "en-de/a.en-de.de"], "en-de/a.en-de.[LANG]"),
        ("de", ["en/app.en.json", "de/app.de.json"], "[LANG]/app.[LANG].json"),
        ("de", ["a.eng", "a.deu"], "a.[LANG3]"),
        ("pt_br", ["a_EN.txt", "a_pt-BR.txt"], "a_[LANG].txt"),
        ("de", ["~notes #1.tmx"], "./~notes #1.tmx"),
    ],
)
def test_files_that_differ_only_in_the_language_become_one_dataset(tmp_path, trg, names, pattern):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    assert dataset_keys([tmp_path / name for name in names], ("en", trg), tmp_path) == [f"file_{pattern}"]


def test_an_absolute_path_outside_the_configs_folder_stays_absolute(tmp_path):
    assert dataset_keys([Path("/data/a.tsv")], ("en", "de"), tmp_path) == ["file_/data/a.tsv"]


def test_init_takes_every_role_and_writes_paths_from_where_the_config_is_saved(tmp_path):
    toy.write_config(tmp_path)
    (tmp_path / "train.tsv").rename(tmp_path / "my #1.tsv")
    config = tmp_path / "configs/first.yml"
    config.parent.mkdir()
    command = [sys.executable, "-m", "bergamill", "init", "qaa", "qab", "--train", "my #1.tsv", "--dev", "dev.tsv"]
    command += ["--test", "test.tsv", "--mono-src", "mono.qaa", "--mono-trg", "mono.qab"]

    with config.open("w") as output:
        result = subprocess.run(command, cwd=tmp_path, stdout=output, stderr=subprocess.PIPE, text=True, check=True)

    assert load_config([config]).datasets.model_dump(exclude_defaults=True) == {
        "train": ("file_../my #1.tsv",),
        "devtest": ("file_../dev.tsv",),
        "test": ("file_../test.tsv",),
        "mono-src": ("file_../mono.qaa",),
        "mono-trg": ("file_../mono.qab",),
    }
    assert "1,500 pairs" in result.stderr
    assert "600 sentences" in result.stderr


def test_init_refuses_what_preview_refuses_and_leaves_a_config_to_mend(tmp_path):
    (tmp_path / "a.tsv").write_bytes("house\tдом\n".encode("cp1251"))

    result = bergamill("init", "en", "ru", "--train", "a.tsv", cwd=tmp_path, status=1)

    assert "encoding" in result.stderr
    assert "- file_a.tsv" in result.stdout


@pytest.mark.parametrize(
    ("options", "preset", "budget"),
    [
        ([], "laptop", "1h"),
        (["--preset", "gpu"], "gpu", None),
        (["--preset", "gpu", "--time-budget", "2h"], "gpu", "2h"),
    ],
)
def test_init_writes_a_time_budget_unless_a_preset_is_named(capsys, options, preset, budget):
    main(["init", "en", "de", *options])

    experiment = yaml.safe_load(capsys.readouterr().out)["experiment"]
    assert (experiment["preset"], experiment.get("time-budget")) == (preset, budget)
