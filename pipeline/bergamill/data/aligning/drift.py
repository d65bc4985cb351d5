"""Find the stretches of a line-aligned corpus where one side has slipped, and realign or drop them.

A hidden Markov model follows the offset from each source to its target. One more state stands for rows that match
nothing nearby. Those are noise, and are left to the scorer.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from bergamill.data.aligning.line_evidence import LineModel, Lines
from bergamill.data.aligning.slip import Slip
from bergamill.text.streams import Row
from bergamill.text.tally import Tally
from bergamill.toolchain.jit import compiled

DRIFT = "drift"
_BLOCK_ROWS = 20_000
_FEWEST_ROWS = 20
# Offsets up to the first are always tried, and those up to the second where nothing nearer fits.
_NEAR = 4
_FAR = 200
# A block is judged with this many rows before and after it.
_CONTEXT = _FAR + 100
_BLOCKS_FOR_A_LEXICON = 10
_PROBE_ROWS = 16
_PROBE_LOG_ODDS = 20
# The chance at each row that the offset changes by one. A change by more is rarer.
_SWITCH = 1e-4
# The share of wrong or very free pairs in a stretch that has not slipped.
_NOISE = 0.03
_MOST_LOG_ODDS = 7.0
_SURE = 0.995
# A slip's rows are dropped as far as there is doubt, but no further than this from where it is likely.
_MOST_DOUBTFUL_ROWS = 30
# A held-out set can spare many right pairs to be rid of a wrong one, so it expects slips everywhere.
_WARY_SWITCH = 0.02
_WARY_DOUBT = 0.03


@compiled
def _filter(odds: np.ndarray, entering: np.ndarray, start: np.ndarray, switch: float, out: np.ndarray) -> None:
    """Multiply [rows, states] by each state's probability given the rows before. Neighbours are one line apart."""
    states = len(start)
    belief = start.copy()
    seen = start.copy()
    for row in range(len(odds)):
        total = 0.0
        for state in range(states):
            out[row, state] *= belief[state]
            seen[state] = belief[state] * odds[row, state]
            total += seen[state]
        for state in range(states):
            beside = seen[max(state - 1, 0)] + seen[min(state + 1, states - 1)]
            belief[state] = (seen[state] + switch * beside) / total + switch * entering[state]


def _probabilities(log_odds: np.ndarray, offsets: np.ndarray, switch: float = _SWITCH) -> np.ndarray:
    """Return [rows, offsets + 1]: each offset's probability, and last that of noise."""
    odds = np.ones((len(log_odds), len(offsets) + 1), np.float32)
    odds[:, :-1] = _NOISE + (1 - _NOISE) * np.exp(log_odds.clip(-20, _MOST_LOG_ODDS))
    entering = np.append(0.3 / (1 + np.abs(offsets)) ** 2, 0.3)
    start = np.append(np.where(offsets == 0, 1, entering[:-1] / 100), 0.01)
    joint = odds.astype(np.float64)
    _filter(odds, entering, start, switch, joint)
    backward = np.ones_like(joint)
    _filter(odds[::-1].copy(), entering, start, switch, backward)
    joint *= backward[::-1]
    return joint / joint.sum(1, keepdims=True)


class _Path:
    """The likeliest offset of each of some rows."""

    def __init__(self, model: LineModel, src: Lines, trg: Lines) -> None:
        rows = np.arange(len(src.lengths))
        offsets = np.arange(-_NEAR, _NEAR + 1)
        probabilities = _probabilities(model.log_odds(src, trg, rows, offsets), offsets)
        if far := _far_offsets(model, src, trg, np.flatnonzero(probabilities[:, -1] > 0.5)):
            offsets = np.arange(min(0, *far) - _NEAR, max(0, *far) + _NEAR + 1)
            probabilities = _probabilities(model.log_odds(src, trg, rows, offsets), offsets)
        best = probabilities[:, :-1].argmax(1)
        self.offsets = offsets[best]
        self.is_sure = probabilities[rows, best] > _SURE
        self.is_noise = probabilities[:, -1] > 0.5
        self.has_slipped = probabilities[:, :-1].sum(1) - probabilities[:, -offsets[0]] > 0.5

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the source and target lines that are likely pairs. If most look like noise, that is every row."""
        rows = np.arange(len(self.offsets))
        targets = rows + np.where(self.has_slipped, self.offsets, 0)
        is_pair = (~self.is_noise | (self.is_noise.mean() > 0.5)) & (targets >= 0) & (targets < len(rows))
        return rows[is_pair], targets[is_pair]


def _far_offsets(model: LineModel, src: Lines, trg: Lines, unmatched: np.ndarray) -> list[int]:
    """Return the offsets that clearly fit some runs of the unmatched rows."""
    probes = unmatched[: len(unmatched) // _PROBE_ROWS * _PROBE_ROWS].reshape(-1, _PROBE_ROWS)
    if not len(probes):
        return []
    probes = probes[:: 1 + len(probes) // 40]
    offsets = np.arange(-_FAR, _FAR + 1)
    log_odds = model.log_odds(src, trg, probes.ravel(), offsets).clip(np.log(_NOISE), _MOST_LOG_ODDS)
    summed = log_odds.reshape(len(probes), _PROBE_ROWS, -1).sum(1)
    return offsets[summed.argmax(1)][summed.max(1) > _PROBE_LOG_ODDS].tolist()


def _runs(mask: np.ndarray) -> list[list[int]]:
    """Return the start and the stop of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def _affected(path: _Path) -> np.ndarray:
    """Return which rows have slipped, or lie in the doubt around a slip."""
    affected = np.zeros(len(path.offsets), bool)
    for start, stop in _runs(~path.is_sure | (path.offsets != 0)):
        for first, last in _runs(path.has_slipped[start:stop]):
            low = max(start, start + first - _MOST_DOUBTFUL_ROWS)
            high = min(stop, start + last + _MOST_DOUBTFUL_ROWS)
            # A row cannot be right if its target belongs to a slipped one.
            low = min(low, start + first + path.offsets[start + first])
            high = max(high, start + last + path.offsets[start + last - 1])
            # One more row goes on each side, since a joined or a split line is half right.
            affected[max(0, low - 1) : high + 1] = True
    return affected


