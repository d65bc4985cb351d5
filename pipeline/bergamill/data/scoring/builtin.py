"""The built-in scorer: how likely a pair is to be a translation.

For each kind of fault, a classifier tells real pairs from corrupted copies. It learns from the user's own
corpus, so it works for any language pair, as long as most of that corpus is good.
"""

import math
import random
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from bergamill.data.cleaning import language_model
from bergamill.data.scoring.lexicon import FOLDS, Lexicon
from bergamill.data.scoring.negative_sampling import NegativeSampler
from bergamill.text.atomic import atomic_path
from bergamill.text.hashing import hash64
from bergamill.text.streams import Row
from bergamill.text.words import words

_STEM_CHARACTERS = 5
_MAX_WORDS = 80
# Bounds the memory of learning, which is about 25 bytes for each combination of a source and a target word.
_MAX_COOCCURRENCES = 20_000_000
_CLASSIFIER_PAIRS = 5000
_LANGUAGE_SAMPLE_PAIRS = 20_000
_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"\d+(?:(?:[.,:'’]|\s(?=\d{3}\b))\d+)*")


def _stems(text: str) -> list[str]:
    return [word.casefold()[:_STEM_CHARACTERS] for word in words(text)[:_MAX_WORDS]] or [""]


def _assign_folds(pairs: Sequence[Row]) -> np.ndarray:
    return np.array([hash64(src.casefold()) % FOLDS for src, _ in pairs])


