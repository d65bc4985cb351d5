"""From the experiments' results to a table with Welch's t-test, and to a recommendation."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

LEVEL = 0.05
CURVE = "bits-per-character"
CONVERGENCE = "updates to converge"
LOWER_IS_BETTER = ("perplexity", "bits per character", CONVERGENCE)
Result = dict[str, Any]


def updates_to_reach(curve: Sequence[dict[str, Any]], level: float) -> float:
    """Between two validations, along a straight line."""
    updates, lowest = [point["update"] for point in curve], np.minimum.accumulate([point[CURVE] for point in curve])
    first = int(np.argmax(lowest <= level))
    return (
        float(np.interp(level, lowest[[first, first - 1]], [updates[first], updates[first - 1]]))
        if first
        else updates[0]
    )


def measurements(results: Sequence[Result]) -> pd.DataFrame:
    """A row for each seed. A model has converged at the level that every model of its task reaches."""
    rows = []
    for result in results:
        scores = dict(result["scores"])
        if result["task"] in ("gpt", "bert"):
            peers = (each for each in results if each["task"] == result["task"])
            scores[CONVERGENCE] = updates_to_reach(
                result["curve"], max(min(point[CURVE] for point in each["curve"]) for each in peers)
            )
        rows += [(result["task"], measure, result["segmenter"], value) for measure, value in scores.items()]
    return pd.DataFrame(rows, columns=["task", "measure", "segmenter", "value"])


def welch(first: Sequence[float], second: Sequence[float]) -> float:
    with warnings.catch_warnings(action="ignore"):
        p = float(ttest_ind(first, second, equal_var=False).pvalue)
    return 1.0 if math.isnan(p) else p


def summary(measured: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """Each segmenter against the baseline. For `gpt-larger`, each small model against the baseline's larger one."""
    values = {
        key: list(group["value"]) for key, group in measured.groupby(["task", "measure", "segmenter"], sort=False)
    }
    for (task, measure, segmenter), own in list(values.items()):
        if task == "gpt" and measure == "bits per character":
            values["gpt-larger", measure, f"{segmenter}, small"] = own
    rows = []
    for (task, measure, segmenter), own in values.items():
        other = values[task, measure, baseline]
        p = math.nan if segmenter == baseline else welch(own, other)
        rows.append(
            (task, measure, segmenter, len(own), np.mean(own), np.std(own, ddof=1), np.mean(own) - np.mean(other), p)
        )
    table = pd.DataFrame(
        rows, columns=["task", "measure", "segmenter", "seeds", "mean", "deviation", "difference", "p"]
    )
    return pd.concat(group for _, group in table.groupby(["task", "measure"], sort=False))


def _clearly(table: pd.DataFrame, task: str, measure: str) -> tuple[list[str], list[str]]:
    """The segmenters that are better than the baseline, best first, and those that are worse. By Holm's method."""
    rows = table[(table["task"] == task) & (table["measure"] == measure)].dropna().sort_values("p")
    clear = rows[(rows["p"] * np.arange(len(rows), 0, -1) < LEVEL).cummin()]
    gains = clear.assign(gain=clear["difference"] * (-1 if measure in LOWER_IS_BETTER else 1)).sort_values(
        "gain", ascending=False
    )
    return list(gains[gains["gain"] > 0]["segmenter"]), list(gains[gains["gain"] < 0]["segmenter"])


def recommendation(table: pd.DataFrame, baseline: str) -> str:
    """Translation decides, since that is what a vocabulary is chosen for here."""
    better, worse = _clearly(table, "translation", "chrF")
    shippable = [name for name in better if name != "byte-bpe"]
    if shippable:
        words = f"Use {shippable[0]}: it translates clearly better than {baseline}."
    elif worse:
        words = (
            f"No segmenter that can ship translates clearly better than {baseline}, so keep to it or to the default."
        )
    else:
        words = "No clear difference in translation, so keep the default, unigram."
    if worse:
        words += f" Clearly worse in translation: {', '.join(worse)}."
    for verdict, names in zip(("better", "worse"), _clearly(table, "gpt", "bits per character"), strict=True):
        words += (
            f" As a GPT-style language model, clearly {verdict} than {baseline}: {', '.join(names)}." if names else ""
        )
    return words
