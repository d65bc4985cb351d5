"""How much of NTREX a model could not write: python -m benchmarks.spelling NTREX-128/newstest2019-ref.*.txt"""

import argparse
import re
from pathlib import Path

from benchmarks.common import show
from bergamill.config.languages import language
from bergamill.data.cleaning.repairs import repair_texts
from bergamill.text.metrics import corpus_scores
from bergamill.text.spelling import tidy
from bergamill.vocab import sentence_piece
from bergamill.vocab.normalization import Rule, corpus_table, foldable_characters
from bergamill.vocab.pieces import Vocab


def _through_vocab(rule: Rule, corpus: list[str], texts: list[str]) -> list[str]:
    # How a vocabulary cuts text has no effect on what comes back, so the fastest kind will do.
    vocab = Vocab(sentence_piece.train(corpus, 8000, rule, "char"))
    return [vocab.decode(ids) for ids in vocab.encode(texts)]


def _share_altered(written: list[str], lines: list[str]) -> str:
    altered = sum(text != tidy(line) for text, line in zip(written, lines, strict=True))
    return f"{altered / len(lines):6.1%}"


def measure(path: Path, with_bleu: bool) -> None:
    """Learn from the first half of a file's lines, and put the second half through import, repair and vocabulary."""
    code = path.stem.rpartition(".")[2].lower().replace("-", "_")
    lines = [line for line in re.split(r"\r?\n", path.read_bytes().decode()) if line.strip()]
    half = len(lines) // 2
    repaired = repair_texts(map(tidy, lines), language(code).has_spaces)
    results = {
        "nmt_nfkc": _through_vocab("nmt_nfkc", repaired[:half], repaired[half:]),
        "corpus": _through_vocab(corpus_table(foldable_characters(repaired[:half])), repaired[:half], repaired[half:]),
    }
    for rule, written in results.items():
        figures = _share_altered(written, lines[half:])
        if with_bleu:
            figures += f"; BLEU {corpus_scores(written, lines[half:], code, ['bleu'])['bleu'].value:.1f}"
        show(f"Lines altered, {code}, {rule}", figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--bleu", action="store_true", help="also score what comes back against the file")
    options = parser.parse_args()
    for path in options.files:
        measure(path, options.bleu)


if __name__ == "__main__":
    main()
