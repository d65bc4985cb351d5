"""The training curves."""

from itertools import groupby
from typing import Any

from matplotlib.figure import Figure

_INK, _ACCENT, _FAINT = "#1c2733", "#1f6f8b", "#9aa5b1"
_COLUMNS = 4


def training_curves(curves: dict[str, Any]) -> Figure:
    """For each model, its training loss and its dev chrF, with a line where a stage of the curriculum begins."""
    rows = max(1, -(-len(curves) // _COLUMNS))
    figure = Figure(figsize=(11, 2.9 * rows), layout="constrained")
    for number, (model, curve) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(rows, min(_COLUMNS, len(curves)), number)
        validations, of_loss = curve["validations"], axes.twinx()
        axes.plot(
            [each["update"] for each in validations],
            [each["chrf"] for each in validations],
            "o-",
            color=_ACCENT,
            markersize=3,
        )
        of_loss.plot(*zip(*curve["losses"], strict=True), color=_FAINT, linewidth=1)
        stages = [next(group) for _, group in groupby(curve["stages"], lambda stage: stage[1])]
        for update, stage in stages if len(stages) > 1 else ():
            axes.axvline(update, color=_INK, linewidth=0.7, linestyle=":")
            axes.annotate(stage, (update, 0.03), (3, 0), ("data", "axes fraction"), "offset points", fontsize=8)
        axes.set(title=model, xlabel="updates", xlim=(0, None))
        axes.set_ylabel("dev chrF", color=_ACCENT)
        of_loss.set_ylabel("training loss", color="#616e7c")
        of_loss.set_visible(bool(curve["losses"]))
        for each in (axes, of_loss):
            each.tick_params(labelsize=8)
            each.spines["top"].set_visible(False)
    return figure
