"""How well each source line of a corpus goes with the target lines near it, in a few microseconds a line.

Every import runs this. So words are cut by a table of characters and known by a hash, and each has one translation.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse

from bergamill.data.aligning.form import USUAL_SPREAD, length_stray
from bergamill.data.aligning.word_links import STEM_CHARACTERS, Tokens, affordable_sample, count_word_links
from bergamill.toolchain.jit import compiled

_IDS = 1 << 17
_MOST_WORDS = 60
_MOST_CHARACTERS = 1000
# A line's words are also kept as this many bits, one for each word.
_BITS = 1024
_MOST_COMBINATIONS = 600_000
# How often a word that is not known stands unchanged in the translation, as names and numbers do.
_UNCHANGED = 0.1
# Words are not independent witnesses.
_WORD_WEIGHT = 0.8
_SPACE, _LETTER, _WORD, _UNSPACED = range(4)
_KINDS = {
    _LETTER: r"[\p{L}\p{M}\p{N}]+",
    _WORD: r"[\p{Han}\p{P}\p{S}]+",
    _UNSPACED: r"[\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]+",
}


@cache
def _character_table() -> tuple[np.ndarray, np.ndarray]:
    """Return the kind of each character of the basic plane, and the code of its small letter."""
    characters = "".join(map(chr, range(0x10000)))
    kinds = np.full(len(characters), _SPACE, np.uint8)
    for kind, pattern in _KINDS.items():
        for run in regex.finditer(pattern, characters):
            kinds[run.start() : run.end()] = kind
    return kinds, np.array([ord(character.lower()[0]) for character in characters])


@compiled
def _cut(
    codes: np.ndarray, kinds: np.ndarray, small: np.ndarray, out: Tokens, bits: np.ndarray, lengths: np.ndarray
) -> None:
    """Fill in the distinct words of lines that each end with a NUL, their bits, and their lengths in UTF-8."""
    line = 0
    size = 0
    word = 0
    letters = 0
    previous = 0
    for code in codes:
        is_basic = code < len(kinds)
        kind = kinds[code] if is_basic else _LETTER
        folded = small[code] if is_basic else code
        lengths[line] += 1 + (code > 0x7F) + (code > 0x7FF)
        if letters and (kind != _LETTER or previous):
            number = (word * 0x9E3779B1 >> 15) % _IDS
            place = number % _BITS
            if size - out.starts[line] < _MOST_WORDS and not bits[line, place >> 3] >> (place & 7) & 1:
                bits[line, place >> 3] |= 1 << (place & 7)
                out.ids[size] = number
                size += 1
            # In a script without spaces, each two neighbouring letters count as a word.
            word = previous if kind == _UNSPACED and previous > 1 else 0
            letters = 0
        if kind != _SPACE and letters < STEM_CHARACTERS:
            word = (word * 1021 + folded) & 0x7FFFFFFF
            letters += 1
        # It is not zero if this character ends its word.
        previous = folded if kind == _UNSPACED else kind == _WORD
        if code == 0:
            line += 1
            out.starts[line] = size


class Lines(NamedTuple):
    """One side of some rows."""

    tokens: Tokens
    bits: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Lines":
        joined = "\0".join([text[:_MOST_CHARACTERS].replace("\0", " ") for text in texts]) + "\0"
        codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.int32)
        tokens = Tokens(np.zeros(len(texts) + 1, np.int64), np.empty(len(texts) * _MOST_WORDS, np.int32))
        bits = np.zeros((len(texts), _BITS // 8), np.uint8)
        lengths = np.full(len(texts), 2, np.float32)
        _cut(codes, *_character_table(), tokens, bits, lengths)
        return cls(Tokens(tokens.starts, tokens.ids[: tokens.starts[-1]]), bits, lengths)


class _Translations(NamedTuple):
    """[words]: each word's likeliest translation, and how often the other line has it if it is a translation."""

    word: np.ndarray
    share: np.ndarray

    @classmethod
    def of(cls, counts: sparse.csr_array, seen: np.ndarray) -> "_Translations":
        word = np.arange(_IDS)
        linked = np.full(_IDS, _UNCHANGED)
        entries = counts.tocoo()
        # Of several values for one word, the last stays.
        order = np.argsort(entries.data, kind="stable")
        word[entries.row[order]] = entries.col[order]
        linked[entries.row[order]] = entries.data[order]
        return cls(word, (linked / np.maximum(seen, 1)).clip(max=0.9))

    def weights(self, other: Lines) -> np.ndarray:
        """Return [words, 3]: the translation's bit, and the log odds if the other line lacks it, and if it has it."""
        lines = len(other.lengths)
        chance = np.bincount(other.tokens.ids % _BITS, minlength=_BITS) / (lines + 1) + 1 / (lines + 2) / 2
        bit = self.word % _BITS
        columns = (bit, np.log1p(-self.share), np.log1p(self.share * (1 / chance[bit] - 1)))
        return np.stack(columns, axis=1, dtype=np.float32)


