"""Describe a dataset: its lengths, length ratios, scripts and duplicates."""

import logging
import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import regex
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bergamill.config.languages import language
from bergamill.config.settings import TextSettings
from bergamill.text.atomic import atomic_path, write_json, write_text
from bergamill.text.hashing import hash64
from bergamill.text.sampling import reservoir
from bergamill.text.selection import count_distinct
from bergamill.text.streams import Row, count_lines, read_lines
from bergamill.text.words import count_words

log = logging.getLogger(__name__)
UNITS = ("words", "characters")
# Of a larger dataset, a uniform sample is measured. Duplicates are counted in all of it.
SAMPLE_LINES = 100_000
_SCRIPT_LINES = 5000
_SCRIPTS = (
    "Latin", "Cyrillic", "Greek", "Arabic", "Hebrew", "Devanagari", "Bengali", "Gurmukhi", "Gujarati", "Tamil",
    "Telugu", "Kannada", "Malayalam", "Sinhala", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan", "Georgian", "Armenian",
    "Ethiopic", "Hangul",
)  # fmt: skip
_RUN_OF_SCRIPT = regex.compile(
    "|".join([*(rf"(?P<{name}>\p{{{name}}}+)" for name in _SCRIPTS), r"(?P<Han_and_kana>[\p{Han}\p{Hira}\p{Kana}]+)"])
    + r"|(?P<other>\p{L})"
)


def length_table(rows: Iterable[Row], languages: tuple[str, ...]) -> pd.DataFrame:
    """Columns: language, unit, length, lines. A ratio is the target's characters over the source's."""
    counts: Counter[tuple[str, str, float]] = Counter()
    for row in rows:
        for code, text in zip(languages, row, strict=True):
            counts[code, "words", count_words(text, language(code).has_spaces)] += 1
            counts[code, "characters", len(text)] += 1
        if len(row) == 2:
            ratio = 2 ** (round(8 * math.log2(len(row[1]) / len(row[0]))) / 8)
            counts["/".join(languages[::-1]), "ratio", round(ratio, 4)] += 1
    records = [(*key, lines) for key, lines in sorted(counts.items())]
    return pd.DataFrame(records, columns=["language", "unit", "length", "lines"])


def script_shares(texts: list[str]) -> dict[str, float]:
    """Of lines, by the script that most of a line's bytes are in."""
    lines: Counter[str] = Counter()
    for text in texts:
        sizes: Counter[str] = Counter()
        for run in _RUN_OF_SCRIPT.finditer(text):
            sizes[run.lastgroup.replace("_", " ")] += len(run[0].encode())
        lines[max(sizes, key=sizes.__getitem__, default="none")] += 1
    return {script: round(count / len(texts), 4) for script, count in lines.most_common()}


def _histogram(axes: Axes, lengths: pd.DataFrame, edges: np.ndarray, label: str) -> None:
    for code, side in lengths.groupby("language"):
        mean = np.average(side["length"], weights=side["lines"])
        axes.hist(side["length"], list(edges), weights=side["lines"], histtype="step", label=f"{code}, mean {mean:.1f}")
    axes.set(xscale="log", xlabel=label)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.legend(fontsize="small", frameon=False)


def draw(table: pd.DataFrame, title: str) -> Figure:
    figure = Figure(figsize=(10, 2.9))
    figure.subplots_adjust(left=0.07, right=0.98, bottom=0.18, wspace=0.22)
    figure.suptitle(title[-110:], parse_math=False, fontsize="medium")
    units = [unit for unit in (*UNITS, "ratio") if (table["unit"] == unit).any()]
    for axes, unit in zip(figure.subplots(1, len(units)), units, strict=True):
        lengths = table[table["unit"] == unit]
        if unit == "ratio":
            _histogram(axes, lengths, 2 ** (np.arange(-27.5, 28) / 8), "ratio of characters")
        else:
            _histogram(
                axes, lengths, np.unique(np.geomspace(1, lengths["length"].max() + 1, 30).round()), f"{unit} in a line"
            )
    figure.axes[0].set_ylabel("lines")
    return figure


def run(*, settings: TextSettings, text: Path, table: Path, chart: Path, summary: Path) -> None:
    sample = [line.split("\t") for line in reservoir(read_lines(text), SAMPLE_LINES, 0)]
    lengths, lines = length_table(sample, settings.languages), count_lines(text)
    few = reservoir(sample, _SCRIPT_LINES, 0)
    scripts = {code: script_shares([row[side] for row in few]) for side, code in enumerate(settings.languages)}
    for code, shares in scripts.items():
        if len(mix := [f"{share:.0%} {name}" for name, share in shares.items() if share > 0.15 and name != "none"]) > 1:
            log.warning("%s: the %s side mixes scripts (%s). Cleaning keeps one.", settings.key, code, ", ".join(mix))
    duplicates = lines - count_distinct(map(hash64, read_lines(text)))
    write_json(summary, {"dataset": settings.key, "lines": lines, "duplicates": duplicates, "scripts": scripts})
    write_text(table, lengths.to_csv(sep="\t", index=False))
    with atomic_path(chart) as partial:
        draw(lengths, settings.key).savefig(partial, format="png")
