"""Replace Bergamill's own files in an export, and touch no others. Users keep a licence, a card or `.git` there."""

import logging
from collections.abc import Mapping
from pathlib import Path

from bergamill import paths
from bergamill.runs.replaced import keep_replaced
from bergamill.text.atomic import read_json, write_bytes, write_json
from bergamill.text.hashing import file_sha256

log = logging.getLogger(__name__)
CARD = "README.md"
# Today's card, where the user has edited theirs.
NEW_CARD = "README.new.md"
# Commands check the other files against it, so an export that is half replaced is refused.
_REGISTRY = "registry.json"


def _own_files(run_folder: Path, export: str) -> dict[str, str]:
    """Return the hash that each of Bergamill's files had when it was written."""
    listing = run_folder / paths.export_files(export)
    return read_json(listing) if listing.exists() else {}


def is_whole(run_folder: Path, export: str) -> bool:
    """Tell whether no file of an export has been deleted."""
    names = {"metadata.json", CARD, *_own_files(run_folder, export)} - {NEW_CARD}
    return all((run_folder / export / name).exists() for name in names)


def copy_export(run_folder: Path, export: str, copy: str) -> None:
    """Put Bergamill's files of an export into another folder of the run, if they are all there."""
    if is_whole(run_folder, export):
        names = {CARD, *_own_files(run_folder, export)} - {NEW_CARD}
        place_files(run_folder, copy, {name: run_folder / export / name for name in names})


def place_files(run_folder: Path, export: str, files: Mapping[str, Path]) -> None:
    """Make `files` the export's own. An edited card stays, and another model or an edited file goes to replaced/."""
    folder = run_folder / export
    files = dict(files)
    listed = _own_files(run_folder, export)
    present = {name: file_sha256(folder / name) for name in {*listed, *files} if (folder / name).is_file()}
    if present.get(CARD) not in (None, listed.get(CARD), listed.get(NEW_CARD), file_sha256(files[CARD])):
        files[NEW_CARD] = files.pop(CARD)
        del present[CARD]
        log.warning("%s/%s is edited, and stays. The card with today's facts is %s beside it.", export, CARD, NEW_CARD)

    hashes = {name: file_sha256(file) for name, file in files.items()}
    changed = [name for name, found in present.items() if found != hashes.get(name)]
    is_other_model = any(name.startswith("model.") for name in changed)
    kept = present if is_other_model else [name for name in changed if present[name] not in listed.values()]
    keep_replaced(run_folder, {f"{export}/{name}": folder / name for name in kept})
    for name in sorted(files, key=lambda name: name == _REGISTRY):
        if present.get(name) != hashes[name]:
            write_bytes(folder / name, files[name].read_bytes())
    for name in present.keys() - files.keys():
        (folder / name).unlink()
    write_json(run_folder / paths.export_files(export), hashes)
