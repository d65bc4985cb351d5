"""A stand-in for an OpenAI-compatible server, which translates the toy language and fails on demand."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import toy

TOKENS_PER_ANSWER = 50
_PAIRS = [*toy.TRAIN, *toy.DEV, *toy.TEST, *toy.MONO_SRC, *toy.MONO_TRG]
TRANSLATIONS = dict(_PAIRS) | {trg: src for src, trg in _PAIRS}


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(text, ending="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": ending}
    usage = {"prompt_tokens": TOKENS_PER_ANSWER - 10, "completion_tokens": 10, "total_tokens": TOKENS_PER_ANSWER}
    return Reply({"object": "chat.completion", "choices": [choice], "usage": usage})


def failure(status, message="It failed.", headers=None, **details):
    return Reply({"error": {"message": message, **details}}, status, headers or {})


def translate(text):
    return completion(TRANSLATIONS.get(text, text))


@dataclass
class Request:
    body: dict
    headers: Message
    time: float

    @property
    def authorization(self):
        return self.headers["Authorization"]

    @property
    def text(self):
        return self.body["messages"][-1]["content"]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body, self.headers, time.monotonic())
        self.server.requests.append(request)
        reply = self.server.respond(request) if self.path == "/v1/chat/completions" else failure(404, "Not found")
        content = json.dumps(reply.body).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(content), **reply.headers}
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.respond = lambda request: translate(request.text)

    @property
    def texts(self):
        return [request.text for request in self.requests]

    def as_model(self, **keys):
        return {"url": self.url, "type": "openai", "model": "toy", "mode": "use", **keys}

    def handle_error(self, *_):
        """A client that is killed breaks its connections."""


@contextmanager
def chatting():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
