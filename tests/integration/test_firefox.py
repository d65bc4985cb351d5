"""`bergamill firefox` with a real Firefox, which is kept off the network and has npm's engine built in."""

import os
import re
import shutil
import socket
import subprocess
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from marionette_driver import Wait
from marionette_driver.marionette import Marionette

from bergamill.serving.export_folder import Export
from bergamill.serving.firefox.models import add_models, stage_models
from bergamill.serving.firefox.process import start_firefox
from bergamill.serving.firefox.profile import prepare_profile
from browsers import installed, offline_profile
from exports import relabelled_export, running, static_host
from harness import ROOT, bergamill

PAGE = """<!doctype html><html lang="{}"><meta charset="utf-8">
<p id="text"><b class="loud">ilt</b> gemo krim <a href="next.html">mira</a></p>"""
TRANSLATED = 'zik <b class="loud">xoy</b> ixxo <a href="next.html">cym</a>'
# Records as Mozilla's server would leave them in a profile. Their files are never there.
STORE_MOZILLA_RECORDS = """
    const { RemoteSettings } = ChromeUtils.importESModule("resource://services-settings/remote-settings.sys.mjs");
    const records = ["model", "vocab"].map((fileType) => ({
        id: fileType, name: fileType, fileType, sourceLanguage: "en", targetLanguage: "pt", version: "3.0",
        attachment: { hash: "0", size: 1 },
    }));
    return RemoteSettings("translations-models-v2").db.importChanges(undefined, 1, records);
"""
RESTART = """
    const { eRestart, eForceQuit } = Ci.nsIAppStartup;
    Services.tm.dispatchToMainThread(() => Services.startup.quit(eRestart | eForceQuit));
"""
# The command, with a port left for the test to press Firefox's buttons through.
WITH_OPEN_PORT = """
from bergamill.cli.main import main
from bergamill.serving.firefox import process
process._close_port = lambda client: None
main()
"""


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    tool = ROOT.parent / "shared/tools/firefox-offline"
    if not tool.exists():
        pytest.skip("../shared/tools/firefox-offline is not here")
    folder = tmp_path_factory.mktemp("firefox") / "copy"
    made = subprocess.run([tool, installed("firefox-esr"), "--into", folder], check=True, stdout=subprocess.PIPE)
    yield made.stdout.decode().strip()
    shutil.rmtree(folder)


@pytest.fixture
def pages(tmp_path):
    (tmp_path / "pages").mkdir()
    for language in ("en", "bzd"):
        (tmp_path / "pages" / f"{language}.html").write_text(PAGE.format(language))
    with static_host(tmp_path / "pages") as url:
        yield url


@pytest.fixture
def profile(tmp_path, monkeypatch):
    """A profile that is kept off the network. The everyday one, in the home folder, must not change."""
    everyday = tmp_path / "home/.mozilla/firefox"
    (everyday / "everyday").mkdir(parents=True)
    (everyday / "profiles.ini").write_text("[Profile0]\nName=default\nIsRelative=1\nPath=everyday\nDefault=1\n")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XRE_PROFILE_PATH", str(everyday / "everyday"))
    listed = (everyday / "profiles.ini").read_text()

    with offline_profile(tmp_path / "a profile") as requests:
        yield tmp_path / "a profile"

    assert not list((everyday / "everyday").iterdir())
    assert (everyday / "profiles.ini").read_text() == listed
    assert requests == []


@contextmanager
def firefox(binary, profile, *arguments, url="about:blank"):
    """Yield what the command printed, and a client of its Firefox."""
    options = ["--firefox", binary, "--firefox-profile", profile, "--", "--headless", url]
    with running("firefox", *arguments, *options, until="Ready", program=["-c", WITH_OPEN_PORT]) as printed:
        client = Marionette(port=int((profile / "MarionetteActivePort").read_text()))
        client.start_session()
        yield printed, client
        client.delete_session()


def open_panel(client):
    """Open the translation panel, and return the entries of its two menus and the chosen source."""
    with client.using_context("chrome"):
        client.execute_script("FullPageTranslationsPanel.open(new MouseEvent('click'))", sandbox=None)
        script = """
            const { panel, fromMenuList, toMenuList } = FullPageTranslationsPanel.elements;
            const labels = (menu) => [...menu.querySelectorAll("menuitem")].filter((i) => i.value).map((i) => i.label);
            return panel.state === "open" && [labels(fromMenuList), labels(toMenuList), fromMenuList.label];
        """
        return Wait(client, 60).until(lambda _: client.execute_script(script, sandbox=None))


def translate(client, source, target):
    """Choose two entries of the open panel, press its button, and return the page's new HTML."""
    script = """
        const { fromMenuList, toMenuList, translateButton } = FullPageTranslationsPanel.elements;
        for (const [menu, label] of [[fromMenuList, arguments[0]], [toMenuList, arguments[1]]]) {
            menu.selectedItem = [...menu.querySelectorAll("menuitem")].find((item) => item.label === label);
            menu.selectedItem.doCommand();
        }
        translateButton.click();
    """
    with client.using_context("chrome"):
        client.execute_script(script, [source, target], sandbox=None)
    read = "return document.getElementById('text').innerHTML"
    Wait(client, 60).until(lambda _: "gemo" not in client.execute_script(read))
    return re.sub(r' data-moz-translations-id="\d+"', "", client.execute_script(read))


