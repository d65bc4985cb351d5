"""Bring remote files onto this machine."""

import logging
import shutil
import subprocess
import sys
import time
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock

from bergamill.errors import UserError
from bergamill.locations import cache_folder
from bergamill.text.atomic import atomic_path

log = logging.getLogger(__name__)
RETRY_DELAYS = (1, 5, 30)
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def download(address: str, path: Path) -> None:
    """A response that is shorter than it promised counts as a failure, and a failure leaves no file."""
    for delay in (*RETRY_DELAYS, None):
        try:
            with requests.get(address, stream=True, timeout=60) as response:
                if 400 <= response.status_code < 500 and response.status_code not in _WORTH_RETRYING:
                    raise UserError(f"{address} answered {response.status_code} {response.reason}. Check the address.")
                response.raise_for_status()
                if response.headers.get("Content-Type", "").startswith("text/html"):
                    raise UserError(f"{address} is a web page. Give the address of the file itself.")
                with atomic_path(path) as partial, partial.open("wb") as file:
                    file.writelines(response.iter_content(1 << 20))
            return
        except requests.RequestException as error:
            if delay is None:
                raise UserError(
                    f"{address} could not be downloaded ({type(error).__name__}). Check the network; without"
                    " one, copy the file here and name its folder under mirrors."
                ) from error
            log.info("%s: %s. Trying again in %d s.", address, error, delay)
            time.sleep(delay)


def wheel(requirement: str) -> Path:
    """Fetched once into the cache. Only wheels are taken, because pip would run a source package's code."""
    folder = cache_folder() / "wheels" / requirement.lower()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not any(folder.glob("*.whl")):
            shutil.rmtree(folder, ignore_errors=True)
            with atomic_path(folder) as partial:
                command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
                command += ["--ignore-requires-python", "--dest", str(partial), requirement]
                result = subprocess.run(command, capture_output=True, text=True)
                if result.returncode:
                    reason = result.stderr.strip().rpartition("\n")[2]
                    raise UserError(
                        f"pip could not fetch a wheel of {requirement} ({reason}). Check the name, the version"
                        " and the network."
                    )
    return next(folder.glob("*.whl"))
