"""Get a server's answers for many texts at once. None is asked for twice."""

import asyncio
import hashlib
import json
import logging
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from http import HTTPStatus
from itertools import count
from typing import Any

import openai

from bergamill.config.server import Server
from bergamill.errors import UserError
from bergamill.llm import failures
from bergamill.llm.connection import api_key, connect
from bergamill.llm.limits import RateLimit, TokenCap
from bergamill.llm.prompt import Prompt
from bergamill.llm.store import Answer, AnswerStore

log = logging.getLogger(__name__)
# The waits before each further try, where the server names none.
RETRY_DELAYS: Sequence[float] = (0.5, 1, 2, 4, 8, 15, 30, 60)
# A server that has never answered is more likely not there than busy.
_RETRIES_BEFORE_FIRST_ANSWER = 4
_MAX_RETRIES_ON_REQUEST = 30
_MAX_WAIT_SECONDS = 3600
# What a chat template may add to the messages: a system message of its own, and the marks around each.
_TEMPLATE_TOKENS = 100
_TOKENS_PER_MESSAGE = 8
# If a server answers this and fails on a text, the text is at fault.
_HARMLESS_TEXT = "Hello."
REJECTED = "rejected"
# vLLM ends an answer so when the fault is its own. Another try may succeed.
_BROKEN_ENDINGS = ("abort", "error")
_FAILURES = (openai.APIError, failures.NoCompletionError)


def _read_completion(body: bytes) -> tuple[str, str, int | None]:
    """Return a reply's text, why it ended, and the tokens that it cost if the server tells."""
    try:
        completion = json.loads(body.decode(errors="replace"))
        choice = completion["choices"][0]
        ending = str(choice.get("finish_reason") or "stop")
        if ending in _BROKEN_ENDINGS:
            raise failures.BrokenAnswerError(f"it broke its answer off, with the reason {ending}")
        # Gemini's filter adds its cause to the reason, and sends no message.
        is_filtered = ending.startswith("content_filter")
        message = {} if is_filtered else choice["message"]
        if is_filtered or message.get("refusal"):
            ending = "content_filter"
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        usage = completion.get("usage") or {}
        counted = usage.get("prompt_tokens", 0) + usage.get("completion_tokens", 0)
        tokens = max(counted, usage.get("total_tokens") or 0)
        # JSON can hold half of a surrogate pair, which no file can.
        return content.encode(errors="surrogatepass").decode(errors="replace"), ending, tokens or None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise failures.NoCompletionError("its reply is no chat completion") from error


