"""The built-in scorer: how likely a pair is to be a translation.

Like Bicleaner, it is a classifier of real pairs against spoilt ones. It learns from the user's own
corpus, so it works for any language pair, as long as most of that corpus is good.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from bergamill.data.cleaning.pairs import numbers
from bergamill.data.scoring.lexicon import FOLDS, Lexicon
from bergamill.text.atomic import atomic_path
from bergamill.text.hashing import hash64
from bergamill.text.streams import Row, batched
from bergamill.text.words import words

_STEM_CHARACTERS = 5
_MAX_WORDS = 80
# Bounds the memory of learning, at about 100 bytes for each meeting of two words.
_MAX_CELLS = 20_000_000
_CLASSIFIER_PAIRS = 10_000
# A score is the probability of a translation if, before looking, this share of pairs are.
_PRIOR = 0.9


def _stems(text: str) -> list[str]:
    return [word.casefold()[:_STEM_CHARACTERS] for word in words(text)[:_MAX_WORDS]] or [""]


def _folds(pairs: Sequence[Row]) -> np.ndarray:
    return np.array([hash64(src.casefold()) % FOLDS for src, _ in pairs])


def _surface_features(src: str, trg: str, src_stems: list[str], trg_stems: list[str]) -> list[float]:
    ratio = math.log((len(src) + 3) / (len(trg) + 3))
    size = math.log(len(src_stems) + len(trg_stems))
    shared = sum(len(stem) > 2 for stem in {*src_stems} & {*trg_stems})
    src_numbers, trg_numbers = numbers(src), numbers(trg)
    return [
        *(ratio, ratio**2, ratio * size, ratio**2 * size, size),
        *(math.log1p(shared), shared / max(len(src_stems), len(trg_stems))),
        *(math.log1p(len(src_numbers ^ trg_numbers)), math.log1p(len(src_numbers & trg_numbers))),
        src[-1:].isalnum() != trg[-1:].isalnum(),
        (src[-1:] in "?？") != (trg[-1:] in "?？"),
        src == trg and len(src_stems) > 3,
    ]


def spoilt(pairs: Sequence[Row], rng: random.Random) -> list[Row]:
    """For each pair, one that is misaligned, cut short, run together with another, or left untranslated.

    The stranger comes from the same fold, so that the table knows neither side, as for a real pair.
    """
    by_fold: list[list[Row]] = [[] for _ in range(FOLDS)]
    for pair, fold in zip(pairs, _folds(pairs), strict=True):
        by_fold[fold].append(pair)
    result: list[Row] = []
    for group in by_fold:
        group.sort(key=lambda pair: len(pair[1]))
        for index, (src, trg) in enumerate(group):
            stranger = rng.choice(group)[1]
            like_length = group[(index + rng.randint(1, 20)) % len(group)][1]
            cut = trg[: len(trg) // 3].strip() if len(trg) > 30 else stranger
            choices = (
                stranger,
                like_length,
                cut,
                f"{trg} {stranger} {like_length}",
                src if len(src) > 30 else stranger,
            )
            result.append((src, rng.choices(choices, weights=(4, 10, 2, 2, 1))[0]))
    return result


def fit_logistic(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Newton's method, with a ridge that keeps weights finite when the classes part cleanly."""
    weights = np.zeros(features.shape[1])
    for _ in range(25):
        probability = _sigmoid(features @ weights)
        curvature = (features.T * (probability * (1 - probability))) @ features + np.eye(len(weights))
        weights -= np.linalg.solve(curvature, features.T @ (probability - labels) + weights)
    return weights


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 * (1 + np.tanh(x / 2))


@dataclass
class Scorer:
    # Both languages' stems; 0 stands for any other.
    ids: dict[str, int]
    forward: Lexicon
    reverse: Lexicon
    weights: np.ndarray

    @classmethod
    def learn(cls, sample: Sequence[Row], seed: int) -> "Scorer":
        rng, ids, cells = random.Random(seed), dict[str, int](), 0
        pairs, sources, targets = [], [], []
        for pair in rng.sample(sample, len(sample)):
            src, trg = ([ids.setdefault(stem, len(ids) + 1) for stem in _stems(text)] for text in pair)
            pairs.append(pair)
            sources.append(src)
            targets.append(trg)
            if (cells := cells + len(src) * len(trg)) > _MAX_CELLS:
                break
        folds, size = _folds(pairs), len(ids) + 1
        forward, reverse = (Lexicon.learn(sources, targets, folds, size), Lexicon.learn(targets, sources, folds, size))
        scorer = cls(ids, forward, reverse, np.zeros(0))
        real = pairs[:_CLASSIFIER_PAIRS]
        features = np.concatenate([scorer._features(chunk) for chunk in batched([*real, *spoilt(real, rng)], 1000)])
        scorer.weights = fit_logistic(features, np.repeat([1.0, 0.0], len(real)))
        return scorer

    def _features(self, pairs: Sequence[Row]) -> np.ndarray:
        stems = [[_stems(text) for text in side] for side in zip(*pairs, strict=True)]
        src, trg = ([[self.ids.get(stem, 0) for stem in sentence] for sentence in side] for side in stems)
        folds = _folds(pairs)
        surface = [_surface_features(*pair, *sides) for pair, *sides in zip(pairs, *stems, strict=True)]
        columns = [np.ones((len(pairs), 1)), np.array(surface, float)]
        for lexicon, given, predicted in ((self.forward, src, trg), (self.reverse, trg, src)):
            evidence = lexicon.evidence(given, predicted, folds)
            lengths = np.array([[len(sentence)] for sentence in predicted])
            columns += [evidence / lengths, evidence / np.sqrt(lengths)]
        return np.concatenate(columns, axis=1)

    def score(self, pairs: Sequence[Row]) -> list[float]:
        logits = (self._features(pairs) * self.weights).sum(1) + math.log(_PRIOR / (1 - _PRIOR))
        return _sigmoid(logits).tolist()

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            "weights": self.weights,
            "stems": np.frombuffer("\t".join(self.ids).encode(), np.uint8),
        }
        for name, lexicon in (("forward", self.forward), ("reverse", self.reverse)):
            arrays |= {f"{name}.{key}": array for key, array in asdict(lexicon).items()}
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Scorer":
        with np.load(path) as arrays:
            stems = arrays["stems"].tobytes().decode().split("\t")
            forward, reverse = (
                Lexicon(*(arrays[f"{name}.{field.name}"] for field in fields(Lexicon)))
                for name in ("forward", "reverse")
            )
            return cls({stem: number for number, stem in enumerate(stems, 1)}, forward, reverse, arrays["weights"])
