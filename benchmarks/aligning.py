"""How well, and how fast, documents are aligned and slips in a corpus are found."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.common import chosen_parts, lines, pairs, rows, show, timed
from benchmarks.quality import _area_under_curve
from bergamill.config.datasets import Places
from bergamill.data.aligning.documents import SURE, link_sentences
from bergamill.data.aligning.drift import Slip, doubtful_rows, without_drift
from bergamill.data.aligning.lattice import Link
from bergamill.data.scoring.encoder import Encoder, encoder_folder
from bergamill.text.streams import write_lines
from bergamill.text.tally import Tally

Pair = tuple[str, str]
Numbers = tuple[tuple[int, ...], tuple[int, ...]]
Example = tuple[list[str], list[str], set[Numbers]]


def textberg(name: str) -> Example:
    src, trg, gold = (lines(f"sentence-links/textberg/{name}.{ending}") for ending in ("de", "fr", "gold"))
    sides = (map(json.loads, line.split(":")) for line in gold)
    return src, trg, {(tuple(sources), tuple(targets)) for sources, targets in sides}


def strict_counts(links: Sequence[Link], example: Example) -> list[int]:
    """Return what precision and recall divide, as in Vecalign: only precision counts sentences without a link."""
    src, trg, gold = example
    found = {(tuple(link.src), tuple(link.trg)) for link in links}
    alone: set[Numbers] = {((i,), ()) for i in set(range(len(src))).difference(*(link.src for link in links))}
    alone |= {((), (j,)) for j in set(range(len(trg))).difference(*(link.trg for link in links))}
    return [len((found | alone) & gold), len(found | alone), len(found & gold), sum(map(all, gold))]


def f1(right: int, found: int, recalled: int, wanted: int) -> float:
    return 2 / (found / right + wanted / recalled) if recalled else 0.0


def made_documents(corpus: Sequence[Pair], seed: int = 0) -> Example:
    """Return two documents with joined and left-out sentences, a preface, an appendix and two chapters exchanged."""
    rng = random.Random(seed)
    extra = len(corpus) // 20
    body = list(corpus[2 * extra : -extra])
    units: list[tuple[list[str], list[str]]] = []
    while body:
        size = rng.choices((1, 2, 3), (85, 12, 3))[0]
        sides = [[pair[column] for pair in body[:size]] for column in (0, 1)]
        del body[:size]
        column = rng.randrange(2)
        sides[column] = [] if rng.random() < 0.04 else [" ".join(sides[column])]
        units.append((sides[0], sides[1]))
    fifth = len(units) // 5
    # In two places, the sides say different things.
    others = corpus[extra : 2 * extra]
    for place, part in ((4 * fifth, others[:-2]), (fifth // 2, others[-2:])):
        half = len(part) // 2
        units[place:place] = [([src for src, _ in part[:half]], []), ([], [trg for _, trg in part[half:]])]
    order = list(range(len(units)))
    order[fifth : 3 * fifth] = order[2 * fifth : 3 * fifth] + order[fifth : 2 * fifth]
    units += [([], [trg for _, trg in corpus[:extra]]), ([src for src, _ in corpus[-extra:]], [])]
    texts: tuple[list[str], list[str]] = ([], [])
    numbers: list[list[tuple[int, ...]]] = [[(), ()] for _ in units]
    for column, sequence in enumerate((range(len(units)), [len(units) - 2, *order])):
        for unit in sequence:
            start = len(texts[column])
            texts[column].extend(units[unit][column])
            numbers[unit][column] = tuple(range(start, len(texts[column])))
    gold: set[Numbers] = set()
    for src, trg in numbers:
        gold |= {(src, trg)} if src and trg else {*(((i,), ()) for i in src), *(((), (j,)) for j in trg)}
    return *texts, gold


def planted_slips(corpus: Sequence[Pair], seed: int = 0) -> list[Pair]:
    """Return the corpus with a slip in each 250 rows: one side lacks a few lines, and the other one does later."""
    rng = random.Random(seed)
    sides = [[pair[column] for pair in corpus] for column in (0, 1)]
    for place in reversed(range(0, len(corpus) - 250, 250)):
        start = place + rng.randrange(20, 80)
        stop = start + rng.choice((5, 10, 20, 50, 100, 150))
        size = rng.choice((1, 1, 1, 2, 3))
        is_joined = rng.random() < 0.5
        for side, line in zip(rng.sample(sides, 2), (start, stop), strict=True):
            side[line : line + size + 1] = [" ".join(side[line : line + size + 1]) if is_joined else side[line]]
    return list(zip(*sides, strict=True))


def text_and_berg(encoder: Path | None) -> None:
    for part, names in (("dev", ["dev"]), ("test", [f"test{number}" for number in range(7)])):
        examples = list(map(textberg, names))
        found = [link_sentences(src, trg, encoder=encoder) for src, trg, _ in examples]
        show(f"Text+Berg, {part}", _describe(found, examples))


def _describe(found: Sequence[list[Link]], examples: Sequence[Example]) -> str:
    counts = np.sum(list(map(strict_counts, found, examples)), axis=0)
    sure = [[link for link in links if link.probability >= SURE] for links in found]
    *_, right, wanted = np.sum(list(map(strict_counts, sure, examples)), axis=0)
    precision = right / max(1, sum(map(len, sure)))
    # SentAlign leaves the sentences without a link out of precision too.
    of_links = f1(counts[2], sum(map(len, found)), *counts[2:])
    return (
        f"strict F1 {f1(*counts):.3f}, of links alone {of_links:.3f};"
        f" sure links: precision {precision:.3f}, recall {right / wanted:.3f}"
    )


def _unseen_corpora() -> Iterator[tuple[str, list[Pair]]]:
    """Yield corpora in the order of their articles. No weight was fitted on these."""
    for code in ("ru", "tr", "ja", "zh"):
        yield f"FLORES en-{code}", pairs("flores/devtest.{}.gz", ("en", code))
    for code in ("sw", "yo"):
        yield f"MAFAND en-{code}", pairs(f"mafand/test.en-{code}.{{}}.gz", ("en", code))
    yield "TED en-vi", pairs("iwslt15/tst2013.{}.gz", ("en", "vi"))
    yield "AmericasNLP es-bzd", pairs("americasnlp/dev.es-bzd.{}.gz", ("es", "bzd"))


def languages(encoder: Path | None) -> None:
    for name, corpus in _unseen_corpora():
        for size in (100, 900):
            example = made_documents(corpus[:size])
            show(f"{name}, {size} pairs", _describe([link_sentences(*example[:2], encoder=encoder)], [example]))
        links = link_sentences([src for src, _ in corpus[:400]], [trg for _, trg in corpus[-400:]], encoder=encoder)
        show(f"{name}, unrelated", f"{sum(link.probability >= SURE for link in links)} sure links in 400 sentences")


def speed(encoder: Path | None) -> None:
    corpus = [pair for pair in pairs("iwslt15/train.{}.gz", ("en", "vi")) if all(pair)]
    for size in (400, 4000) if encoder else (400, 4000, 39_000):
        *sides, _ = made_documents(corpus[:size])
        with tempfile.TemporaryDirectory() as scratch:
            files = [Path(scratch) / name for name in ("en.txt", "vi.txt", "links.txt")]
            for file, side in zip(files, sides, strict=False):
                write_lines(file, side)
            options = [
                "--src",
                "en",
                "--trg",
                "vi",
                "--links",
                "-o",
                files[2],
                *(["--encoder", encoder] if encoder else []),
            ]
            command = [sys.executable, "-m", "bergamill", "align", *files[:2], *options]
            _, status, usage = os.wait4(subprocess.Popen(list(map(str, command))).pid, 0)
        if status:
            sys.exit("bergamill align failed.")
        seconds = usage.ru_utime + usage.ru_stime
        show(f"{len(sides[0]):,} and {len(sides[1]):,} sentences", f"{seconds:.1f} CPU s, {usage.ru_maxrss // 1024} MB")


def _line_corpora() -> Iterator[tuple[str, list[Pair]]]:
    for code in ("ja", "zh"):
        yield f"FLORES en-{code}", pairs("flores/devtest.{}.gz", ("en", code))
    for code in ("ru", "tr"):
        yield f"NTREX en-{code}", pairs("ntrex/ntrex.{}.gz", ("en", code))
    for code in ("sw", "yo"):
        yield f"MAFAND en-{code}", pairs(f"mafand/train.en-{code}.{{}}.gz", ("en", code))
    for code in ("bzd", "gn", "shp"):
        yield f"AmericasNLP es-{code}", pairs(f"americasnlp/train.es-{code}.{{}}.gz", ("es", code))
    yield "TED en-vi", pairs("iwslt15/train.{}.gz", ("en", "vi"))
    yield "ParaCrawl en-fi", [(row[2], row[3]) for row in rows("paracrawl-human/v3.en-fi.tsv.gz")]
    yield "Tatoeba en-fi", [(row[0], row[1]) for row in rows("tatoeba/en-fi.tsv.gz")]


def _mended(corpus: Sequence[Pair]) -> list[Pair]:
    slips: list[Slip] = []
    return [(row[0], row[1]) for row in without_drift(corpus, slips.append, Tally())]


def _lost(corpus: Sequence[Pair]) -> float:
    return len(set(corpus) - set(_mended(corpus))) / len(set(corpus))


def drift(_: Path | None) -> None:
    rng = random.Random(0)
    for name, corpus in _line_corpora():
        # The corpus's own slips are mended too.
        right = {*corpus, *_mended(corpus)}
        with timed(time.process_time) as took:
            _mended(corpus)
        noisy = [
            (src, rng.choice(corpus)[1] if rng.random() < 0.4 else trg) for src, trg in rng.sample(corpus, len(corpus))
        ]
        planted = [planted_slips(corpus, seed) for seed in range(1, 2 + 10_000 // len(corpus))]
        wrong = sum(pair not in right for slipped in planted for pair in slipped)
        each_mended = list(map(_mended, planted))
        mended = list(chain.from_iterable(each_mended))
        trusted = [pair for own in each_mended for pair in set(own).difference(doubtful_rows(own))]
        show(
            f"Drift, {name}, {len(corpus):,} pairs",
            f"{sum(pair not in right for pair in mended) / wrong:.2%} of {wrong:,} wrong pairs pass,"
            f" {sum(pair not in right for pair in trusted) / wrong:.2%} could be held out,"
            f" {len(list(doubtful_rows(_mended(corpus)))) / len(corpus):.1%} of the unslipped rows could not;"
            f" {len(mended) / len(planted) / len(corpus):.1%} of rows stay; as it is, {_lost(corpus):.2%} change;"
            f" shuffled and noisy, {_lost(noisy):.2%}; {took.seconds / len(corpus) * 1e6:.0f} µs a row",
        )


def scorers(encoder: Path | None) -> None:
    """Show the encoder's figures, to set beside those of `benchmarks.quality scoring`."""
    if not encoder:
        return
    scorer = Encoder(encoder)
    for code in ("de", "fi"):
        judged = [row for row in rows(f"paracrawl-human/v3.en-{code}.tsv.gz") if len(row) > 7]
        with timed(time.process_time) as took:
            scores = np.array(scorer.score([row[2:4] for row in judged]))
        area = _area_under_curve(scores, np.array([row[7].strip() for row in judged]))
        show(f"Encoder's AUC, {code}", f"{area:.3f}; {len(judged) / took.seconds:,.0f} pairs/s")


def main() -> None:
    parts = {"textberg": text_and_berg, "languages": languages, "speed": speed, "drift": drift, "scoring": scorers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", metavar="HUB_NAME", help="such as sentence-transformers/LaBSE")
    options = chosen_parts(parser, list(parts))
    encoder = encoder_folder(options.encoder, Places(Path.cwd(), {})) if options.encoder else None
    for part in options.parts:
        parts[part](encoder)


if __name__ == "__main__":
    main()
