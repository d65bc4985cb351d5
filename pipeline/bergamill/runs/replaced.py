"""Keep what a run replaces, under replaced/TIME/ with the paths that it had. Bergamill never deletes it."""

import filecmp
import time
from collections.abc import Mapping
from pathlib import Path

from bergamill import paths
from bergamill.runs.earlier_training import link_or_copy


def _is_kept(run_folder: Path, path: str, file: Path) -> bool:
    copies = (folder / path for folder in (run_folder / paths.REPLACED).glob("*"))
    return any(copy.exists() and filecmp.cmp(copy, file) for copy in copies)


def keep_replaced(run_folder: Path, files: Mapping[str, Path]) -> Path | None:
    """Link each file under its path in the run, and return the new folder, or None if all are kept already.

    The files stay in place until their jobs replace them, so a run that is stopped before that still has them.
    """
    if all(_is_kept(run_folder, path, file) for path, file in files.items()):
        return None
    while (folder := run_folder / paths.REPLACED / time.strftime("%Y-%m-%d_%H.%M.%S")).exists():
        time.sleep(0.1)
    for path, file in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        link_or_copy(file, folder / path)
    return folder
