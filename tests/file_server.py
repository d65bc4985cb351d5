"""A local web server, which stands in for the services that corpora come from."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers.get("Range")
        server.requests.append((self.path, asked))
        if (content := server.files.get(self.path)) is None:
            return self.send_error(404)
        tag = f'"{hash(content)}"'
        ranged = asked and server.takes_ranges and self.headers.get("If-Range") == tag
        start = int(asked.removeprefix("bytes=").rstrip("-")) if ranged else 0
        self.send_response(206 if ranged else 200)
        if ranged:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        server.cuts -= 1
        self.wfile.write(content[start : len(content) // 2] if server.cuts >= 0 else content[start:])
        server.files.update(server.changes)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """`cuts` responses break off halfway, and `changes` to the files apply after the first."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.changes, server.requests, server.cuts, server.takes_ranges = {}, {}, [], 0, True
        server.address = f"http://127.0.0.1:{server.server_port}"
        # Every public address leads here, as /HOST/PATH.
        server.mirrors = {"https://": server.address, "http://": server.address}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
