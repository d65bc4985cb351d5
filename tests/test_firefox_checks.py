"""What `firefox` and `plan` find out before Firefox starts. integration/test_firefox.py has the real one."""

import json
import os
import select
import signal
import subprocess
import sys

import pytest

import toy
from bergamill.cli.main import main
from bergamill.config.loading import load_config
from bergamill.errors import UserError
from bergamill.serving.export_folder import Export
from bergamill.serving.firefox.models import stage_models
from bergamill.serving.firefox.profile import default_profile, prepare_profile
from bergamill.workflow.firefox_warnings import firefox_warnings
from exports import export_of_width, relabelled_export
from harness import in_wasm


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    """Run the command on a machine with no Firefox, and return its error."""

    def run(export, *options):
        monkeypatch.setenv("PATH", str(tmp_path))
        assert main(["firefox", str(export), "--firefox-profile", str(tmp_path / "profile"), *options]) == 1
        return capsys.readouterr().err

    return run


def test_a_pair_needs_english_on_one_side(refusal, tmp_path):
    assert "train es-en and en-quy" in refusal(relabelled_export(tmp_path / "a", "es", "quy"))
    assert "the same language" in refusal(relabelled_export(tmp_path / "b", "en_us", "en_gb"))
    assert not (tmp_path / "profile").exists()


def test_a_width_is_refused_if_the_real_engine_aborts_on_it(refusal, tmp_path):
    runs = export_of_width(tmp_path / "80", 80)
    aborts = export_of_width(tmp_path / "72", 72)
    assert len(in_wasm(runs, ["gemo"])) == 1
    with pytest.raises(AssertionError, match="(?i)abort"):
        in_wasm(aborts, ["gemo"])

    assert "its dim-emb is 72. Train a student with a multiple of 64, such as 128" in refusal(aborts)
    assert "Firefox was not found" in refusal(runs)


def test_a_firefox_that_is_missing_or_does_not_start_is_named(refusal, tmp_path):
    export = relabelled_export(tmp_path / "export", "en", "gn")
    assert "nowhere is not a program" in refusal(export, "--firefox", "nowhere")

    (tmp_path / "firefox").write_text("#!/bin/sh\necho 'Error: no DISPLAY' >&2\nexit 1\n")
    (tmp_path / "firefox").chmod(0o755)
    assert "Firefox ended as it started (Error: no DISPLAY)" in refusal(export)


def test_firefoxs_own_options_cannot_choose_another_profile(refusal, tmp_path):
    export = relabelled_export(tmp_path / "export", "en", "gn")

    for option in ("-P", "--profile=mine", "-ProfileManager"):
        assert "Use --firefox-profile DIR instead" in refusal(export, "--", option)


def test_firefoxs_own_options_cannot_open_another_port(refusal, tmp_path):
    export = relabelled_export(tmp_path / "export", "en", "gn")

    for option in ("--remote-debugging-port=9222", "-start-debugger-server"):
        assert "would let every user of this computer control it" in refusal(export, "--", option)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_firefox_that_is_still_starting_ends_with_the_command(tmp_path, ending):
    export = relabelled_export(tmp_path / "export", "en", "gn")
    os.mkfifo(tmp_path / "alive")
    # A wrapper script, whose child holds the pipe for as long as it lives.
    (tmp_path / "firefox").write_text(f"#!/bin/sh\nsleep 600 > '{tmp_path}/alive' &\nwait\n")
    (tmp_path / "firefox").chmod(0o755)
    options = ["--firefox", tmp_path / "firefox", "--firefox-profile", tmp_path / "profile"]

    with (
        subprocess.Popen([sys.executable, "-m", "bergamill", "firefox", export, *options]) as command,
        (tmp_path / "alive").open() as alive,
    ):
        command.send_signal(ending)

        assert select.select([alive], [], [], 60)[0] == [alive]


def test_a_profile_that_is_in_everyday_use_is_left_alone(tmp_path):
    (tmp_path / "places.sqlite").touch()

    with pytest.raises(UserError, match="everyday"):
        prepare_profile(tmp_path)

    assert [path.name for path in tmp_path.iterdir()] == ["places.sqlite"]


def test_the_default_profile_is_where_a_snap_can_read_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "snap/firefox/common").mkdir(parents=True)

    assert default_profile() == tmp_path / "snap/firefox/common/bergamill-profile"


def test_the_users_own_preferences_stay_and_have_the_last_word(tmp_path):
    own = 'user_pref("marionette.port", 2828);'
    (tmp_path / "user.js").write_text(own)

    prepare_profile(tmp_path)
    first = (tmp_path / "user.js").read_text()
    prepare_profile(tmp_path)

    assert first.splitlines()[-1] == own
    assert (tmp_path / "user.js").read_text() == first


def test_an_old_export_with_a_split_vocabulary_gets_valid_tags_and_both_files(tmp_path):
    export = relabelled_export(tmp_path / "export", "zh_hant", "en_gb")
    vocab = export / "vocab.qaaqab.spm.gz"
    (export / f"src{vocab.name}").write_bytes(vocab.read_bytes())
    vocab.rename(export / f"trg{vocab.name}")

    (model,) = stage_models([Export.open(export)], tmp_path)

    assert (model["sourceLanguage"], model["targetLanguage"]) == ("zh-Hant", "en")
    assert [file["fileType"] for file in model["files"]] == ["model", "srcvocab", "trgvocab", "lex"]


def test_an_export_that_does_not_name_its_languages_says_how_to(refusal, tmp_path):
    export = relabelled_export(tmp_path / "export", "en", "gn")
    (export / "metadata.json").write_text(json.dumps({}))

    assert "Put them in its metadata.json" in refusal(export)


def test_a_plan_warns_of_the_pair_and_of_a_pretrained_students_width(tmp_path):
    def warnings(experiment, **sections):
        config = toy.write_config(tmp_path, experiment, {"mono-src": [], "mono-trg": []}, **sections)
        return firefox_warnings(load_config([config]))

    english = {"src": "en", "trg": "de"}
    student = {"url": str(export_of_width(tmp_path / "72", 72)), "mode": "init"}

    assert warnings(english) == []
    assert "needs English on one side" in warnings({})[0]
    assert "its dim-emb is 72" in warnings(english, continuation={"models": {"student": student}})[0]
    with pytest.raises(UserError, match="need a multiple of 64"):
        warnings(english, marian_args={"training-student": {"dim-emb": 72}})
