"""What a failed request means: whether to try again, when, and what to tell the user."""

import math
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import openai

from bergamill.config.server import Server
from bergamill.text.streams import one_line

_MAX_QUOTED_CHARACTERS = 300
_TRANSIENT_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
_STATUSES_OF_ONE_TEXT = (400, 413, 422, 500)


class NoCompletionError(Exception):
    """The server reported success, and sent something that is no chat completion."""


class BrokenAnswerError(NoCompletionError):
    """The server began an answer, and gave it up."""


def status_of(error: Exception) -> int | None:
    return error.status_code if isinstance(error, openai.APIStatusError) else None


def is_transient(error: Exception) -> bool:
    status = status_of(error)
    if status is None:
        return True
    if getattr(error, "code", None) == "insufficient_quota":
        return False
    return status in _TRANSIENT_STATUSES or status >= HTTPStatus.INTERNAL_SERVER_ERROR


def may_be_caused_by_text(error: Exception) -> bool:
    """Say whether a server fails so on a single text, such as one that is too long or that its filter forbids."""
    return status_of(error) in _STATUSES_OF_ONE_TEXT or isinstance(error, BrokenAnswerError)


def may_be_billed(error: Exception) -> bool:
    """Say whether the server may have done the work, although no answer came."""
    if status_of(error):
        return False
    return type(error.__cause__).__name__ not in ("ConnectError", "ConnectTimeout")


def retry_after(error: Exception) -> float | None:
    """Return the seconds that the server asks to wait. It gives a number or a date."""
    if not isinstance(error, openai.APIStatusError):
        return None
    value = error.response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0, float(value)) if math.isfinite(float(value)) else None
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _remedy(error: Exception, server: Server) -> str:
    status = status_of(error)
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        if not server.key_variable:
            return "It was sent no key. Set api-key-env to the name of the environment variable that has its key"
        return f"Put a valid key in the environment variable {server.key_variable}"
    if status and HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
        return "Redirects are not followed. Set url to the server's own address"
    if isinstance(error, BrokenAnswerError):
        return "See the server's log"
    if status == HTTPStatus.NOT_FOUND or isinstance(error, NoCompletionError):
        return "Check model, and url, which usually ends in /v1"
    if status == HTTPStatus.PAYMENT_REQUIRED or getattr(error, "code", None) == "insufficient_quota":
        return "Add credit to the account"
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return "Wait, or lower requests-per-minute or concurrency"
    if isinstance(error, openai.APITimeoutError):
        return "Raise timeout, or lower concurrency"
    if is_transient(error):
        return "Check url, and that the server is running"
    return "Check model, prompt and parameters"


def describe_failure(error: Exception, server: Server, api_key: str) -> str:
    """Return the cause and the remedy. Servers repeat a wrong key in their message, so it is taken out."""
    body = getattr(error, "body", None)
    said = str(body.get("message", body) if isinstance(body, dict) else error)
    if api_key:
        said = said.replace(api_key, "[the key]")
    said = "".join(filter(str.isprintable, one_line(said)))[:_MAX_QUOTED_CHARACTERS].rstrip(".")
    status = status_of(error)
    cause = f"answers with status {status}" if status else "gives no answer"
    return (
        f"{server.key}: {server.url} {cause} ({said}). {_remedy(error, server)}, and run again."
        " The answers so far are kept."
    )
