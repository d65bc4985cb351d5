"""`bergamill firefox`."""

import argparse
import signal
from contextlib import suppress
from pathlib import Path

PASSES_ARGUMENTS_ON = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Arguments after -- go to Firefox: a page to open, for example."
    parser.set_defaults(arguments=[])
    parser.add_argument("exports", type=Path, nargs="+", metavar="EXPORT", help="a run's export folder")
    parser.add_argument("--firefox", metavar="PATH", help="Firefox's binary, if it is not firefox or firefox-esr")
    parser.add_argument(
        "--firefox-profile", type=Path, metavar="DIR", help="a new folder, or one used before (Bergamill's own)"
    )
    parser.add_argument("--close-port", action="store_true", default=argparse.SUPPRESS, help="it always closes")


def run(
    *, exports: list[Path], firefox: str | None, firefox_profile: Path | None, arguments: list[str], **_: bool
) -> int:
    """Start Firefox, in a profile of its own, with these models in its translation panel."""
    from bergamill.serving.export_folder import Export
    from bergamill.serving.firefox.launch import run_firefox
    from bergamill.serving.firefox.profile import default_profile

    opened = [Export.open(folder) for folder in dict.fromkeys(exports)]
    profile = firefox_profile or default_profile()
    # Like Ctrl-C, these end Firefox too, and give it time to save its profile.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run_firefox(opened, binary=firefox, profile=profile, arguments=arguments)
    return 0
