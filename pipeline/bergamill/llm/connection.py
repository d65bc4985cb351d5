"""Connect to a language model's server, with only the credentials that are meant for it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import openai

from bergamill.config.server import Server
from bergamill.errors import UserError


def api_key(server: Server) -> str:
    """Return the key that the server is sent, which may be empty."""
    key = os.environ.get(server.key_variable, "").strip() if server.key_variable else ""
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"The environment variable {server.key_variable} has characters that no key has. Set it again.")
    return key


@contextmanager
def _without_openai_variables() -> Iterator[None]:
    """Hide the account's organisation, project and headers. The library has no switch to leave them unread."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)


def connect(server: Server) -> openai.AsyncOpenAI:
    # The library demands a key.
    key = api_key(server) or "none"
    with nullcontext() if server.is_openai else _without_openai_variables():
        return openai.AsyncOpenAI(
            base_url=server.url,
            api_key=key,
            timeout=server.timeout,
            # The library's own retries would pass by the rate limit and the cap.
            max_retries=0,
            # A redirect would take the text and the headers to a server that the config does not name.
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )
