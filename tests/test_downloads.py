import hashlib
import random

import pytest
import requests

from bergamill.config.datasets import Places
from bergamill.data import web
from bergamill.data.downloads import fetch
from bergamill.errors import UserError

CONTENT = random.Random(0).randbytes(100_000)


@pytest.fixture
def get(server, tmp_path):
    server.files["/corpus"] = CONTENT
    return lambda path="/corpus", sha256=(): fetch(server.address + path, Places(tmp_path, {}), sha256).read_bytes()


def left(tmp_path):
    return list((tmp_path / "cache/downloads").iterdir())


def test_a_broken_download_carries_on_where_it_was(server, get):
    server.cuts = 1

    assert get() == CONTENT
    assert [asked for _, asked in server.requests] == [None, "bytes=50000-"]


def test_a_server_that_ignores_ranges_gives_the_same_file(server, get):
    server.cuts, server.takes_ranges = 2, False

    assert get() == CONTENT


def test_a_file_that_changes_meanwhile_is_not_spliced(server, get):
    server.cuts, server.changes = 1, {"/corpus": CONTENT[::-1]}

    assert get() == CONTENT[::-1]


def test_a_download_that_always_fails_leaves_no_file(server, get, tmp_path):
    server.cuts = 100

    with pytest.raises(UserError, match="could not be downloaded"):
        get()
    assert left(tmp_path) == []


def test_an_interrupted_download_is_resumed_by_the_next_run(server, get, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    server.cuts = 1
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("bergamill.data.downloads.time.sleep", interrupt)
        get()

    assert get() == CONTENT
    assert server.requests[-1][1] == "bytes=50000-"


def test_a_file_is_downloaded_once(server, get):
    assert get() == get()
    assert len(server.requests) == 1


def test_the_checksum_is_checked(get, tmp_path):
    with pytest.raises(UserError, match="has the SHA-256"):
        get(sha256=["0" * 64])
    assert left(tmp_path) == []
    assert get(sha256=[hashlib.sha256(CONTENT).hexdigest().upper()]) == CONTENT


def test_a_missing_file_and_a_web_page_are_named_at_once(server, get):
    server.files["/page"] = b"<!DOCTYPE html><html>Log in</html>"

    with pytest.raises(UserError, match="answered 404"):
        get("/other")
    with pytest.raises(UserError, match="is a web page"):
        get("/page")
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("address", "authorization"),
    [
        ("https://huggingface.co/a", "Bearer hf_secret"),
        ("http://huggingface.co/a", None),
        ("https://huggingface.co.example.org/a", None),
        ("https://example.org\\@huggingface.co/a", None),
    ],
)
def test_the_hubs_token_is_for_the_hub_over_https(monkeypatch, address, authorization):
    def answer(_, headers, **__):
        response = requests.Response()
        response.status_code = 200
        response.request = requests.Request(headers=headers)
        return response

    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    monkeypatch.setattr(requests, "get", answer)

    assert web.request(address).response.request.headers.get("Authorization") == authorization


@pytest.mark.parametrize("login", ["", "me:secret@"])
def test_a_mirror_gets_no_login_of_the_host_that_it_stands_for(server, tmp_path, monkeypatch, login):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    server.files["/huggingface.co/corpus"] = CONTENT

    assert fetch(f"https://{login}huggingface.co/corpus", Places(tmp_path, server.mirrors)).read_bytes() == CONTENT
    assert server.authorizations == [None]


def test_a_long_download_shows_progress(get, monkeypatch, caplog):
    monkeypatch.setattr("bergamill.data.downloads._PROGRESS_SECONDS", 0)
    caplog.set_level("INFO")
    get()

    assert "(100%)" in caplog.text
