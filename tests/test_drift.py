"""Finding where one side of a line-aligned corpus has slipped."""

import gzip
import random
from itertools import cycle, islice

import pytest

from bergamill.config.schema import HeldOut
from bergamill.config.settings import HoldOutSettings
from bergamill.data.aligning.drift import DRIFT, without_drift
from bergamill.data.held_out import choose, hold_out
from bergamill.text.streams import read_rows, write_rows
from bergamill.text.tally import Tally
from harness import shared


def corpus(code="fi"):
    sides = (gzip.decompress(shared(f"flores/dev.{side}.gz").read_bytes()).decode() for side in ("en", code))
    return list(zip(*map(str.splitlines, sides), strict=True))


def slipped(pairs, start, stop, offset):
    """Move the targets of a stretch down, and lose the last of them."""
    targets = [trg for _, trg in pairs]
    targets[start:stop] = [""] * offset + targets[start : stop - offset]
    return [(src, trg) for (src, _), trg in zip(pairs, targets, strict=True)]


def mend(rows):
    slips = []
    tally = Tally()
    kept = list(map(tuple, without_drift(rows, slips.append, tally)))
    assert len(kept) + tally[DRIFT] == len(rows)
    assert tally[DRIFT] == sum(slip.dropped for slip in slips)
    return kept, slips


@pytest.mark.parametrize(("code", "offset"), [("fi", 1), ("zh", 1), ("ru", 3), ("de", 60)])
def test_a_slipped_stretch_is_realigned_and_reported(code, offset):
    pairs = corpus(code)

    kept, (slip,) = mend(slipped(pairs, 300, 500, offset))

    assert set(kept) <= set(pairs)
    assert len(kept) >= len(pairs) - offset - 12
    assert (slip.first_line, slip.last_line, slip.offset) == (
        pytest.approx(300, abs=6),
        pytest.approx(500, abs=6),
        offset,
    )
    assert "below their sources" in str(slip)


def test_a_corpus_that_has_slipped_almost_from_its_start():
    pairs = corpus()[:400]
    rows = [(src, trg) for trg, src in slipped([pair[::-1] for pair in pairs], 20, 400, 1)]

    kept, (slip,) = mend(rows)

    assert set(kept) <= set(pairs)
    assert (slip.offset, slip.last_line) == (-1, 400)
    assert slip.realigned > 370


def test_a_slip_across_blocks_is_one_slip(monkeypatch):
    monkeypatch.setattr("bergamill.data.aligning.drift._BLOCK_ROWS", 200)
    pairs = corpus() + corpus()[::-1]

    kept, (slip,) = mend(slipped(pairs, 400, 1500, 2))

    assert set(kept) <= set(pairs)
    assert slip.realigned > 1085


def test_clean_noisy_and_repetitive_corpora_are_left_alone():
    rng = random.Random(0)
    pairs = corpus()
    noisy = [(src, rng.choice(pairs)[1] if rng.random() < 0.4 else trg) for src, trg in pairs]
    unrelated = [(src, rng.choice(pairs)[1]) for src, _ in pairs]
    by_length = sorted(pairs, key=lambda pair: len(pair[0]))
    odd = [("", ""), ("\0", "\ud800 😀"), ("ก" * 5000, "あ" * 5000)] * 20

    for rows in (pairs, noisy, unrelated, by_length, pairs[:1] * 100, odd, pairs[:3], []):
        assert mend(rows) == (rows, [])


def test_an_endless_corpus_is_streamed():
    pairs = corpus()

    assert list(islice(without_drift(cycle(pairs), print, Tally()), 5)) == pairs[:5]


def test_a_slip_too_short_to_be_mended_is_kept_out_of_the_held_out_sets(tmp_path):
    pairs = corpus("zh")
    rows = list(pairs)
    for start in range(20, len(rows) - 20, 40):
        rows[start : start + 2] = [(pairs[start][0], pairs[start + 1][1]), (pairs[start + 1][0], pairs[start][1])]
    write_rows(tmp_path / "corpus.tsv", mend(rows)[0])
    settings = HoldOutSettings(src="en", role="test", held_out=HeldOut(size=500))
    chosen = choose(read_rows(tmp_path / "corpus.tsv"), 1, HeldOut(size=int(0.05 * len(rows))), has_spaces=True)

    hold_out(settings=settings, corpora=[tmp_path / "corpus.tsv"], pairs=tmp_path / "test.tsv")

    held_out = set(map(tuple, read_rows(tmp_path / "test.tsv")))
    assert set(chosen) - set(pairs)
    assert held_out <= set(chosen) & set(pairs)
    assert len(held_out) > 0.7 * len(chosen)
