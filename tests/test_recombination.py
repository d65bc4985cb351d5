"""Joined pairs keep their links."""

import random

from bergamill.align.links import parse_links
from bergamill.align.spans import LinkedPair, Side
from bergamill.config.settings import Languages
from bergamill.nmt.train.recombination import join_pairs

ENGLISH_GERMAN = Languages(src="en", trg="de")


def pair(src, trg, links="0-0 1-1"):
    return LinkedPair(Side.of(src), Side.of(trg), parse_links(links))


def linked_words(each):
    return [(each.src.word(src), each.trg.word(trg)) for src, trg in each.links if each.src.word(src)]


def test_statements_become_clauses_and_only_a_name_keeps_its_capital(monkeypatch):
    monkeypatch.setattr("bergamill.nmt.train.recombination._SHARE_AS_CLAUSES", 1)
    pairs = [pair("Now we go.", "Nun gehen wir."), pair("Tom sleeps.", "Tom schläft."), pair("We eat.", "Wir essen.")]
    pairs.append(pair("Can we sing?", "Können wir singen?"))

    (joined,) = join_pairs(pairs, 1, ENGLISH_GERMAN, random.Random(0))

    assert joined.src.text == "Now we go, Tom sleeps, we eat, Can we sing?"
    assert joined.trg.text == "Nun gehen wir, Tom schläft, wir essen, Können wir singen?"
    assert linked_words(joined)[2:6] == [("Tom", "Tom"), ("sleeps", "schläft"), ("we", "wir"), ("eat", "essen")]


def test_some_statements_stay_sentences():
    joined = join_pairs([pair("We eat.", "Wir essen.")] * 40, 1, ENGLISH_GERMAN, random.Random(0))

    assert any("eat. We" in each.src.text and "essen. Wir" in each.trg.text for each in joined)


def test_a_script_without_spaces_gets_none():
    pairs = [pair("Cats sleep!", "猫が寝る！", "0-0"), pair("Dogs run.", "犬が走る。", "0-0")]

    (joined,) = join_pairs(pairs, 1, Languages(src="en", trg="ja"), random.Random(0))

    assert (joined.src.text, joined.trg.text) == ("Cats sleep! Dogs run.", "猫が寝る！犬が走る。")
    assert linked_words(joined) == [("Cats", "猫"), ("Dogs", "犬")]


def test_long_sentences_are_not_joined():
    pairs = [pair("word " * 24 + "end", "Wort " * 24 + "Ende")] * 3

    assert join_pairs(pairs, 1, ENGLISH_GERMAN, random.Random(0)) == pairs
