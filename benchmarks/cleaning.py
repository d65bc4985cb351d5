"""What cleaning keeps and catches, and its speed beside OpusCleaner: python -m benchmarks.cleaning"""

import argparse
import logging
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.common import chosen_parts, pairs, rows, show
from benchmarks.scale import measured
from benchmarks.scale_jobs import LANGUAGES, cleaning_job, joined_pairs
from bergamill.config.data_options import Limits
from bergamill.config.settings import CleanSettings
from bergamill.data.cleaning import opuscleaner, step
from bergamill.data.cleaning.escapes import unescape
from bergamill.text.atomic import read_json
from bergamill.text.spelling import tidy
from bergamill.text.streams import Row, count_lines, write_rows
from bergamill.toolchain.environments import OPUSCLEANER

# Each corpus's source, its targets, its parts, and its files' names.
_TRANSLATED = {
    "MAFAND": ("en", "sw yo", "train dev test", "mafand/{part}.en-{code}.{{}}.gz"),
    "AmericasNLP": ("es", "bzd gn shp", "train dev", "americasnlp/{part}.es-{code}.{{}}.gz"),
    "FLORES": ("en", "de fi ja ru tr vi zh", "dev devtest", "flores/{part}.{{}}.gz"),
    "NTREX": ("en", "de fi ru tr", "ntrex", "ntrex/{part}.{{}}.gz"),
}
_LABELS = {
    "L": "wrong language",
    "A": "misaligned",
    "T": "badly split",
    "MT": "machine-made",
    "E": "with errors",
    "V": "valid",
}
_PEER_PAIRS = 400_000
_ROUNDS = 3
_MATCHING_FILTERS = [
    ("remove_empty_lines", {}, None),
    *(("deescape-special-chars", {"LANG1": "other"}, code) for code in LANGUAGES),
    ("max_length", {"MAXLENGTH": 150, "MINLENGTH": 1}, None),
    ("max_word_length", {"MAXWORDLENGTH": 150}, None),
    (
        "fix_wiki",
        dict.fromkeys(("FOOTNOTES", "URLS", "WIKILINKS", "CODE", "HEADINGS", "REMOVEEMPTYLINES"), True)
        | {"ALWAYS": False},
        None,
    ),
    (
        "alpha_ratio",
        {
            "LANG1": "en",
            "LANG2": "de",
            "SRCWORDRAT": 0.4,
            "TRGWORDRAT": 0.4,
            "SRCALPHARAT": 0.5,
            "TRGALPHARAT": 0.5,
            "DEBUG": False,
        },
        None,
    ),
    ("src_trg_ratio", {"RATIO": 0.5, "LOG": False}, None),
    ("num_mismatch", {"RATIO": 1, "DEBUG": False}, None),
    ("url_mismatch", {"DEBUG": False}, None),
]
# OpusCleaner would download a model for the language rule, and has none of the others.
_UNMATCHED_RULES = Limits(skip=("language", "currency", "placeholders", "encoding", "copy"))


def _corpora() -> Iterator[tuple[str, tuple[str, str], list[Row]]]:
    for name, (src, targets, parts, pattern) in _TRANSLATED.items():
        for code in targets.split():
            text = [pair for part in parts.split() for pair in pairs(pattern.format(part=part, code=code), (src, code))]
            yield f"{name}, {code}", (src, code), [tuple(map(tidy, pair)) for pair in text if all(pair)]


def _settings(languages: tuple[str, str]) -> CleanSettings:
    return CleanSettings(key="corpus", languages=languages, limits=(Limits(), Limits()))


def _dropped(text: Sequence[Row], languages: tuple[str, str]) -> Counter[str]:
    with tempfile.TemporaryDirectory() as scratch:
        files = {name: Path(scratch) / name for name in ("text", "cleaned", "stats")}
        write_rows(files["text"], text)
        step.run(settings=_settings(languages), threads=1, **files)
        return Counter(read_json(files["stats"])["dropped"])


def survival() -> None:
    """Show the share of people's translations that is kept, and the share that is caught once they are shuffled."""
    for name, languages, text in _corpora():
        dropped = _dropped(text, languages)
        targets = random.Random(0).sample([pair[1] for pair in text], len(text))
        shuffled = _dropped([(pair[0], target) for pair, target in zip(text, targets, strict=True)], languages)
        reasons = ", ".join(f"{rule} {count}" for rule, count in dropped.most_common(4))
        show(
            name,
            f"keeps {1 - dropped.total() / len(text):.1%} of {len(text):,} ({reasons});"
            f" drops {shuffled.total() / len(text):.0%} if shuffled",
        )


def crawl() -> None:
    """Show how many crawled pairs are dropped, for each label that people gave them."""
    for code in ("de", "fi"):
        judged = [row for row in rows(f"paracrawl-human/v3.en-{code}.tsv.gz") if len(row) > 7]
        text = [[unescape(tidy(side)) for side in row[2:4]] for row in judged]
        rules = step.learn_rules(_settings(("en", code)), text)
        for label, meaning in _LABELS.items():
            labelled = [pair for pair, row in zip(text, judged, strict=True) if row[7].strip() == label]
            kept, _ = rules(labelled)
            show(f"ParaCrawl, {code}, {meaning}", f"drops {len(labelled) - len(kept)} of {len(labelled):,}")


def speed() -> None:
    """Show pairs a CPU second, with each program's start, as the best of a few rounds that take turns."""
    OPUSCLEANER.program("python")
    filters = [{"filter": name, "parameters": options, "language": code} for name, options, code in _MATCHING_FILTERS]
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch) / "peer.tsv"
        theirs = text.with_name("theirs.tsv")
        ours = text.with_name("cleaned.zst")
        write_rows(text, joined_pairs(_PEER_PAIRS))
        jobs: dict[str, tuple[Callable[[], None], Path]] = {
            "OpusCleaner": (partial(opuscleaner.run_filters, filters, LANGUAGES, text, theirs, 1), theirs),
            "Cleaning, matching rules": (cleaning_job(text, _UNMATCHED_RULES, 1), ours),
            "Cleaning, all rules": (cleaning_job(text, Limits(), 1), ours),
        }
        seconds: dict[str, list[float]] = {name: [] for name in jobs}
        kept = {}
        for name, (job, result) in list(jobs.items()) * _ROUNDS:
            seconds[name].append(measured(job).cpu_seconds)
            kept[name] = count_lines(result)
    for name, rounds in seconds.items():
        factor = min(seconds["OpusCleaner"]) / min(rounds)
        show(name, f"{_PEER_PAIRS / min(rounds):,.0f} pairs a CPU second ({factor:.1f} times), kept {kept[name]:,}")


def main() -> None:
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (survival, crawl, speed)}
    for name in chosen_parts(argparse.ArgumentParser(description=__doc__), list(parts)).parts:
        parts[name]()


if __name__ == "__main__":
    main()