@compiled
def _add_words(
    given: Tokens, weights: np.ndarray, bits: np.ndarray, rows: np.ndarray, offsets: np.ndarray, out: np.ndarray
) -> None:
    """Add to [rows, offsets] the log odds of each given line's words, in the other side's line at each offset."""
    for index, row in enumerate(rows):
        first = max(0, -row - offsets[0])
        stop = min(len(offsets), len(bits) - row - offsets[0])
        for word in given.ids[given.starts[row] : given.starts[row + 1]]:
            place = int(weights[word, 0])
            for column in range(first, stop):
                is_there = bits[row + offsets[0] + column, place >> 3] >> (place & 7) & 1
                out[index, column] += weights[word, 1 + is_there]


class LineModel:
    """What the right pairs of a corpus are like. Until it has learnt, it goes by lengths and shared words."""

    def __init__(self) -> None:
        self._spread = USUAL_SPREAD
        self._translations = _Translations.of(sparse.csr_array((_IDS, _IDS)), np.zeros(_IDS))

    def learn(self, src: Lines, trg: Lines, sources: np.ndarray, targets: np.ndarray) -> None:
        """Learn from the pairs of these lines."""
        errors = _length_errors(src, trg, sources, targets)[0]
        self._spread = max(0.03, float(np.median(errors)) / np.log(2))
        sample = affordable_sample(
            np.diff(src.tokens.starts)[sources] * np.diff(trg.tokens.starts)[targets], _MOST_COMBINATIONS
        )
        given, predicted = (
            Tokens.of([side.tokens.within(range(line, line + 1)) for line in lines[sample].tolist()])
            for side, lines in ((src, sources), (trg, targets))
        )
        counts = count_word_links(given, predicted, sparse.csr_array((_IDS, _IDS)))
        self._translations = _Translations.of(counts, np.bincount(given.ids, minlength=_IDS))

    def log_odds(self, src: Lines, trg: Lines, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Return [rows, offsets]: the log odds, against chance, of a row's source with the target at each offset."""
        targets = np.add.outer(rows, offsets)
        inside = targets.clip(0, len(trg.lengths) - 1)
        errors, stray = _length_errors(src, trg, rows[:, None], inside)
        logs = np.log(trg.lengths)
        variance = logs.var() + 0.02
        chance = -0.5 * (np.log(2 * np.pi * variance) + ((logs - logs.mean()) ** 2 / variance).clip(max=4))
        odds = -errors / np.float32(self._spread) - np.log(np.float32(2 * self._spread) * stray) - chance[inside]
        words = np.zeros(odds.shape, np.float32)
        _add_words(src.tokens, self._translations.weights(trg), trg.bits, rows, offsets, words)
        return np.where(targets == inside, odds + _WORD_WEIGHT * words, -np.inf)


def _length_errors(src: Lines, trg: Lines, sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how far the pairs' log ratios of length are from the usual one, and the unit of that."""
    src_logs = np.log(src.lengths)
    trg_logs = np.log(trg.lengths)
    stray = length_stray(src.lengths[sources], trg.lengths[targets])
    ratios = (trg_logs - np.median(trg_logs))[targets] - (src_logs - np.median(src_logs))[sources]
    return np.abs(ratios) / stray, stray
