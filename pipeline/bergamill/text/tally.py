"""Count what a step keeps, and why it drops the rest."""

import logging
from collections import Counter
from pathlib import Path

from bergamill.text.atomic import write_json

log = logging.getLogger(__name__)
KEPT = "kept"


def write_tally(path: Path, tally: Counter[str]) -> None:
    dropped = {reason: count for reason, count in tally.most_common() if reason != KEPT and count}
    log.info("Kept %d of %d; dropped: %s", tally[KEPT], tally.total(), dropped or "none")
    write_json(path, {"input": tally.total(), KEPT: tally[KEPT], "dropped": dropped})
