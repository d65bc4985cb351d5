"""Identify languages with py3langid's model in compiled code. Its own Python loop would take most of cleaning's time.

The model is naive Bayes over byte n-grams, which a finite automaton finds in the text.
"""

import math
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from bergamill.locations import cache_folder
from bergamill.text.atomic import atomic_path, read_json, write_json

_ARRAY_NAMES = ("moves", "rows", "features", "weights", "priors", "label_of")
# Weights are log-probabilities above -32, held as 16-bit multiples of this.
_WEIGHT_STEP = 1 / 1024
# English and Nigerian Pidgin overlap by 0.74, German and Luxembourgish by 0.69, and German and Dutch by 0.58.
_CLOSE_OVERLAP = 0.65
_MOST_CLOSE_LABELS = 3
# Part of the cached folder's name, to be raised when its files change.
_LAYOUT = 2


def _find_close_labels(model: Any) -> dict[str, list[str]]:
    """Return each label's closest others, by the overlap of the n-grams that they expect (Bhattacharyya's)."""
    roots = np.exp(model.nb_ptc.astype(np.float32) / 2)  # [features, classes]
    roots /= np.linalg.norm(roots, axis=0)
    close: dict[str, list[str]] = {label: [] for label in model.labels}
    for label, overlaps in zip(model.nb_classes, roots.T @ roots, strict=True):
        nearest = np.argsort(-overlaps)[1 : _MOST_CLOSE_LABELS + 1]
        close[label] += [model.nb_classes[index] for index in nearest if overlaps[index] >= _CLOSE_OVERLAP]
    return close


def _unpack_model(folder: Path) -> None:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    arrays = {
        # The automaton: a state has a row of moves, with the next state for each of the 256 bytes.
        "moves": model.tk_nextmove,
        "rows": model.tk_row,
        # The feature that each state stands for, or -1.
        "features": np.int32(model.tk_output),
        # [features, classes] and [classes]
        "weights": np.rint(model.nb_ptc.astype(np.float32) / _WEIGHT_STEP).clip(-32767, 32767).astype(np.int16),
        "priors": np.float32(model.nb_pc),
        # The label of each class. Several classes may share one.
        "label_of": [model.labels.index(label) for label in model.nb_classes],
    }
    with atomic_path(folder) as partial:
        write_json(partial / "labels.json", model.labels)
        write_json(partial / "close.json", _find_close_labels(model))
        for name, array in arrays.items():
            np.save(partial / f"{name}.npy", np.asarray(array))


@cache
def _model_folder() -> Path:
    """Return the cached folder of the model's arrays, which processes map into memory and share."""
    folder = cache_folder() / "languages" / f"{metadata.version('py3langid')}-{_LAYOUT}"
    with FileLock(cache_folder() / "locks" / "languages"):
        if not folder.exists():
            _unpack_model(folder)
    return folder


@cache
def labels() -> list[str]:
    """Return the codes of the languages that the model knows."""
    return read_json(_model_folder() / "labels.json")


@cache
def close_labels() -> dict[str, list[str]]:
    """Return for each label those of the few languages that the model can hardly tell from it."""
    return read_json(_model_folder() / "close.json")


def _classify(
    text: np.ndarray, ends: np.ndarray, model: Any, best: np.ndarray, certainty: np.ndarray, evidence: np.ndarray
) -> None:
    """Fill `best`, `certainty`, and `evidence` if it has rows, for the lines that end at `ends`. Numba compiles it."""
    moves, rows, features, weights, priors, label_of = model
    counts = np.zeros(len(weights), np.int32)
    found = np.empty(len(weights), np.int32)
    scores = np.empty(len(priors), np.float32)
    shares = np.empty(len(priors), np.float32)
    start = 0
    for line, end in enumerate(ends):
        # Count the line's features.
        state = 0
        found_count = 0
        for byte in text[start:end]:
            state = np.int64(moves[np.int64(rows[state]) * 256 + byte])  # type: ignore[assignment]
            feature = features[state]
            if feature >= 0:
                if counts[feature] == 0:
                    found[found_count] = feature
                    found_count += 1
                counts[feature] += 1

        # Score each class.
        for column in range(len(scores)):
            scores[column] = priors[column]
            shares[column] = 0
        for feature in found[:found_count]:
            count = counts[feature]
            row = weights[feature]
            factor = np.float32(_WEIGHT_STEP * (math.log(2) if count == 1 else math.log1p(count)))
            for column in range(len(scores)):
                scores[column] += factor * np.float32(row[column])
            counts[feature] = 0

        # Take a softmax over the labels, skipping the classes that are too unlikely to matter.
        top = scores.max()
        temperature = math.sqrt(max(1, end - start))
        for column in range(len(scores)):
            if scores[column] > top - 12 * temperature:
                shares[label_of[column]] += math.exp((scores[column] - top) / temperature)
        best[line] = shares.argmax()
        certainty[line] = shares.max() / shares.sum() if found_count else 0
        if len(evidence):
            for column in range(len(scores)):
                label = label_of[column]
                evidence[line, label] = max(evidence[line, label], (scores[column] - top) / temperature)
        start = end


@cache
def _load_classifier() -> tuple[Callable[..., None], tuple[np.ndarray, ...]]:
    """Return the compiled `_classify`, and the arrays that it takes as its model."""
    from bergamill.toolchain.jit import compiled

    arrays = [np.asarray(np.load(_model_folder() / f"{name}.npy", mmap_mode="r")) for name in _ARRAY_NAMES]
    return compiled(_classify), tuple(arrays)


def _run(texts: list[bytes], evidence_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    function, model = _load_classifier()
    best = np.zeros(len(texts), np.int64)
    certainty = np.zeros(len(texts), np.float32)
    evidence = np.full((evidence_rows, len(labels())), -np.inf, np.float32)
    ends = np.cumsum([len(text) for text in texts], dtype=np.int64)
    function(np.frombuffer(b"".join(texts), np.uint8), ends, model, best, certainty, evidence)
    return best, certainty, evidence


def classify(texts: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """Return for each UTF-8 text the index of its likeliest label, and that label's probability."""
    return _run(texts, 0)[:2]


def log_odds(texts: list[bytes]) -> np.ndarray:
    """Return [texts, labels], with the log-odds of each label against the text's likeliest one."""
    return _run(texts, len(texts))[2]
