"""How long a dataset's sentences are, in words and in characters."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bergamill.config.languages import language
from bergamill.config.settings import TextSettings
from bergamill.text.atomic import atomic_path, write_text
from bergamill.text.streams import Row, read_rows
from bergamill.text.words import count_words

UNITS = ("words", "characters")


def length_table(rows: Iterable[Row], languages: tuple[str, ...]) -> pd.DataFrame:
    """Columns: language, unit, length, lines."""
    counts: Counter[tuple[str, str, int]] = Counter()
    for row in rows:
        for code, text in zip(languages, row, strict=True):
            counts[code, "words", count_words(text, language(code).has_spaces)] += 1
            counts[code, "characters", len(text)] += 1
    records = [(*key, lines) for key, lines in sorted(counts.items())]
    return pd.DataFrame(records, columns=["language", "unit", "length", "lines"])


def draw(table: pd.DataFrame, title: str) -> Figure:
    figure = Figure(figsize=(9, 3.2))
    figure.subplots_adjust(left=0.09, right=0.98, bottom=0.16, wspace=0.25)
    figure.suptitle(title, parse_math=False)
    for axes, unit in zip(figure.subplots(1, 2), UNITS, strict=True):
        lengths = table[table["unit"] == unit]
        edges = np.unique(np.geomspace(1, lengths["length"].max() + 1, 30).round())
        for code, side in lengths.groupby("language"):
            mean = np.average(side["length"], weights=side["lines"])
            axes.hist(side["length"], edges, weights=side["lines"], histtype="step", label=f"{code}, mean {mean:.1f}")
        axes.set(xscale="log", xlabel=f"{unit} in a line", ylabel="lines")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.legend()
    return figure


def run(*, settings: TextSettings, text: Path, table: Path, chart: Path) -> None:
    lengths = length_table(read_rows(text), settings.languages)
    write_text(table, lengths.to_csv(sep="\t", index=False))
    with atomic_path(chart) as partial:
        draw(lengths, settings.key).savefig(partial, format="png")
