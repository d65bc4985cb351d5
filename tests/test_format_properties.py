"""Any pairs, written in each format as its usual tools write it, are read back the same."""

import json

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bergamill.text.spelling import tidy
from office_files import WORKBOOK_WRITERS, libreoffice_document, word_document
from packing import parquet, zipped
from writers import (
    MESSAGE_WRITERS,
    SIDE_WRITERS,
    by_key,
    catalogue,
    in_order,
    jsonl,
    moses,
    table,
    tmx,
    tsv,
    xliff_1,
    xliff_2,
)

# What means something in one format or another.
SYNTAX = [*" \"',;|&<>\\{}[]#%:=@?!*.-", '""', "&amp;", "\\n", "\xa0", "]]>", "-->", " ||| "]
PIECES = st.characters(exclude_categories=("C",)) | st.sampled_from(SYNTAX)
# A text has a word in it, and may start and end with anything.
TEXTS = st.builds(
    lambda start, end: tidy(f"{''.join(start)}word{''.join(end)}"),
    st.lists(PIECES, max_size=6),
    st.lists(PIECES, max_size=6),
)
PAIR_LISTS = st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=6)
HEADER = ("en", "de")


def examples(count):
    # Shrinking a failure would take minutes, and the examples are short as they are.
    return settings(
        suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=count, phases=["generate"]
    )


WRITERS = {
    "csv": lambda pairs: table([HEADER, *pairs]),
    "csv with semicolons": lambda pairs: table([HEADER, *pairs], delimiter=";"),
    "csv from pandas": lambda pairs: pd.DataFrame(pairs, columns=HEADER).to_csv(),
    "tsv from a spreadsheet": lambda pairs: table([HEADER, *pairs], delimiter="\t"),
    "jsonl": jsonl,
    "json": lambda pairs: json.dumps([{"en": en, "de": de} for en, de in pairs], indent=2, ensure_ascii=False),
    "tmx": tmx,
    "xliff 1.2": xliff_1,
    "xliff 2.0": xliff_2,
    "po": lambda pairs: str(catalogue(pairs)),
    "moses": lambda pairs: zipped(moses(pairs)),
}


@pytest.mark.parametrize("form", WRITERS)
@examples(25)
@given(pairs=PAIR_LISTS)
def test_one_file(read, form, pairs):
    assert read(WRITERS[form](pairs)) == pairs


@examples(25)
@given(pairs=PAIR_LISTS)
def test_tsv_without_quoting(read, pairs):
    # Quotes around a whole cell may be a spreadsheet's, and only the user can say that they are not.
    has_quoted_cell = any(text.startswith('"') for pair in pairs for text in pair)

    assert read(tsv(pairs), quoting=False if has_quoted_cell else None) == pairs


@pytest.mark.parametrize("write", [parquet, lambda pairs: catalogue(pairs).to_binary()], ids=["parquet", "mo"])
@examples(4)
@given(pairs=PAIR_LISTS)
def test_binary_files(read, write, pairs):
    assert sorted(read(write(pairs))) == sorted(pairs)


@pytest.mark.parametrize("writer", WORKBOOK_WRITERS)
@examples(10)
@given(pairs=PAIR_LISTS)
def test_workbooks(read, writer, pairs):
    assert read(WORKBOOK_WRITERS[writer]({"Sheet1": [HEADER, *pairs]})) == pairs


@pytest.mark.parametrize("suffix", [*SIDE_WRITERS, *MESSAGE_WRITERS])
@examples(25)
@given(pairs=PAIR_LISTS)
def test_a_file_for_each_language(read, suffix, pairs):
    sides = in_order(pairs, suffix) if suffix in SIDE_WRITERS else by_key(pairs, suffix)

    assert read(sides, f"app.[LANG].{suffix}") == pairs


@pytest.mark.parametrize("write", [word_document, libreoffice_document])
@examples(4)
@given(texts=st.lists(TEXTS, min_size=1, max_size=6))
def test_documents(read, write, texts):
    # Two documents, since import would split mono text into sentences.
    found = read(dict.fromkeys(("en", "de"), write(texts)), "a.[LANG].doc")

    assert [text.split() for text, _ in found] == [text.split() for text in texts]
