"""`bergamill translate` beside the WebAssembly engine, and what protection does: python -m benchmarks.files"""

import argparse
import base64
import json
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common import ROOT, show, timed
from bergamill import paths
from bergamill.bergamot.engine import Engine, ExportFiles, content
from bergamill.config.datasets import HELD_OUT
from bergamill.serving import wasm
from bergamill.serving.markup import find_markup
from bergamill.serving.translator import Translator
from bergamill.text.metrics import corpus_scores
from bergamill.text.streams import Row, read_rows, write_lines
from bergamill.toolchain.cores import usable_cores


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _time_command(name: str, command: Sequence[str | Path], words: int, stdin: str = "") -> None:
    """Show the speed of a whole command, with its start."""
    with timed() as wall, timed(_children_cpu_seconds) as cpu:
        subprocess.run(command, input=stdin, text=True, check=True, capture_output=True)
    show(name, f"{words / wall.seconds:,.0f} words/s; {words / cpu.seconds:,.0f} for each CPU second")


def _wasm_request(export: Path, lines: Sequence[str]) -> str:
    def encoded(path: Path) -> str:
        return base64.b64encode(content(path)).decode()

    files = ExportFiles.find(export)
    assert files.shortlist
    request = {
        "worker": str(wasm.engine_folder() / wasm.FILES[0]),
        "model": encoded(files.model),
        "shortlist": encoded(files.shortlist),
        "vocabs": [encoded(path) for path in dict.fromkeys(files.vocabs)],
        "lines": lines,
        "html": False,
    }
    return json.dumps(request)


def speed(export: Path, lines: Sequence[str]) -> None:
    words = sum(len(line.split()) for line in lines)
    show("Text", f"{len(lines):,} lines, {words:,} words")
    driver = ROOT / "tests/wasm_engine.cjs"
    _time_command("WebAssembly engine, in Node", ["node", driver], words, _wasm_request(export, lines))
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch, "text.txt")
        write_lines(text, lines)
        command: list[str | Path] = [sys.executable, "-m", "bergamill", "translate", export, text]
        _time_command("translate, 1 core", [*command, "--cores", "1"], words)
        _time_command(f"translate, {usable_cores()} cores", command, words)
        _time_command(f"translate --no-shortlist, {usable_cores()} cores", [*command, "--no-shortlist"], words)


def _markup(text: str) -> Counter[str]:
    return Counter(find_markup(text, ()))


def protection(export: Path, pairs: Sequence[Row]) -> None:
    """Compare the bare engine with the protected one, on the pairs that have placeholders, tags or URLs."""
    marked = [pair for pair in pairs if _markup(pair[0])]
    show("Test sentences with markup", f"{len(marked)} of {len(pairs)}")
    if not marked:
        return
    translators = {
        "The bare engine": Engine.from_export(export).translate,
        "With protection": Translator.from_export(export).translate_text,
    }
    for name, translate in translators.items():
        outputs = [translate(pair[0]) for pair in marked]
        intact = sum(_markup(pair[0]) == _markup(output) for pair, output in zip(marked, outputs, strict=True))
        chrf = corpus_scores(outputs, [pair[1] for pair in marked], names=["chrf"])["chrf"].value
        show(name, f"{intact / len(marked):.1%} have all their markup and no other, chrF {chrf:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, default=ROOT / "results/en-de/quickstart", help="with a held-out test set")
    parser.add_argument("--lines", type=int, default=10_000, help="how many of its corpus's sources to time")
    options = parser.parse_args()
    export = options.run / paths.EXPORT
    if not export.exists():
        sys.exit(f"There is no {export}. Run `make quickstart` first.")
    sources = [row[0] for row in read_rows(options.run / paths.corpus("parallel"))]
    speed(export, sources[: options.lines])
    protection(export, list(read_rows(options.run / paths.translations("quantized", HELD_OUT))))


if __name__ == "__main__":
    main()
