"""Download files once, into a cache that all runs share."""

import logging
import os
import time
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from bergamill.config.datasets import Places, is_address
from bergamill.data import web
from bergamill.data.formats.source import Source
from bergamill.data.streaming import RemoteFile
from bergamill.data.web import NotThere
from bergamill.errors import UserError
from bergamill.locations import cache_folder
from bergamill.text.hashing import digest, file_sha256
from bergamill.text.tally import progress

log = logging.getLogger(__name__)
# The seconds to wait between tries in a row that bring nothing new.
RETRY_DELAYS = (1, 5, 30, 60)
_PROGRESS_SECONDS = 15


def _save_body(download: web.Download, partial: Path) -> None:
    """Write the body into the file, and show the progress."""
    received = download.start
    size = download.size
    last_shown = time.monotonic()
    with partial.open("ab" if download.start else "wb") as file:
        while block := download.read(1 << 20):
            received += file.write(block)
            if time.monotonic() - last_shown > _PROGRESS_SECONDS:
                last_shown = time.monotonic()
                share = f" of {size / 1e6:,.0f} ({received / size:.0%})" if size else ""
                progress.info("Downloaded %s MB%s", f"{received / 1e6:,.0f}", share)
        os.fsync(file.fileno())
    if received < size:
        raise ConnectionError(f"{received} of {size} bytes came")


def _try_once(address: str, partial: Path) -> None:
    """Download the rest of `partial`, or all of it if the server cannot resume or the file has changed."""
    version_file = partial.with_suffix(".version")
    offset = 0
    version = ""
    if partial.exists() and version_file.exists():
        offset = partial.stat().st_size
        version = version_file.read_text()
    try:
        download = web.request(address, offset, version)
    except web.WrongPartError:
        partial.unlink(missing_ok=True)
        raise
    with download.response:
        version_file.write_text(download.version)
        _save_body(download, partial)


def _download(address: str, partial: Path) -> None:
    """Download a file, and try again for as long as the tries get further."""
    retries = web.Retries(address, RETRY_DELAYS)
    while True:
        try:
            return _try_once(address, partial)
        except web.NETWORK_ERRORS as error:
            retries.wait_or_give_up(error, partial.stat().st_size if partial.exists() else 0)


def _cache_path(address: str, sha256: Iterable[str]) -> Path:
    return cache_folder() / "downloads" / digest([address, sorted(sha256)])


def check_sha256(path: Path, name: str, expected: Iterable[str]) -> None:
    """Refuse a file that has none of the expected checksums, if any is given."""
    sums = [checksum.lower() for checksum in expected]
    if sums and (found := file_sha256(path)) not in sums:
        raise UserError(
            f"{name} has the SHA-256 {found}, which is not the config's. If it was changed, correct sha256."
        )


def mirror_file(address: str, places: Places) -> Path | None:
    """Return the copy of a file in a mirror on this machine, if there is one."""
    found = places.mirrored(address)
    return found if isinstance(found, Path) and found.is_file() else None


def served_address(address: str, places: Places) -> str:
    """Return the address to ask: that of a mirror on another server, or else the file's own."""
    found = places.mirrored(address)
    if not isinstance(found, str):
        return address
    # Under a prefix such as https://, the login for the file's own host would become part of the mirror's path.
    login, _, _ = urlsplit(address).netloc.rpartition("@")
    mirror = urlsplit(found)
    if login and f"/{login}@" in mirror.path:
        return mirror._replace(path=mirror.path.replace(f"/{login}@", "/", 1)).geturl()
    return found


def _is_here(address: str, places: Places, sha256: Iterable[str] = ()) -> bool:
    return bool(mirror_file(address, places)) or _cache_path(served_address(address, places), sha256).exists()


def fetch(address: str, places: Places, sha256: Iterable[str] = ()) -> Path:
    """Return a mirror's copy of a file, or else download it.

    A failed download leaves no file, and a killed one is resumed by the next call.
    """
    if found := mirror_file(address, places):
        check_sha256(found, str(found), sha256)
        return found
    address = served_address(address, places)
    path = _cache_path(address, sha256)
    partial = path.with_suffix(".partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / "locks" / path.name):
        if path.exists():
            return path
        log.info("Downloading %s to %s", address, path)
        try:
            _download(address, partial)
            with partial.open("rb") as file:
                web.check_not_a_web_page(file.read(web.WEB_PAGE_BYTES), address)
            check_sha256(partial, address, sha256)
            partial.replace(path)
        except (UserError, OSError):
            partial.unlink(missing_ok=True)
            raise
        finally:
            if not partial.exists():
                partial.with_suffix(".version").unlink(missing_ok=True)
    return path


def fetch_first(addresses: Iterable[str], places: Places, sha256: Iterable[str] = ()) -> tuple[str, Path]:
    """Return the first address that exists, and its file. One that is on this machine comes before the others."""
    ordered = sorted(dict.fromkeys(addresses), key=lambda address: not _is_here(address, places, sha256))
    for address in ordered:
        try:
            return address, fetch(address, places, sha256)
        except NotThere as error:
            log.info("%s", error)
    raise NotThere(f"There is no {' and no '.join(ordered[:3])}. Check the name, and that it exists for the languages.")


def stream(address: str, places: Places) -> Source:
    """Return a file that is read from its server only as far as it is needed, unless it is on this machine."""
    if _is_here(address, places):
        return source_at(address, places)
    return Source(address, lambda: RemoteFile(served_address(address, places), RETRY_DELAYS))


def source_at(location: str, places: Places) -> Source:
    """Return the file at an address, or at a path as the config writes it."""
    path = fetch(location, places) if is_address(location) else places.path(location)
    return Source.of(path, location)
