"""A local web server, which stands in for the services that corpora come from."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers.get("Range")
        server.requests.append((self.path, asked))
        server.authorizations.append(self.headers.get("Authorization"))
        if server.refusals.get(self.path):
            return self.refuse(*server.refusals[self.path].pop(0))
        if (content := server.files.get(self.path)) is None:
            return self.send_error(404)
        size = server.sizes.get(self.path, len(content))
        tag = f'"{hash(content)}"'
        ranged = asked and server.takes_ranges and self.headers.get("If-Range") == tag
        start = int(asked.removeprefix("bytes=").rstrip("-")) if ranged else 0
        self.send_response(206 if ranged else 200)
        if ranged:
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(size - start))
        self.end_headers()
        server.cuts -= 1
        server.files.update(server.changes)
        # A client may want only the start.
        with suppress(ConnectionError):
            self.wfile.write(content[start : len(content) // 2] if server.cuts >= 0 else content[start:])

    def refuse(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """`cuts` responses break off halfway, and `changes` to the files apply after the first.

    For a path, `refusals` has the status and headers of the first answers, and `sizes` a length to announce.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.changes, server.requests, server.cuts, server.takes_ranges = {}, {}, [], 0, True
        server.refusals, server.sizes = {}, {}
        server.authorizations = []
        server.address = f"http://127.0.0.1:{server.server_port}"
        # Every public address leads here, as /HOST/PATH.
        server.mirrors = {"https://": server.address, "http://": server.address}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
