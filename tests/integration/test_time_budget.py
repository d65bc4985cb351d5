"""A whole run from the config that `init` prints, which has a time budget."""

import html
import time

import yaml

import toy
from bergamill.config.snapshots import read_latest_snapshot
from bergamill.text.atomic import read_json
from harness import bergamill, run
from job_counts import jobs_run_since


def test_a_run_ends_when_more_time_would_not_help_and_keeps_its_choices(tmp_path):
    for name, rows in (("train", toy.TRAIN[:100]), ("dev", toy.DEV), ("test", toy.TEST)):
        toy.write_tsv(tmp_path / f"{name}.tsv", rows)
    files = ["--train", "train.tsv", "--dev", "dev.tsv", "--test", "test.tsv"]
    tree = yaml.safe_load(bergamill("init", toy.SRC, toy.TRG, *files, cwd=tmp_path).stdout)
    config = tmp_path / "first.yml"
    config.write_text(yaml.safe_dump(tree))
    folder = tmp_path / "results/qaa-qab/first"

    assert "would not help, so it ends sooner" in bergamill("plan", config, cwd=tmp_path).stdout
    run(config)

    chosen = read_latest_snapshot(folder)
    report = html.unescape((folder / "report/index.html").read_text())
    assert all(choice.reason in report for choice in chosen.resolved.budget.choices)
    updates = read_json(folder / "models/student/training.json")["updates"]
    assert updates == chosen.marian_args.training_student.after_batches
    assert not (folder / "models/backward").exists()
    assert list((folder / "export").glob("model.*.gz"))

    # On more cores the choices would be others, if they were made again.
    finished = time.time()
    bergamill("run", config, "--", "--cores", "2", cwd=tmp_path)
    assert not jobs_run_since(folder, finished)

    # What the report advises if a model that has had all its updates was still improving.
    tree["marian-args"] = {"training-student": {"after-batches": updates + 10}}
    config.write_text(yaml.safe_dump(tree))
    run(config)
    assert read_json(folder / "models/student/training.json")["updates"] == updates + 10
