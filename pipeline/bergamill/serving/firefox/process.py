"""Find Firefox, start it, and connect to Marionette, its control port."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from marionette_driver.errors import MarionetteException
from marionette_driver.marionette import Marionette

from bergamill.errors import UserError

_COMMANDS = ("firefox", "firefox-esr")
_START_SECONDS = 120
_STOP_SECONDS = 20
# These name a profile, and Firefox obeys them before --profile.
_PROFILE_VARIABLES = ("XRE_PROFILE_PATH", "XRE_PROFILE_LOCAL_PATH")
_PORT_FILE = "MarionetteActivePort"
_LOG_FILE = "firefox.log"
# Ends its process group once its input ends, which happens even if this process is killed.
_WATCHDOG = ["/bin/sh", "-c", "read -r _; kill 0"]
_CLOSE_PORT = """
    const { Marionette } = ChromeUtils.importESModule("chrome://remote/content/components/Marionette.sys.mjs");
    // Firefox sets this for itself, to open the port again when it restarts.
    Services.env.set("MOZ_MARIONETTE", "");
    Services.env.set("MOZ_REMOTE_ALLOW_SYSTEM_ACCESS", "");
    return Marionette.uninit().then(() => {
        if (Marionette.running) throw new Error("it still listens");
    });
"""


def find_firefox(given: str | None) -> str:
    """Return the path of the given Firefox, or else of the installed one."""
    if given:
        path = shutil.which(Path(given).expanduser()) or shutil.which(Path(given).absolute())
        if not path:
            raise UserError(f"--firefox {given} is not a program. Give the path of Firefox's binary.")
        return path
    for command in _COMMANDS:
        path = shutil.which(command)
        if path:
            return path
    raise UserError("Firefox was not found. Install it, or give its path with --firefox PATH.")


def _close_port(client: Marionette) -> None:
    """Make Firefox stop listening. The client's own connection stays."""
    try:
        with client.using_context("chrome"):
            client.execute_script(_CLOSE_PORT, sandbox="system")
    except MarionetteException as error:
        raise UserError(
            f"This Firefox cannot close its control port ({error.message}), so it is ended. Name another version with"
            " --firefox PATH, or use `bergamill try`."
        ) from error


class Firefox:
    """A running Firefox."""

    def __init__(self, process: subprocess.Popen[bytes], profile: Path) -> None:
        self.process = process
        self.profile = profile
        self.log = profile / _LOG_FILE

    def wait_for_port(self) -> int:
        """Return the number of the control port, once Firefox listens on it."""
        port_file = self.profile / _PORT_FILE
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            if port_file.exists() and port_file.read_text():
                return int(port_file.read_text())
            if self.process.poll() is not None:
                raise UserError(f"Firefox ended as it started{self._last_message()}. Its messages are in {self.log}.")
            time.sleep(0.1)
        raise UserError(
            f"Firefox did not open its control port within {_START_SECONDS} seconds. A Snap or Flatpak cannot read"
            f" hidden folders, so try --firefox-profile ~/bergamill-firefox. Its messages are in {self.log}."
        )

    @contextmanager
    def session(self) -> Iterator[Marionette]:
        """Yield the only client that this Firefox will have. Any local user could use the port, so it is closed."""
        client = Marionette(port=self.wait_for_port())
        try:
            # A dialog of a page is the user's to answer.
            client.start_session({"unhandledPromptBehavior": "ignore"}, timeout=_START_SECONDS)
        except (MarionetteException, OSError) as error:
            raise UserError(f"Firefox refused to be controlled ({error}). Its messages are in {self.log}.") from error
        try:
            _close_port(client)
            yield client
        finally:
            client.cleanup()

    def _last_message(self) -> str:
        lines = self.log.read_text(errors="replace").strip().splitlines()
        if not lines:
            return ""
        return f" ({lines[-1][:200]})"


@contextmanager
def start_firefox(binary: str, profile: Path, arguments: Sequence[str]) -> Iterator[Firefox]:
    """Start Firefox with its control port open. It ends with the block, or with this process."""
    profile = profile.absolute()
    (profile / _PORT_FILE).unlink(missing_ok=True)
    command = [binary, "--marionette", "--remote-allow-system-access", "--no-remote", "--profile", str(profile)]
    environment = {name: value for name, value in os.environ.items() if name not in _PROFILE_VARIABLES}
    # The crash reporter would start Firefox again with these arguments, and nothing would close that port.
    environment["MOZ_CRASHREPORTER_DISABLE"] = "1"
    # The group also holds a Firefox that a wrapper script starts.
    with subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, process_group=0) as watchdog:
        with (profile / _LOG_FILE).open("wb") as log:
            process = subprocess.Popen(
                [*command, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                process_group=watchdog.pid,
            )
        try:
            yield Firefox(process, profile)
            if process.poll() is not None:
                # The user has closed Firefox. A program that it opened for a download stays.
                watchdog.kill()
        finally:
            watchdog.communicate()
            _wait_or_kill(process)


def _wait_or_kill(process: subprocess.Popen[bytes]) -> None:
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
    finally:
        process.kill()
        process.wait()