def _identify_languages(pairs: Sequence[Row]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return for each side the likeliest language label of every text, and that label's probability."""
    return [language_model.classify([text.encode() for text in side]) for side in zip(*pairs, strict=True)]


def _language_shares(pairs: Sequence[Row]) -> np.ndarray:
    label_count = len(language_model.labels())
    counts = [np.bincount(labels, minlength=label_count) for labels, _ in _identify_languages(pairs)]
    return np.array(counts) / len(pairs)


def _trigrams(text: str) -> set[str]:
    text = text[:300].casefold()
    return {text[start : start + 3] for start in range(len(text) - 2)}


def _digit_strings(text: str) -> set[str]:
    """Return a text's numbers in ASCII digits, without separators or leading zeros."""
    strings = set()
    for number in _NUMBER.findall(text):
        digits = "".join(str(unicodedata.digit(char)) for char in number if char.isdigit())
        strings.add(digits.lstrip("0"))
    return strings


def _digit_runs(text: str) -> set[str]:
    return {run.lstrip("0") for run in _DIGITS.findall(text)} - {""}


def _count_unmatched_numbers(src: str, trg: str) -> tuple[int, int]:
    """Return how many runs of digits only the source has, and how many only the target has."""
    if _digit_strings(src) == _digit_strings(trg):
        return 0, 0
    src_runs = _digit_runs(src)
    trg_runs = _digit_runs(trg)
    return len(src_runs - trg_runs), len(trg_runs - src_runs)


def _surface_features(src: str, trg: str, src_stems: list[str], trg_stems: list[str]) -> list[float]:
    """Return the features that need no lexicon: of length, shared spelling, numbers and final punctuation."""
    log_ratio = math.log((len(src) + 3) / (len(trg) + 3))
    log_size = math.log(len(src_stems) + len(trg_stems))
    shared_stems = sum(len(stem) > 2 for stem in set(src_stems) & set(trg_stems))
    src_trigrams = _trigrams(src)
    trg_trigrams = _trigrams(trg)
    overlap = len(src_trigrams & trg_trigrams) / (1 + len(src_trigrams | trg_trigrams))
    only_in_src, only_in_trg = _count_unmatched_numbers(src, trg)
    one_ends_in_a_mark = src[-1:].isalnum() != trg[-1:].isalnum()
    one_is_a_question = (src[-1:] in "?？") != (trg[-1:] in "?？")
    return [
        log_ratio**2,
        log_ratio**2 * log_size,
        log_ratio,
        log_size,
        shared_stems / max(len(src_stems), len(trg_stems)),
        overlap,
        math.sqrt(overlap),
        overlap * log_size,
        math.log1p(only_in_src + only_in_trg),
        math.log1p(min(only_in_src, only_in_trg)),
        one_ends_in_a_mark,
        one_is_a_question,
    ]


def fit_logistic(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Fit a logistic regression by Newton's method. A ridge keeps the weights finite if the classes are separable."""
    weights = np.zeros(features.shape[1])
    for _ in range(25):
        probability = _sigmoid(features @ weights)
        gradient = features.T @ (probability - labels) + weights
        hessian = (features.T * (probability * (1 - probability))) @ features + np.eye(len(weights))
        weights -= np.linalg.solve(hessian, gradient)
    return weights


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 * (1 + np.tanh(x / 2))


def _encode_adding_stems(text: str, ids: dict[str, int]) -> list[int]:
    """Return the ids of a text's stems, giving the next free id to each new one."""
    return [ids.setdefault(stem, len(ids) + 1) for stem in _stems(text)]


def _load_lexicon(arrays: Any, name: str) -> Lexicon:
    return Lexicon(*(arrays[f"{name}.{field.name}"] for field in fields(Lexicon)))


@dataclass
class Scorer:
    """A lexicon in each direction, and a logistic classifier for each kind of fault."""

    # The ids of both languages' stems. 0 stands for any other stem.
    ids: dict[str, int]
    forward: Lexicon
    reverse: Lexicon
    # [sides, labels]: the share of the corpus's lines in which the identifier sees each language.
    languages: np.ndarray
    # [kinds of fault, features]: the log odds of that fault against a good pair.
    weights: np.ndarray

    @classmethod
    def learn(cls, sample: Sequence[Row], seed: int) -> "Scorer":
        """Learn from as much of a sample as fits in memory."""
        rng = random.Random(seed)
        ids: dict[str, int] = {}
        pairs = []
        sources = []
        targets = []
        cooccurrences = 0
        for src, trg in rng.sample(sample, len(sample)):
            pairs.append((src, trg))
            sources.append(_encode_adding_stems(src, ids))
            targets.append(_encode_adding_stems(trg, ids))
            cooccurrences += len(sources[-1]) * len(targets[-1])
            if cooccurrences > _MAX_COOCCURRENCES:
                break
        folds = _assign_folds(pairs)
        scorer = cls(
            ids=ids,
            forward=Lexicon.learn(sources, targets, folds, len(ids) + 1),
            reverse=Lexicon.learn(targets, sources, folds, len(ids) + 1),
            languages=_language_shares(pairs[:_LANGUAGE_SAMPLE_PAIRS]),
            weights=np.zeros(0),
        )
        scorer.weights = scorer._fit_classifiers(pairs[:_CLASSIFIER_PAIRS], NegativeSampler(rng))
        return scorer

    def _fit_classifiers(self, pairs: Sequence[Row], sampler: NegativeSampler) -> np.ndarray:
        # A corrupted pair is judged without the fold of the pairs that it was made from, as a real one is.
        by_fold: dict[int, list[Row]] = {}
        for pair, fold in zip(pairs, _assign_folds(pairs).tolist(), strict=True):
            by_fold.setdefault(fold, []).append(pair)
        groups = sorted(by_fold.items())
        good = [self._features(group, fold) for fold, group in groups]
        labels = np.repeat([0.0, 1.0], len(pairs))
        classifiers = []
        for fault in sampler.faults:
            bad = [self._features(sampler.corrupt(group, fault), fold) for fold, group in groups]
            weights = fit_logistic(np.concatenate(good + bad), labels)
            # The two classes were of one size, so the bias takes the fault's real rarity.
            weights[0] += math.log(fault.prior_odds)
            classifiers.append(weights)
        return np.array(classifiers)

    def _encode(self, sentences: list[list[str]]) -> list[list[int]]:
        return [[self.ids.get(stem, 0) for stem in stems] for stems in sentences]

    def _features(self, pairs: Sequence[Row], fold: int | None = None) -> np.ndarray:
        """Return [pairs, features], the first of which is the bias. `fold` overrides the pairs' own folds."""
        src_stems = [_stems(src) for src, _ in pairs]
        trg_stems = [_stems(trg) for _, trg in pairs]
        surface = [
            _surface_features(src, trg, own_src_stems, own_trg_stems)
            for (src, trg), own_src_stems, own_trg_stems in zip(pairs, src_stems, trg_stems, strict=True)
        ]
        columns = [np.ones((len(pairs), 1)), np.array(surface, float)]

        for shares, (labels, certainty) in zip(self.languages, _identify_languages(pairs), strict=True):
            rarity = 1 - shares[labels] / shares.max()
            columns.append(np.stack([rarity, rarity * np.sqrt(certainty)], axis=1))

        sources = self._encode(src_stems)
        targets = self._encode(trg_stems)
        folds = _assign_folds(pairs) if fold is None else np.full(len(pairs), fold)
        for lexicon, given, predicted in ((self.forward, sources, targets), (self.reverse, targets, sources)):
            evidence = lexicon.evidence(given, predicted, folds)
            lengths = np.array([[len(sentence)] for sentence in predicted])
            columns += [evidence / lengths, evidence / np.sqrt(lengths)]
        return np.concatenate(columns, axis=1)

    def score(self, pairs: Sequence[Row]) -> list[float]:
        """Return each pair's probability of having none of the faults: 1 / (1 + the sum of their odds)."""
        # A matrix product would round differently for chunks of different sizes.
        log_odds = (self._features(pairs)[:, None] * self.weights).sum(2)
        return np.exp(-np.logaddexp.reduce(log_odds, axis=1, initial=0)).tolist()

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            "weights": self.weights,
            "languages": self.languages,
            "stems": np.frombuffer("\t".join(self.ids).encode(), np.uint8),
        }
        for name, lexicon in (("forward", self.forward), ("reverse", self.reverse)):
            arrays |= {f"{name}.{key}": array for key, array in vars(lexicon).items()}
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Scorer":
        with np.load(path) as arrays:
            stems = arrays["stems"].tobytes().decode().split("\t")
            return cls(
                ids={stem: number for number, stem in enumerate(stems, 1)},
                forward=_load_lexicon(arrays, "forward"),
                reverse=_load_lexicon(arrays, "reverse"),
                languages=arrays["languages"],
                weights=arrays["weights"],
            )
