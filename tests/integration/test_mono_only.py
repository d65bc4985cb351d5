"""Whole runs with no parallel text, whose teacher is a stand-in for a language model's server."""

import re
import subprocess
import sys
import threading
from collections import Counter
from contextlib import suppress

import psutil
import pytest

import toy
from bergamill.text.atomic import read_json
from bergamill.text.streams import read_rows
from chat_server import chatting, completion, translate
from harness import bergamill, due, in_fxtranslate, run, run_folder, share_equal

KEY = "sk-not-to-be-seen"
CONCURRENCY = 4


@pytest.fixture
def chat(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with chatting() as running:
        yield running


def write_config(folder, teacher, test=(), **experiment):
    datasets = {"train": [], "devtest": [], "test": list(test), "mono-trg": []}
    experiment = {"mono-max-sentences-src": 2000, **experiment}
    config = toy.write_config(folder, experiment, datasets, continuation={"models": {"teacher": teacher}})
    toy.write_tsv(folder / f"mono.{toy.SRC}", [row[:1] for row in toy.TRAIN])
    return config


def kill_after(requests, chat, config):
    has_paid = threading.Event()

    def respond(request):
        if len(chat.requests) >= requests:
            has_paid.set()
        return translate(request.text)

    chat.respond = respond
    command = [sys.executable, "-m", "bergamill", "run", config, "--", "--cores", "1"]
    with subprocess.Popen(command) as process:
        while not has_paid.wait(0.05):
            assert process.poll() is None
        family = psutil.Process(process.pid).children(recursive=True)
        for member in [psutil.Process(process.pid), *family]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


@pytest.mark.long(2)
def test_mono_text_and_a_language_model_are_enough_and_a_killed_run_pays_once(chat, tmp_path):
    config = write_config(tmp_path, chat.as_model(concurrency=CONCURRENCY, **{"api-key-env": "OPENAI_API_KEY"}))
    plan = bergamill("plan", config).stdout
    assert not chat.requests

    kill_after(600, chat, config)
    result = run(config)

    folder = run_folder(config)
    assert set(chat.texts) == {source for source, _ in toy.TRAIN}
    assert len(chat.requests) <= len(toy.TRAIN) + CONCURRENCY
    assert {request.authorization for request in chat.requests} == {f"Bearer {KEY}"}
    planned = int(re.search(r"about ([\d,]+) requests", plan)[1].replace(",", ""))
    assert planned == pytest.approx(len(toy.TRAIN), rel=0.15)
    assert not [path for path in folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]

    sources, references = zip(*toy.UNSEEN, strict=True)
    assert share_equal(in_fxtranslate(folder / "export", sources), references) > 0.8
    assert read_json(folder / "stats/cefilter.json")["dropped"]["low-score"]
    corpora = ["corpus/student", "corpus/devtest", "datasets/test/against-teacher/imported"]
    assert max(Counter(row[0] for name in corpora for row in read_rows(folder / f"{name}.tsv.zst")).values()) == 1
    assert {row[1] for row in read_rows(folder / "evaluation/scores.tsv")} == {"dataset", "against-teacher"}
    for text in (result.stdout, (folder / "report/index.html").read_text(), (folder / "export/README.md").read_text()):
        assert "against-teacher are against the teacher" in text
    assert "Ready to ship" not in result.stdout

    # Neither another server nor a test set with references trains anything again.
    write_config(tmp_path, chat.as_model(url=f"{chat.url}/moved"))
    assert not due(config)
    write_config(tmp_path, chat.as_model(url=f"{chat.url}/moved", **{"moved-from": chat.url}))
    assert not due(config)
    write_config(tmp_path, chat.as_model(), test=["file_test.tsv"])
    assert due(config).isdisjoint({"translate", "vocab", "backward", "student"})


def test_a_teacher_that_fails_its_trial_is_not_paid_for(chat, tmp_path):
    chat.respond = lambda _: completion("I am sorry, but I cannot translate this.")
    config = write_config(tmp_path, chat.as_model(), test=["file_test.tsv"])

    result = run(config, status=1)

    assert "model      I am sorry" in result.stderr
    assert "32 were refused by the language model" in result.stderr
    assert len(chat.requests) == 32
    assert {request.authorization for request in chat.requests} == {"Bearer none"}


def test_a_language_model_back_translates_for_a_teacher(chat, tmp_path):
    config = toy.write_config(tmp_path, continuation={"models": {"backwards": chat.as_model()}})

    run(config, "--until", "backtranslate")

    assert set(map(tuple, read_rows(run_folder(config) / "corpus/backtranslated.tsv.zst"))) == set(toy.MONO_TRG)
