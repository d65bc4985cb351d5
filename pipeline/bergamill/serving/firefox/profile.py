"""The Firefox profile that Bergamill uses, which is never the user's everyday one."""

import fcntl
import json
from collections.abc import Sequence
from pathlib import Path

from bergamill.errors import UserError
from bergamill.locations import cache_folder
from bergamill.text.atomic import write_bytes

# A file that marks a profile as Bergamill's.
MARKER = "bergamill-profile"
_OUR_LINE = b" // Bergamill"
_PREFERENCES = {
    # Firefox picks a free port, and writes its number into the profile.
    "marionette.port": 0,
    # Marionette would apply settings meant for tests, which turn off translation and Safe Browsing.
    "remote.prefs.recommended": False,
    "browser.translations.enable": True,
    "browser.shell.checkDefaultBrowser": False,
    "browser.aboutwelcome.enabled": False,
}
# In lower case and without dashes, since Firefox ignores both.
_PROFILE_OPTIONS = {"p", "profile", "profilemanager", "createprofile"}
_PORT_OPTIONS = {"remote-debugging-port", "start-debugger-server"}


def default_profile() -> Path:
    """Return the profile that is used when the user names none."""
    # Ubuntu's Firefox is a Snap, which may not read the cache or any other hidden folder.
    snap_folder = Path.home() / "snap/firefox/common"
    if snap_folder.is_dir():
        return snap_folder / "bergamill-profile"
    return cache_folder() / "firefox-profile"


def check_arguments(arguments: Sequence[str]) -> None:
    """Refuse the options of Firefox that would choose another profile, or open another control port."""
    for argument in arguments:
        option = argument.lstrip("-").partition("=")[0].lower()
        if argument.startswith("-") and option in _PROFILE_OPTIONS:
            raise UserError(f"Firefox's {argument} would choose another profile. Use --firefox-profile DIR instead.")
        if argument.startswith("-") and option in _PORT_OPTIONS:
            raise UserError(f"Firefox's {argument} would let every user of this computer control it. Leave it out.")


def prepare_profile(folder: Path) -> None:
    """Make the profile if it is new, and set the preferences that the models need."""
    if folder.exists():
        _check_is_ours(folder)
        _check_is_closed(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / MARKER).touch()
    _write_preferences(folder / "user.js")


def _check_is_ours(folder: Path) -> None:
    """Accept a folder that Bergamill has used, or that holds at most the user's preferences for it."""
    if not folder.is_dir():
        raise UserError(f"--firefox-profile {folder} is a file. Name a folder.")
    names = {path.name for path in folder.iterdir()}
    if MARKER in names:
        return
    is_beside_everyday_profiles = (folder.resolve().parent / "profiles.ini").exists()
    if is_beside_everyday_profiles or names - {"user.js", "prefs.js"}:
        raise UserError(
            f"{folder} may be your everyday Firefox profile, or holds other files, so it is left alone. Give"
            " --firefox-profile a new folder, or leave the option out."
        )


def _check_is_closed(folder: Path) -> None:
    """Refuse a profile whose lock a running Firefox holds."""
    lock = folder / ".parentlock"
    if not lock.exists():
        return
    with lock.open("ab") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError) as error:
            raise UserError(
                f"Firefox is already running with the profile {folder}. Close it, or give another --firefox-profile."
            ) from error


def _write_preferences(path: Path) -> None:
    """Put our preferences first, so that the user's own lines override them."""
    lines = [f'user_pref("{name}", {json.dumps(value)});'.encode() + _OUR_LINE for name, value in _PREFERENCES.items()]
    if path.exists():
        lines += [line for line in path.read_bytes().splitlines() if not line.endswith(_OUR_LINE)]
    write_bytes(path, b"\n".join(lines) + b"\n")
