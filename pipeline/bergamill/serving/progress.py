"""Show the progress of a command that translates."""

import sys

from tqdm import tqdm

_QUIET_SECONDS = 2
# A log gets an update less often than a terminal does.
_LOG_INTERVAL_SECONDS = 10
# tqdm would start a thread, and a process with threads is not safe to fork.
tqdm.monitor_interval = 0


def progress_bar(unit: str, total: int | None, *, is_shown: bool = True) -> tqdm:
    """Return a bar on stderr, which appears only if the work takes a while."""
    interval = 0.2 if sys.stderr.isatty() else _LOG_INTERVAL_SECONDS
    return tqdm(
        total=total, unit=f" {unit}", delay=_QUIET_SECONDS, mininterval=interval, miniters=1, disable=not is_shown
    )
