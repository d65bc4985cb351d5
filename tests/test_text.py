import bz2
import gzip
import lzma
import os
import signal
import time
from collections import Counter
from concurrent.futures.process import BrokenProcessPool

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from bergamill.errors import UserError
from bergamill.text.parallel import Workers, ordered_map
from bergamill.text.sampling import sample_rows
from bergamill.text.selection import above_worst, best_of_each_key
from bergamill.text.streams import read_lines, read_rows, write_rows
from bergamill.text.words import icu_spans, word_spans


def test_only_lf_ends_a_line(tmp_path):
    rows = [["a\rb", "c\u2028d"], ["e\x85f", ""]]
    write_rows(tmp_path / "a.tsv.zst", rows)

    assert list(read_rows(tmp_path / "a.tsv.zst")) == rows


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_rows(tmp_path / "a.tsv", [["old"]])

    with pytest.raises(ValueError, match="holds a tab"):
        write_rows(tmp_path / "a.tsv", [["new"], ["a\tb"]])

    assert [path.read_text() for path in tmp_path.iterdir()] == ["old\n"]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstandard.compress])
def test_joined_archives_are_read_whole_and_a_cut_off_one_is_an_error(tmp_path, compress):
    path, part = tmp_path / "text", compress(b"".join(b"line %d\n" % n for n in range(5000)))
    path.write_bytes(part + part)
    assert len(list(read_lines(path))) == 10_000

    path.write_bytes(part + part[: len(part) // 2])
    with pytest.raises(UserError, match="cut off"):
        list(read_lines(path))


def test_a_sample_has_its_size_keeps_the_order_and_favours_no_part():
    rows = [[f"{n:05}"] for n in range(20_000)]

    sample = list(sample_rows(rows, 2000, seed=1))

    assert (len(sample), sample) == (2000, sorted(sample))
    assert sample == list(sample_rows(rows, 2000, seed=1))
    assert all(420 < count < 580 for count in Counter(int(n) // 5000 for (n,) in sample).values())
    assert list(sample_rows(rows[:5], 10, seed=1)) == rows[:5]


def test_the_best_score_of_a_key_wins_and_the_first_wins_a_tie():
    lines = [(1, 0.5), (2**64 - 1, 0.7), (1, 0.9), (2**64 - 1, 0.7)]

    assert list(best_of_each_key(lines)) == [False, True, True, False]
    assert list(best_of_each_key([])) == []


def test_exactly_the_worst_are_cut_even_among_ties():
    assert list(above_worst([-1, -3, -2, -2, -0.5], 2)) == [True, False, True, False, True]


def test_workers_keep_the_order():
    assert list(ordered_map(str, range(50), workers=3)) == list(map(str, range(50)))


def test_workers_are_other_processes():
    with Workers(lambda _: os.getpid(), 2) as pool:
        assert os.getpid() not in set(pool.map(range(100)))


def test_an_item_that_kills_every_worker_fails_only_its_own_call():
    with Workers(lambda n: n or os._exit(1), 1) as pool:
        with pytest.raises(BrokenProcessPool):
            pool.call(0)
        assert pool.call(7) == 7


def test_a_handler_of_sigterm_does_not_keep_workers_alive_when_one_dies():
    earlier = signal.signal(signal.SIGTERM, lambda *_: None)
    start = time.monotonic()
    try:
        with pytest.raises(BrokenProcessPool):
            list(ordered_map(lambda n: time.sleep(0.3 if n else 120) or os._exit(1), range(2), workers=2))
    finally:
        signal.signal(signal.SIGTERM, earlier)

    assert time.monotonic() - start < 60


def test_a_worker_that_raises_or_dies_fails_the_step():
    with pytest.raises(ZeroDivisionError):
        list(ordered_map(lambda n: 1 / (n - 2), range(50), workers=2))
    with pytest.raises(BrokenProcessPool):
        list(ordered_map(lambda n: n == 2 and os._exit(1), range(50), workers=2))


MOSTLY_PLAIN = [*map(chr, range(0x20, 0x180)), *"ΑΡΣώЀѿ“”„«»–—", *"  ..,,::;;'’ab12" * 30]


@given(st.text(st.sampled_from(MOSTLY_PLAIN), max_size=8))
@settings(max_examples=5000)
def test_plain_text_is_cut_as_icu_cuts_it(text):
    assert word_spans(text) == icu_spans(text)


@pytest.mark.parametrize("context", ["a{}b", "1{}2", "a'{0} {0}’a {0}. {0}"])
def test_each_latin_greek_or_cyrillic_letter_is_cut_as_icu_cuts_it(context):
    texts = [context.format(chr(code)) for code in [*range(0x20, 0x530), *range(0x1D00, 0x2030)]]

    assert [text for text in texts if word_spans(text) != icu_spans(text)] == []