def _new_targets(path: _Path, affected: np.ndarray) -> np.ndarray:
    """Return the line of each row's target, or -1 if the row must go."""
    rows = np.arange(len(affected))
    offsets = np.where(affected, path.offsets, 0)
    is_steady = path.is_sure & (offsets != 0)
    for step in (-1, 1):
        neighbours = (rows + step).clip(0, len(rows) - 1)
        is_steady &= path.is_sure[neighbours] & (offsets[neighbours] == offsets)
    targets = rows + offsets
    is_steady &= (targets >= 0) & (targets < len(rows))
    # A target that two sources claim stays only with the one on its own line.
    claims = np.bincount(targets[is_steady | ~affected], minlength=len(rows))
    is_steady[is_steady] = claims[targets[is_steady]] == 1
    return np.where(is_steady | ~affected, targets, -1)


def _judge(rows: Sequence[Row], model: LineModel, should_learn: bool) -> _Path:
    src = Lines.of([row[0] for row in rows])
    trg = Lines.of([row[1] for row in rows])
    path = _Path(model, src, trg)
    if should_learn or path.has_slipped.any():
        model.learn(src, trg, *path.pairs())
        path = _Path(model, src, trg)
    return path


def _blocks(rows: Iterable[Row]) -> Iterator[tuple[list[Row], range, int]]:
    """Yield rows with their context, which of them are the block's own, and how many came before them all."""
    rows = iter(rows)
    held: list[Row] = []
    before = 0
    start = 0
    while True:
        held += islice(rows, _BLOCK_ROWS)
        # The last block is not left too small to learn from.
        held += (more := list(islice(rows, 2 * _CONTEXT)))
        if len(more) < 2 * _CONTEXT:
            yield held, range(start, len(held)), before
            return
        yield held, range(start, len(held) - _CONTEXT), before
        before += len(held) - 2 * _CONTEXT
        held = held[-2 * _CONTEXT :]
        start = _CONTEXT


def without_drift(rows: Iterable[Row], on_slip: Callable[[Slip], None], tally: Tally) -> Iterator[Row]:
    """Yield the rows, with slipped stretches realigned. Rows that stay in doubt are dropped, and counted as `DRIFT`."""
    model = LineModel()
    slip: Slip | None = None
    for number, (block, own, before) in enumerate(_blocks(rows)):
        if len(block) < _FEWEST_ROWS:
            yield from block
            return
        path = _judge(block, model, should_learn=number % _BLOCKS_FOR_A_LEXICON == 0)
        affected = _affected(path)
        targets = _new_targets(path, affected)
        done = own.start
        for first, last in _runs(affected[own.start : own.stop]):
            stretch = range(own.start + first, own.start + last)
            yield from block[done : stretch.start]
            done = stretch.stop
            if slip and slip.last_line < before + stretch.start:
                on_slip(slip)
                slip = None
            slip = slip or Slip(before + stretch.start + 1, 0, _usual_offset(path, stretch), 0, 0)
            slip.last_line = before + stretch.stop
            for row in stretch:
                if targets[row] < 0:
                    slip.dropped += 1
                    tally.count(DRIFT, block[row])
                else:
                    slip.realigned += 1
                    yield [block[row][0], block[targets[row]][1]]
        yield from block[done : own.stop]
    if slip:
        on_slip(slip)


def doubtful_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows that may lie in a slip which was too short or too faint to be mended, or beside one."""
    model = LineModel()
    offsets = np.arange(-_NEAR, _NEAR + 1)
    for number, (block, own, _) in enumerate(_blocks(rows)):
        if len(block) < _FEWEST_ROWS:
            return
        src = Lines.of([row[0] for row in block])
        trg = Lines.of([row[1] for row in block])
        places = np.arange(len(block))
        if number % _BLOCKS_FOR_A_LEXICON == 0:
            model.learn(src, trg, places, places)
        probabilities = _probabilities(model.log_odds(src, trg, places, offsets), offsets, _WARY_SWITCH)
        has_slipped = probabilities[:, :-1][:, offsets != 0].sum(1) > _WARY_DOUBT
        is_doubtful = np.convolve(has_slipped, np.ones(3), "same") > 0
        yield from (block[row] for row in np.flatnonzero(is_doubtful).tolist() if row in own)


def _usual_offset(path: _Path, stretch: range) -> int:
    slipped = np.flatnonzero(path.has_slipped)
    # A stretch that a block's end cuts off may have its slipped rows beyond that.
    distances = np.maximum(stretch.start - slipped, slipped - stretch[-1]).clip(min=0)
    offsets, counts = np.unique(path.offsets[slipped[distances == distances.min()]], return_counts=True)
    return int(offsets[np.where(offsets, counts, 0).argmax()])
