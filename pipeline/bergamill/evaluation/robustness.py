"""How the 8-bit model copes with text as the web has it, and how fast it is."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from bergamill.bergamot.engine import Engine
from bergamill.config.languages import language
from bergamill.config.settings import PairSettings
from bergamill.data.variants import variant
from bergamill.text.atomic import write_json
from bergamill.text.metrics import corpus_scores
from bergamill.text.sampling import reservoir
from bergamill.text.streams import Row, read_rows
from bergamill.text.words import count_words

_SENTENCES = 300
_SHORT_WORDS = 4


def _appended(pairs: Sequence[Row], make: Callable[[random.Random], str]) -> list[Row]:
    """Each pair with the same token after both sides, and that token as a third field."""
    rng = random.Random(0)
    return [(f"{src} {token}", f"{trg} {token}", token) for src, trg in pairs for token in [make(rng)]]


def probes(pairs: list[Row], src: str) -> Iterator[tuple[str, list[Row]]]:
    source, sample = language(src), reservoir(pairs, _SENTENCES, 0)
    yield "As written", sample
    if source.has_case:
        yield "In capitals", variant(sample, "upper", src)
    if source.has_typos:
        yield "With typos", variant(sample, "typos", src)
    yield "Without final punctuation", variant(sample, "punct", src)
    by_length = sorted((count_words(pair[0], source.has_spaces), pair) for pair in pairs)
    # A test set without phrases has its shortest sentences stand in.
    short = [each for each in by_length if each[0] <= _SHORT_WORDS][:_SENTENCES]
    short = short if len(short) >= 20 else by_length[:20]
    yield f"Short phrases, up to {short[-1][0]} words", [pair for _, pair in short]
    yield "With a number", _appended(sample, lambda rng: str(rng.randrange(10 ** rng.randint(2, 6))))
    yield (
        "With a URL",
        _appended(
            sample, lambda rng: f"https://example.org/{rng.choice(('news', 'a/b', 'help'))}?id={rng.randrange(999)}"
        ),
    )


def run(
    *, settings: PairSettings, model: Path, vocabs: list[Path], shortlist: Path, test: list[Path], robustness: Path
) -> None:
    engine, found, speed = Engine(model, vocabs, shortlist), list[dict[str, Any]](), 0.0
    for name, rows in probes(list(read_rows(test[0])), settings.pair.src):
        start = time.process_time()
        outputs = [engine.translate_sentence(row[0]) for row in rows]
        words = sum(count_words(row[0], language(settings.pair.src).has_spaces) for row in rows)
        speed = speed or words / max(1e-6, time.process_time() - start)
        intact = [row[2] in output for row, output in zip(rows, outputs, strict=True) if row[2:]]
        found.append(
            {
                "probe": name,
                "sentences": len(rows),
                "chrf": corpus_scores(outputs, [row[1] for row in rows], names=["chrf"])["chrf"].value,
                "intact": sum(intact) / len(intact) if intact else None,
                "example": [rows[0][0], outputs[0]],
            }
        )
    write_json(robustness, {"words-a-second": speed, "probes": found})
