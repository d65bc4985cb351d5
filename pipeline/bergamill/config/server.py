"""How to reach a language model's server, and the checks of the config's keys for it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

# The keys of a given model that decide no answer.
CONNECTION_KEYS = ("moved_from", "api_key_env", "concurrency", "requests_per_minute", "token_cap", "timeout")
# With its regional hosts, such as eu.api.openai.com.
_OPENAI_ADDRESS = re.compile(r"https://([a-z]+\.)?api\.openai\.com(:443)?(/.*)?", re.IGNORECASE)
# Fields of a request that have a key of their own, or that would give several answers, or call tools.
_RESERVED_PARAMETERS = (
    "model", "messages", "temperature", "max_tokens", "max_completion_tokens", "n", "stream", "tools", "functions",
)  # fmt: skip


class BaseAnswers(NamedTuple):
    """The store of a run that this one extends, and the server in that run's config."""

    path: Path
    url: str


@dataclass(frozen=True)
class Server:
    # The model's key in the config.
    key: str
    url: str
    # The store of its answers.
    answers: Path
    # Its earlier addresses, whose answers count as its own.
    moved_from: tuple[str, ...] = ()
    api_key_env: str | None = None
    concurrency: int = 8
    requests_per_minute: float | None = None
    token_cap: int | None = None
    timeout: float = 300
    # The stores of the runs that this one extends, which are only read.
    earlier_answers: tuple[BaseAnswers, ...] = ()

    @property
    def is_openai(self) -> bool:
        """Whether this is OpenAI's own host, over HTTPS."""
        return _OPENAI_ADDRESS.fullmatch(self.url) is not None

    @property
    def key_variable(self) -> str | None:
        """The environment variable whose key the server is sent, if it is sent one."""
        if self.api_key_env:
            return self.api_key_env
        return "OPENAI_API_KEY" if self.is_openai else None


def check_address(key: str, url: str) -> None:
    """Raise a ValueError for a wrong address. It does not repeat that, since it may hold the API key."""
    address = urlsplit(url)
    if address.scheme not in ("http", "https") or not address.hostname:
        raise ValueError(f"{key} must be the server's address, such as http://127.0.0.1:8080/v1.")
    if "@" in address.netloc or address.query:
        raise ValueError(
            f"{key} has a password or a query, which the run folder would keep. Put the key in the environment variable"
            " that api-key-env names."
        )
    if address.path.rstrip("/").endswith("/chat/completions"):
        raise ValueError(f"{key} must end before /chat/completions. Remove that part.")


def check_key_variable(api_key_env: str | None) -> None:
    if api_key_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", api_key_env):
        raise ValueError("api-key-env must name an environment variable in capitals, and not hold the key itself.")


def check_parameters(parameters: dict[str, Any]) -> None:
    for name in _RESERVED_PARAMETERS:
        if name in parameters:
            raise ValueError(f"parameters cannot set {name}. Remove it, or use the model's own key for it.")
