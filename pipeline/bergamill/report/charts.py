"""Draw the report's charts. The training curves are all on the same scales, and small enough for a phone."""

import io
import math
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import EngFormatter, MaxNLocator

from bergamill.data import analysis
from bergamill.report.explanations import model_title
from bergamill.report.records import TrainingCurve

_ACCENT = "#1f6f8b"
_SOFT = "#616e7c"
_LINE = "#e1e6eb"
_SHADE = "#eef3f6"
# At a phone's width of 350 pixels, a label of 10 points is then 14 pixels high.
_CHART_INCHES = (3.5, 3)
_COLUMNS = 3


@dataclass(frozen=True)
class _Scales:
    """The tops of the two vertical axes, which both start at 0."""

    chrf: float
    loss: float


def has_chart(curve: TrainingCurve) -> bool:
    """Say whether there are enough points for a line."""
    return len(curve.validations) > 1 or len(curve.losses) > 1


def stage_starts(curve: TrainingCurve) -> list[tuple[int, str]]:
    """Return the update at which each stage of the curriculum first began, and its name."""
    return [next(entries) for _, entries in groupby(curve.stages, key=lambda entry: entry[1])]


def _shared_scales(curves: dict[str, TrainingCurve]) -> _Scales:
    scores = [validation.chrf for curve in curves.values() for validation in curve.validations]
    losses = [loss for curve in curves.values() for _, loss in curve.losses if math.isfinite(loss)]
    return _Scales(chrf=1.1 * max([1, *scores]), loss=1.1 * max([1, *losses]))


def _draw_line(axes: Axes, points: list[tuple[int, float]], label: str, top: float, color: str) -> None:
    updates, values = zip(*points, strict=True)
    axes.plot(updates, values, color=color, marker="o" if len(points) <= 20 else "", markersize=3)
    axes.set_ylim(0, top)
    axes.set_ylabel(label, color=color, labelpad=8)
    axes.yaxis.set_major_locator(MaxNLocator(3))
    axes.tick_params(pad=5)
    axes.grid(axis="y", color=_LINE)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_chart(figure: FigureBase, curve: TrainingCurve, scales: _Scales) -> None:
    """Draw dev chrF above the training loss. One that has a single point is left out."""
    scores = [(validation.update, validation.chrf) for validation in curve.validations]
    lines = [(scores, "dev chrF", scales.chrf, _ACCENT), (curve.losses, "training loss", scales.loss, _SOFT)]
    lines = [line for line in lines if len(line[0]) > 1]
    edges = [*(update for update, _ in stage_starts(curve)), curve.last_update]
    all_axes = figure.subplots(len(lines), sharex=True, squeeze=False)[:, 0]
    for axes, line in zip(all_axes, lines, strict=True):
        _draw_line(axes, *line)
        # Every second stage is shaded, and the caption names them. Names in the chart would run into each other.
        for start, end in zip(edges[1::2], edges[2::2], strict=False):
            axes.axvspan(start, end, color=_SHADE, zorder=0)
    bottom = all_axes[-1]
    bottom.set_xlabel("updates", labelpad=8)
    bottom.set_xlim(0, 1.04 * curve.last_update)
    bottom.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    bottom.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.align_ylabels()


def charts_as_svg(curves: dict[str, TrainingCurve]) -> dict[str, str]:
    """Return an <svg> element for each model that has a chart."""
    scales = _shared_scales(curves)
    charts = {}
    for model, curve in curves.items():
        if not has_chart(curve):
            continue
        figure = Figure(figsize=_CHART_INCHES, layout="constrained")
        _draw_chart(figure, curve, scales)
        drawing = io.StringIO()
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": model}):
            figure.savefig(drawing, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        _, start, rest = drawing.getvalue().partition("<svg")
        charts[model] = start + rest
    return charts


def lengths_as_png(table: Path) -> bytes:
    """Return a dataset's histograms. The run's own picture of them has the dataset's whole key as its title."""
    # Min Nan's code is nan.
    lengths = pd.read_csv(table, sep="\t", keep_default_na=False)
    picture = io.BytesIO()
    analysis.draw(lengths, title="").savefig(picture, format="png")
    return picture.getvalue()


def charts_as_png(curves: dict[str, TrainingCurve]) -> bytes:
    """Return one picture with all the charts."""
    drawn = {model: curve for model, curve in curves.items() if has_chart(curve)}
    columns = min(_COLUMNS, max(1, len(drawn)))
    rows = max(1, math.ceil(len(drawn) / columns))
    width, height = _CHART_INCHES
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    cells = figure.subfigures(rows, columns, squeeze=False).flat
    for cell, (model, curve) in zip(cells, drawn.items(), strict=False):
        cell.suptitle(model_title(model))
        _draw_chart(cell, curve, _shared_scales(curves))
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()
