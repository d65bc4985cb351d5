"""A ready export, and ways to run the commands that serve one."""

import gzip
import json
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

from bergamill.bergamot.model_file import ALPHA, float_model, model_items, read_items, write_items

# Bergamill 0.1.0 made it from the languages and the config of toy.py. It translates toy.UNSEEN, and places tags.
TOY_EXPORT = Path(__file__).with_name("toy_export")


def relabelled_export(folder, source, target):
    """Copy the toy export, and make it claim other languages."""
    shutil.copytree(TOY_EXPORT, folder)
    metadata = json.loads((folder / "metadata.json").read_text())
    metadata.update(sourceLanguage=source, targetLanguage=target)
    (folder / "metadata.json").write_text(json.dumps(metadata))
    return folder


def export_of_width(folder, width):
    """Make an English-German export of another width. Its weights are the toy's, cut or repeated, and useless."""
    (path,) = relabelled_export(folder, "en", "de").glob("model.*")
    content = gzip.decompress(path.read_bytes())
    model = float_model(content)
    old_width = model.config["dim-emb"]
    model.config["dim-emb"] = width
    for name, weight in model.weights.items():
        model.weights[name] = np.resize(weight, [width if size == old_width else size for size in weight.shape])
    alphas = {item.name.removesuffix(ALPHA): 10.0 for item in read_items(content) if item.name.endswith(ALPHA)}
    path.write_bytes(gzip.compress(write_items(model_items(model, alphas))))
    (folder / "registry.json").unlink()
    return folder


@contextmanager
def running(*arguments, until, program=("-m", "bergamill")):
    """Run a command that goes on until it is stopped. Yield what it has printed, once a line holds `until`."""
    command = [sys.executable, *program, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = ""
            while until not in printed:
                line = process.stdout.readline()
                assert line, f"The command ended after printing: {printed}"
                printed += line
            yield printed
        finally:
            process.terminate()


@contextmanager
def serving_url(*arguments):
    """Run `serve` or `try` on a free port, and yield its address."""
    with running(*arguments, "--port", "0", until="Ctrl-C") as printed:
        yield re.search(r"http://[\w.]+:\d+/", printed)[0]


@contextmanager
def static_host(folder):
    """Serve a folder as a poor host does, which knows few media types. Yield its address."""

    class Handler(SimpleHTTPRequestHandler):
        def guess_type(self, path):
            known = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
            return known.get(Path(path).suffix, "application/octet-stream")

        def end_headers(self):
            self.send_header("Cache-Control", "no-store")
            super().end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