def test_a_new_language_and_a_pair_that_mozilla_ships_translate_a_page(binary, profile, pages, tmp_path):
    bribri = relabelled_export(tmp_path / "bribri", "bzd", "en")
    portuguese = relabelled_export(tmp_path / "mine/export", "en_gb", "pt_br")

    with firefox(binary, profile, bribri, url=f"{pages}bzd.html") as (printed, client):
        assert 'from "bzd" to "English"' in printed
        with client.using_context("chrome"):
            Wait(client, 60).until(lambda _: client.find_element("id", "translations-button").is_displayed())
        assert open_panel(client) == [["bzd"], ["English"], "bzd"]
        assert translate(client, "bzd", "English") == TRANSLATED

        second = bergamill("firefox", bribri, "--firefox", binary, "--firefox-profile", profile, status=1)
        assert "already running" in second.stderr
        with client.using_context("chrome"):
            client.execute_script(STORE_MOZILLA_RECORDS, sandbox="system")

    with firefox(binary, profile, portuguese) as (printed, client):
        ours = "Portuguese (Brazil) - mine (Bergamill)"
        assert f'from "English" to "{ours}"' in printed
        # The models must outlive the window in which they were added.
        window = client.open(type="window")["handle"]
        client.close()
        client.switch_to_window(window)
        client.navigate(f"{pages}en.html")
        assert open_panel(client)[:2] == [["English"], ["Portuguese", ours]]
        assert translate(client, "English", ours) == TRANSLATED


def processes_of(binary):
    """Return the processes of this module's own copy of Firefox. A restarted one is no child of the test."""
    return [process for process in psutil.process_iter(["exe"]) if process.info["exe"] == os.path.realpath(binary)]


def listening_ports(binary):
    pids = {process.pid for process in processes_of(binary)}
    assert pids
    sockets = [each for each in psutil.net_connections("tcp") if each.pid in pids]
    return [each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN]


def test_the_command_leaves_no_port_open(binary, profile, tmp_path):
    export = relabelled_export(tmp_path / "export", "en", "gn")

    options = ["--firefox", binary, "--firefox-profile", profile, "--", "--headless"]
    with running("firefox", export, *options, until="Ready") as printed:
        assert 'to "Guarani"' in printed
        assert listening_ports(binary) == []


def test_a_page_is_translated_with_the_port_closed_and_a_restart_does_not_open_it(binary, profile, pages, tmp_path):
    export = Export.open(relabelled_export(tmp_path / "export", "en", "gn"))
    prepare_profile(profile)

    with start_firefox(binary, profile, ["--headless"]) as started, socket.create_server(("127.0.0.1", 0)) as home:
        port = started.wait_for_port()
        assert listening_ports(binary) == [port]
        with started.session() as client:
            assert listening_ports(binary) == []
            add_models(client, stage_models([export], tmp_path))
            client.set_context("content")
            client.navigate(f"{pages}en.html")
            open_panel(client)
            assert translate(client, "English", "Guarani") == TRANSLATED

            with (profile / "user.js").open("a") as preferences:
                print(f'user_pref("browser.startup.homepage", "127.0.0.1:{home.getsockname()[1]}");', file=preferences)
                print('user_pref("browser.startup.page", 1);', file=preferences)
                print('user_pref("browser.sessionstore.resume_session_once", false);', file=preferences)
                print('user_pref("browser.sessionstore.resume_from_crash", false);', file=preferences)
            client.set_context("chrome")
            client.execute_script(RESTART, sandbox="system")
        # Once the restarted Firefox asks for its home page, it is past opening the port.
        home.settimeout(120)
        try:
            home.accept()[0].close()
            assert listening_ports(binary) == []
        finally:
            for process in processes_of(binary):
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def test_a_firefox_whose_internals_have_changed_is_named_and_ended(binary, profile, tmp_path):
    changed = tmp_path / "changed"
    shutil.copytree(Path(binary).parent, changed, copy_function=os.link)
    (changed / "omni.ja").unlink()
    with zipfile.ZipFile(Path(binary).with_name("omni.ja")) as old, zipfile.ZipFile(changed / "omni.ja", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"MODEL_MAJOR_VERSION_MIN = 3", b"MODEL_MAJOR_VERSION_MIN = 4"))
    export = relabelled_export(tmp_path / "export", "en", "gn")

    options = ["--firefox", changed / Path(binary).name, "--firefox-profile", profile, "--", "--headless"]
    result = bergamill("firefox", export, *options, status=1)

    assert re.search(r"Firefox [\d.]+ did not take the models .* --firefox PATH", result.stderr)
    # This refuses a profile whose Firefox still runs.
    prepare_profile(profile)
    shutil.rmtree(changed)
