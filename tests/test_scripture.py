"""USFM and USX are joined by verse."""

import pytest

from bergamill.data.documents.scripture import Verse
from bergamill.data.documents.verse_pairs import join_verses
from bergamill.errors import UserError
from bergamill.text.tally import Tally
from packing import zipped

ENGLISH = r"""\id GEN English
\h Genesis
\mt1 The first book
\ip An introduction.
\c 1
\s1 The house
\p
\v 1 The \w house|lemma="house"\w* is big\f + \fr 1.1 \ft A note.\f* and old.\x - \xo 1.1 \xt Mat 1.1\x*
\q1 \v 2 The \nd Lord\nd* built it,
\q2 stone by stone.
\s5
\v 3 It has a door.
\s1 The garden
\p \v 4 It has a garden. \v 5 Nobody translated this. \v 6 The dog eats.
"""
GERMAN = """<?xml version="1.0" encoding="utf-8"?>
<usx version="3.0"><book code="GEN" style="id">Deutsch</book><para style="h">Genesis</para>
<chapter number="1" style="c" sid="GEN 1"/><para style="s1">Das Haus</para>
<para style="p"><verse number="1" style="v" sid="GEN 1:1"/>Das Haus ist <char style="add">groß</char><note style="f"
caller="+"><char style="ft">Eine Note.</char></note> und alt.<verse eid="GEN 1:1"/>
<verse number="2-3" style="v"/>Der Herr baute es mit Tür.<verse eid="GEN 1:2-3"/>
<verse number="4a" style="v"/>Es hat <verse number="4b" style="v"/>einen Garten.<verse number="5" style="v"/>
<verse number="6" style="v"/>Der Hund frisst.</para><chapter eid="GEN 1"/></usx>"""
PAIRS = [
    ("The house is big and old.", "Das Haus ist groß und alt."),
    ("The Lord built it, stone by stone. It has a door.", "Der Herr baute es mit Tür."),
    ("It has a garden.", "Es hat einen Garten."),
    ("The dog eats.", "Der Hund frisst."),
]


def test_verses_are_joined_with_merged_ones_and_without_notes_or_markers(read):
    tally = Tally()

    assert read({"en": ENGLISH, "de": GERMAN}, "bible.[LANG]", tally=tally) == PAIRS
    assert tally.samples["unmatched-verse"] == [["Nobody translated this."]]


def test_books_are_matched_by_their_id_and_not_by_their_names(read):
    exodus = "\\id EXO\n\\c 1\n\\p\n\\v 1 They went out.\n"
    english = zipped({"01.usfm": exodus, "02.SFM": ENGLISH, "copr.htm": "<p>Public domain</p>"})

    assert read({"en": english, "de": GERMAN}, "bible.[LANG]") == PAIRS
    with pytest.raises(UserError, match="have no verse in common"):
        read({"en": exodus, "de": GERMAN}, "bible.[LANG]")


def test_a_no_break_space_after_a_marker_loses_no_verse(read):
    assert read({"en": ENGLISH.replace("v 6 ", "v\u00a06\u00a0"), "de": GERMAN}, "bible.[LANG]") == PAIRS


def test_one_translation_is_mono_text(read):
    assert read(GERMAN, "bible.usx", languages=("de",))[:2] == [(PAIRS[0][1],), (PAIRS[1][1],)]


def psalm(lengths):
    return [Verse("PSA", 3, number, number, "a" * length) for number, length in enumerate(lengths, 1)]


LENGTHS = [40, 120, 60, 150, 30, 90, 170, 50]


def test_a_chapter_whose_title_is_a_verse_on_one_side_is_not_joined_by_number():
    joined = join_verses(psalm(LENGTHS), psalm([70, *LENGTHS]))

    assert not joined.pairs
    assert [len(side[0].paragraphs) for side in joined.renumbered] == [8, 9]


def test_a_chapter_that_only_lacks_its_last_verse_is_joined():
    joined = join_verses(psalm(LENGTHS), psalm(LENGTHS[:-1]))

    assert (len(joined.pairs), len(joined.unmatched), joined.renumbered) == (7, 1, ([], []))
