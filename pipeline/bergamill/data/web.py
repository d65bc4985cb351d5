"""Ask a web server for a file: what its answers mean, and when to try again."""

import os
import re
import time
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

import requests
import urllib3

from bergamill.config.datasets import HTML_SUFFIXES, content_suffix
from bergamill.errors import UserError
from bergamill.text.tally import progress

NETWORK_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError, ConnectionError)
WEB_PAGE_BYTES = 200
_HUB = "huggingface.co"
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_ANSWERS_TO_A_RANGE = (HTTPStatus.PARTIAL_CONTENT, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
_LONGEST_WAIT_SECONDS = 600


class NotThere(UserError):
    """The server has no such file."""


class WebPageError(UserError):
    """The server sent a web page in the place of a file."""


class WrongPartError(ConnectionError):
    """The server sent another part of a file than the one that was asked for."""


@dataclass(frozen=True)
class Download:
    """A server's answer, whose body is a file from the byte `start` on."""

    response: requests.Response
    start: int
    # Of the whole file, or 0 if the server does not say.
    size: int

    @property
    def version(self) -> str:
        """What tells a server that the file is still the same. A weak ETag cannot."""
        tag = self.response.headers.get("ETag", "")
        return tag if tag.startswith('"') else self.response.headers.get("Last-Modified", "")

    def read(self, limit: int) -> bytes:
        """Return the next bytes that have come, or none at the end."""
        return self.response.raw.read1(limit, decode_content=False)


def _request_headers(address: str, offset: int, version: str) -> dict[str, str]:
    # Offsets and lengths count the file's own bytes only if the server does not compress it.
    headers = {"Accept-Encoding": "identity"}
    # Parsers disagree on an odd address's host, so its start is compared. A redirect elsewhere drops the token.
    if address.startswith(f"https://{_HUB}/") and (token := os.environ.get("HF_TOKEN")):
        headers["Authorization"] = f"Bearer {token}"
    if offset:
        headers["Range"] = f"bytes={offset}-"
        if version:
            headers["If-Range"] = version
    return headers


def _check_status(response: requests.Response, address: str) -> None:
    """Raise a UserError for a refusal that will not pass, and a network error for one that may."""
    status = response.status_code
    answer = f"{address} answered {status} {response.reason}."
    # Object stores answer 403 for a file that they do not have, and the Hub never does.
    is_refused_by_hub = status == HTTPStatus.FORBIDDEN and urlsplit(address).hostname == _HUB
    if is_refused_by_hub or response.headers.get("X-Error-Code") == "GatedRepo":
        raise UserError(f"{answer} It is gated: accept its terms on its page, and set HF_TOKEN to your token.")
    if status == HTTPStatus.UNAUTHORIZED:
        raise UserError(f"{answer} It needs a login, or the name is wrong; for Hugging Face, set HF_TOKEN.")
    if 400 <= status < 500 and status not in _WORTH_RETRYING:
        raise NotThere(f"{answer} Check the name.")
    response.raise_for_status()


def request(address: str, offset: int = 0, version: str = "", timeout: tuple[int, int] = (30, 240)) -> Download:
    """Ask for a file from `offset` on. All of it comes if the server cannot resume, or it is no longer `version`."""
    response = requests.get(address, headers=_request_headers(address, offset, version), stream=True, timeout=timeout)
    span = re.fullmatch(r"bytes (?P<start>\d+)-\d+/(?P<size>\d+)", response.headers.get("Content-Range", ""))
    try:
        if response.status_code in _ANSWERS_TO_A_RANGE and not (span and int(span["start"]) == offset):
            raise WrongPartError
        _check_status(response, address)
    except BaseException:
        response.close()
        raise
    if span:
        return Download(response, offset, int(span["size"]))
    return Download(response, 0, int(response.headers.get("Content-Length") or 0))


def check_not_a_web_page(start: bytes, address: str) -> None:
    is_meant = content_suffix(address.partition("?")[0]) in HTML_SUFFIXES
    if not is_meant and re.match(rb"\s*<(!doctype\s+)?html", start, re.IGNORECASE):
        raise WebPageError(f"{address} is a web page. Give the address of the file itself.")


def _seconds_asked_for(response: requests.Response) -> int:
    """Return how long a server wants to be left alone. The Hub says so in `RateLimit: "api";r=0;t=55`."""
    seconds = re.fullmatch(r"(\d+)", response.headers.get("Retry-After", ""))
    seconds = seconds or re.search(r"\br=0\s*;\s*t=(\d+)", response.headers.get("RateLimit", ""))
    return min(int(seconds[1]), _LONGEST_WAIT_SECONDS) if seconds else 0


@dataclass
class Retries:
    """Waits between the tries at one file, for as long as they get further."""

    address: str
    # The seconds to wait between tries in a row that bring nothing new.
    delays: tuple[int, ...]
    failures: int = 0
    furthest: int = 0

    def wait_or_give_up(self, error: Exception, received: int) -> None:
        self.failures = 0 if received > self.furthest else self.failures + 1
        self.furthest = max(self.furthest, received)
        response = error.response if isinstance(error, requests.HTTPError) else None
        cause = type(error).__name__ if response is None else f"{response.status_code} {response.reason}"
        if self.failures > len(self.delays):
            remedy = "Check the network; without one, copy the file here and name its folder under mirrors."
            if response is not None and response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
                remedy = "The server limits the rate of requests. Run again later; for Hugging Face, set HF_TOKEN."
            raise UserError(f"{self.address} could not be downloaded ({cause}). {remedy}") from error
        delay = self.delays[max(0, self.failures - 1)]
        if response is not None:
            delay = max(delay, _seconds_asked_for(response))
        progress.info("%s broke off (%s). Trying again in %d s.", self.address, cause, delay)
        time.sleep(delay)