def _typed(value: Any) -> Any:
    """Return `parameters` with numbers and truth values as such. A config's reader leaves every scalar as text."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_typed, value))
    with suppress(ValueError, TypeError):
        if isinstance(parsed := json.loads(value), int | float):
            return parsed
    return value


class ChatClient:
    def __init__(self, prompt: Prompt, server: Server, store: AnswerStore) -> None:
        self._prompt = prompt
        self._server = server
        self._store = store
        self._api_key = api_key(server)
        self._rate = RateLimit(server.requests_per_minute)
        self._has_answered = False
        # Some of OpenAI's own models refuse a temperature, and know the limit by another name.
        self._sends_temperature = True
        self._limit_name = "max_tokens"
        for name in ("httpx", "httpx2"):
            logging.getLogger(name).setLevel(logging.WARNING)

    def answers(self, texts: Sequence[str]) -> dict[str, Answer]:
        """Return the answer for each text, from the store or else from the server."""
        found = {text: answer for text in texts if (answer := self._stored(text))}
        missing = [text for text in dict.fromkeys(texts) if text not in found]
        if missing:
            found |= asyncio.run(self._ask_all(missing))
        return found

    def _request_key(self, text: str) -> str:
        """Return a hash of all that decides a server's answer. The limits do not."""
        prompt = self._prompt
        request = [prompt.model, prompt.messages(text), prompt.temperature, prompt.parameters]
        return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:32]

    def _stored(self, text: str) -> Answer | None:
        answer = self._store.find(self._request_key(text))
        if answer is None or answer.ending in _BROKEN_ENDINGS:
            return None
        if answer.ending == "length" and answer.token_limit < self._prompt.answer_limit(text):
            return None
        return answer

    async def _ask_all(self, texts: list[str]) -> dict[str, Answer]:
        answers: dict[str, Answer] = {}
        errors: list[UserError] = []
        self._cap = TokenCap(self._server, self._store)
        self._has_failed = asyncio.Event()

        async def work(queue: Iterator[str]) -> None:
            # After a failure no request starts, and those under way end, since they are paid for.
            try:
                for text in queue:
                    answers[text] = await self._ask(text)
            except UserError as error:
                errors.append(error)
                self._has_failed.set()

        self._api = connect(self._server)
        async with self._api:
            queue = iter(texts)
            await asyncio.gather(*(work(queue) for _ in range(self._server.concurrency)))
        if errors:
            raise errors[0]
        await self._rate.wait_out()
        return answers

    async def _ask(self, text: str) -> Answer:
        try:
            return await self._send_with_retries(text)
        except _FAILURES as error:
            if failures.may_be_caused_by_text(error) and await self._answers_other_text():
                log.info("The server fails on %r with status %s.", text[:80], failures.status_of(error))
                return Answer("", REJECTED)
            # The library's error may hold the key, so it is not chained.
            raise UserError(failures.describe_failure(error, self._server, self._api_key)) from None

    async def _answers_other_text(self) -> bool:
        try:
            await self._send(_HARMLESS_TEXT)
        except _FAILURES as error:
            if failures.status_of(error) != HTTPStatus.TOO_MANY_REQUESTS:
                return False
        return True

    async def _send_with_retries(self, text: str) -> Answer:
        for tries in count():
            options = self._options(text)
            try:
                return await self._send(text)
            except _FAILURES as error:
                self._adapt_to(error)
                if self._options(text) != options:
                    continue
                delay = self._delay_after(error, tries)
                if delay is None:
                    raise
                if failures.status_of(error) == HTTPStatus.TOO_MANY_REQUESTS or failures.retry_after(error):
                    log.info("The server asks for a pause, which lasts %.0f seconds.", delay)
                    self._rate.pause(delay)
                await asyncio.sleep(delay)
        raise AssertionError

    def _delay_after(self, error: Exception, tries: int) -> float | None:
        """Return how long to wait before trying again, or None to give up."""
        if not failures.is_transient(error):
            return None
        asked = failures.retry_after(error)
        if asked is not None:
            return asked if tries < _MAX_RETRIES_ON_REQUEST and asked <= _MAX_WAIT_SECONDS else None
        is_there = self._has_answered or failures.status_of(error)
        delays = RETRY_DELAYS if is_there else RETRY_DELAYS[:_RETRIES_BEFORE_FIRST_ANSWER]
        # Requests that failed together should not come back together.
        return delays[tries] * random.uniform(0.75, 1.25) if tries < len(delays) else None

    def _adapt_to(self, error: Exception) -> None:
        if not isinstance(error, openai.BadRequestError) or not str(error.code).startswith("unsupported_"):
            return
        if error.param == "max_tokens":
            self._limit_name = "max_completion_tokens"
        elif error.param == "temperature":
            self._sends_temperature = False

    def _options(self, text: str) -> dict[str, Any]:
        options: dict[str, Any] = {self._limit_name: self._prompt.answer_limit(text)}
        if self._sends_temperature:
            options["temperature"] = self._prompt.temperature
        return options

    async def _send(self, text: str) -> Answer:
        """Make one request, and store its answer."""
        prompt = self._prompt
        messages: list[Any] = prompt.messages(text)
        limit = prompt.answer_limit(text)
        # No token is shorter than a byte.
        most_asked = _TEMPLATE_TOKENS + sum(_TOKENS_PER_MESSAGE + len(each["content"].encode()) for each in messages)
        charged = most_asked + limit
        await self._cap.charge(charged)
        await self._rate.wait()
        if self._has_failed.is_set():
            self._cap.settle(refund=charged)
            raise UserError("Another request has failed.")
        start = time.monotonic()
        try:
            response = await self._api.chat.completions.with_raw_response.create(
                model=prompt.model, messages=messages, extra_body=_typed(prompt.parameters), **self._options(text)
            )
            content, ending, tokens = _read_completion(response.content)
        except _FAILURES as error:
            self._cap.settle(refund=0 if failures.may_be_billed(error) else charged)
            raise
        self._has_answered = True
        answer = Answer(content, ending, limit, time.monotonic() - start)
        self._cap.settle_with(self._request_key(text), answer, refund=charged - (tokens or charged))
        return answer
