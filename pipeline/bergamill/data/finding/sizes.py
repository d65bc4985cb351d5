"""Ask the servers whether each corpus is still there, and how large it is."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

import requests

from bergamill.config.datasets import Places
from bergamill.data import web
from bergamill.data.downloads import mirror_file, served_address
from bergamill.data.finding.corpus import Corpus
from bergamill.errors import UserError

_OPUS_API = "https://opus.nlpl.eu/opusapi/"
_OPUS_LABELS = re.compile(r"/moses/([^-/]+)-([^-/]+)\.txt\.zip$")
# In a compressed file. Mozilla's generator of configs assumes about as many.
BYTES_PER_PAIR = 110
_TIMEOUT_SECONDS = (5, 20)
_REQUESTS_AT_ONCE = 8


class Answer(NamedTuple):
    """What a server says of a file."""

    has_answered: bool
    # 0 if the server does not say.
    size: int = 0
    # Why the file cannot be had.
    refusal: str | None = None


class Servers:
    """Asks each question once, with no retries, and does not wait for the same dead server twice."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._dead_hosts: set[str] = set()

    def _request(self, address: str) -> web.Download:
        host = urlsplit(address).netloc
        if host in self._dead_hosts:
            raise ConnectionError(host)
        try:
            return web.request(served_address(address, self._places), timeout=_TIMEOUT_SECONDS)
        except requests.ConnectionError:
            self._dead_hosts.add(host)
            raise

    def ask_about(self, address: str) -> Answer:
        """Begin a file's download, and drop it. Not every server answers HEAD as it does GET."""
        if file := mirror_file(address, self._places):
            return Answer(True, file.stat().st_size)
        try:
            download = self._request(address)
            with download.response:
                web.check_not_a_web_page(download.read(web.WEB_PAGE_BYTES), address)
        except (web.NotThere, web.WebPageError):
            return Answer(True, refusal="it is gone from its server")
        except UserError:
            return Answer(True, refusal="it needs a login")
        except web.NETWORK_ERRORS:
            return Answer(False)
        return Answer(True, download.size)

    def read(self, address: str) -> bytes:
        """Return a small file, or nothing if it cannot be had."""
        if file := mirror_file(address, self._places):
            return file.read_bytes()
        try:
            download = self._request(address)
            with download.response:
                return download.response.content
        except (UserError, *web.NETWORK_ERRORS):
            return b""

    def opus_counts(self, labels: tuple[str, str]) -> dict[str, int]:
        """Return the pairs in each of OPUS's packages for two labels, by address, or nothing if it does not say."""
        try:
            answer = self.read(f"{_OPUS_API}?source={labels[0]}&target={labels[1]}&preprocessing=moses")
            packages = json.loads(answer)["corpora"]
            # The count of some is an empty string.
            return {
                package["url"]: int(package["alignment_pairs"]) for package in packages if package["alignment_pairs"]
            }
        except (ValueError, KeyError, TypeError):
            return {}


def _with_size(corpus: Corpus, answers: list[Answer], count: int | None, is_online: bool) -> Corpus:
    size = sum(answer.size for answer in answers) or None
    estimate = int(float(f"{size / BYTES_PER_PAIR / corpus.shared_by:.2g}")) if size else None
    left_out = next((answer.refusal for answer in answers if answer.refusal), None)
    if is_online and not count and not all(answer.has_answered for answer in answers):
        left_out = "its server does not answer"
    return replace(corpus, pairs=count or estimate, is_counted=bool(count), download_bytes=size, left_out=left_out)


def with_sizes(corpora: list[Corpus], places: Places) -> tuple[list[Corpus], bool]:
    """Return the corpora with their sizes, and whether any server answered. Those that cannot be had are left out."""
    servers = Servers(places)
    addresses = sorted({address for corpus in corpora if not corpus.left_out for address in corpus.addresses})
    labels = sorted({(match[1], match[2]) for address in addresses if (match := _OPUS_LABELS.search(address))})
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        counts = {address: count for found in pool.map(servers.opus_counts, labels) for address, count in found.items()}
        answers = dict(zip(addresses, pool.map(servers.ask_about, addresses), strict=True))
    is_online = any(answer.has_answered for answer in answers.values())
    sized = []
    for corpus in corpora:
        if corpus.left_out:
            sized.append(corpus)
        else:
            own = [answers[address] for address in corpus.addresses]
            sized.append(_with_size(corpus, own, counts.get(corpus.addresses[0]), is_online))
    return sized, is_online
