"""Build the table by which a vocabulary rewrites text before it cuts it. The table is stored in the .spm file.

SentencePiece replaces the longest key of the table that it finds at each place, and does not look at the result again.
"""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from itertools import chain, groupby, permutations, product
from typing import Literal

import sentencepiece

from bergamill.config.norm_table import read_norm_table
from bergamill.config.settings import VocabSettings
from bergamill.text.spelling import compose

Table = dict[str, str]
# The name of a rule that SentencePiece has built in, or a table of our own.
Rule = str | Table

_BUILT_IN = ("nmt_nfkc", "nfkc", "identity")
# No later character has a decomposition.
_LAST_CODE_POINT = 0x2FFFF
# What `nmt_nfkc` does besides NFKC. It leaves the soft hyphen and the word joiner in, which only split a word's pieces.
_REMOVED = [*map(chr, range(0x01, 0x20)), *map(chr, range(0x7F, 0xA0)), "\u00ad", "\u2060"]
_READ_AS_SPACE = "\u061c\u1680\u200b\u200c\u200e\u200f\ufeff\ufffd"
# No model can write these. The last is SentencePiece's own mark for a space.
_ALWAYS_A_SPACE = "\t\n\f\r\x85\u2028\u2029▁"
_USUAL_SHARE_OF_LINES = 0.01
_SAMPLED_LINES = 50_000
_LISTED_LETTERS = 64
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_HALF_WIDTH_KANA = "".join(map(chr, range(0xFF66, 0xFF9E)))
_HALF_WIDTH_VOICING_MARKS = "\uff9e\uff9f"
_SERBIAN_CYRILLIC = "абвгдђежзијклљмнњопрстћуфхцчџш"
_SERBIAN_LATIN = "a,b,v,g,d,đ,e,ž,z,i,j,k,l,lj,m,n,nj,o,p,r,s,t,ć,u,f,h,c,č,dž,š"


@cache
def _changed_by(form: Literal["NFD", "NFKC"]) -> list[str]:
    """Return the characters that a Unicode normal form does not leave as they are."""
    return [char for char in map(chr, range(_LAST_CODE_POINT + 1)) if not unicodedata.is_normalized(form, char)]


def _decompose(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _pairs_of_marks() -> Iterator[str]:
    """Yield every two marks of one script, such as Arabic's shadda and a vowel, which people type in either order."""
    marks = filter(unicodedata.combining, map(chr, range(0x1000)))
    for _, block in groupby(marks, lambda mark: ord(mark) // 0x80):
        yield from map("".join, permutations(block, 2))


@cache
def _canonical_spellings() -> list[str]:
    """Return the ways to write each letter with up to two marks, and each Hangul syllable."""
    letters = _changed_by("NFD")
    spellings = [*letters, *_pairs_of_marks()]
    marks_of_base: dict[str, set[str]] = {}
    for parts in map(_decompose, letters):
        spellings += [parts, compose(parts[:-1]) + parts[-1]]
        marks_of_base.setdefault(parts[0], set()).update(filter(unicodedata.combining, parts[1:]))
    # Not every such pair has a character: Yoruba's é with a dot below becomes ẹ with an accent.
    for base, marks in marks_of_base.items():
        for first, second in permutations(sorted(marks), 2):
            spellings += [base + first + second, compose(base + first) + second]
    return spellings


def _canonical_table(form: Literal["NFC", "NFD"]) -> Table:
    normalized = ((text, unicodedata.normalize(form, text)) for text in _canonical_spellings())
    return {text: result for text, result in normalized if result != text}


@cache
def _folds() -> Table:
    """Return the plain form of each character that has one, such as `fi` for the ligature."""
    folds = {}
    for char in _changed_by("NFKC"):
        if unicodedata.is_normalized("NFC", char):
            # Without the space, 3½ would be read as 31 halves.
            space = " " if unicodedata.decomposition(char).startswith("<fraction>") else ""
            folds[char] = space + unicodedata.normalize("NFKC", char)
    return folds | dict.fromkeys(_REMOVED, "") | dict.fromkeys(_READ_AS_SPACE, " ")


def foldable_characters(texts: Iterable[str]) -> set[str]:
    """Return those characters of the texts that `corpus_table` would fold unless it is told to keep them."""
    # `re` is fast with one class of the first plane's characters, and slow with many ranges beyond it.
    first_plane = "".join(char for char in _folds() if ord(char) <= 0xFFFF)
    candidates = re.compile(f"[{re.escape(first_plane)}\U00010000-\U0010ffff]")
    found = set(chain.from_iterable(candidates.findall(compose(text)) for text in texts))
    return found & _folds().keys()


def corpus_table(kept: Set[str]) -> Table:
    """Return a table that composes text, and folds every character that has a plain form but for those in `kept`."""
    folds = {char: plain for char, plain in _folds().items() if char not in kept}
    folds |= dict.fromkeys(_ALWAYS_A_SPACE, " ")
    fold = str.maketrans(folds)
    table = {text: composed.translate(fold) for text, composed in _canonical_table("NFC").items()} | folds
    for kana, mark in product(_HALF_WIDTH_KANA, _HALF_WIDTH_VOICING_MARKS):
        if kana in folds and mark in folds:
            table[kana + mark] = compose(folds[kana] + folds[mark])
    # Without the sign, 10² would be read as 102.
    for digit, exponent in product(string.digits, _SUPERSCRIPTS):
        if exponent in folds:
            table[digit + exponent] = f"{digit}^{folds[exponent]}"
    return table


def with_plain_spaces_between_words(table: Table, lines: Sequence[str]) -> Table:
    """Return the table, so changed that a special space which it keeps is a plain one between two words.

    There it would make the next word another piece, which a model has hardly seen. It stays where the lines often have
    it so, as Czech does. A table cannot say "unless", so this lists the usual ends and starts of words.
    """
    kept = [char for char in _folds() if unicodedata.category(char) == "Zs" and char not in table]
    rare = [space for space in kept if _share_with(f"[^\\W\\d]{space}[^\\W\\d]", lines) < _USUAL_SHARE_OF_LINES]
    if not rare:
        return table
    words = [word for line in lines[:_SAMPLED_LINES] for word in line.split() if word.isalpha()]
    ends, starts = (Counter(word[place] for word in words if word[place] not in table) for place in (-1, 0))
    commonest = [[char for char, _ in counts.most_common(_LISTED_LETTERS)] for counts in (ends, starts)]
    places = product([*commonest[0], ","], rare, commonest[1])
    return table | {f"{end}{space}{start}": f"{end} {start}" for end, space, start in places}


def _share_with(pattern: str, lines: Sequence[str]) -> float:
    return sum(map(bool, map(re.compile(pattern).search, lines))) / max(1, len(lines))


def _serbian_latin_table() -> Table:
    """Return NFKC's table, with Serbian's Cyrillic letters put into Latin ones."""
    small = dict(zip(_SERBIAN_CYRILLIC, _SERBIAN_LATIN.split(","), strict=True))
    capitals = {cyrillic.upper(): latin.capitalize() for cyrillic, latin in small.items()}
    # Њ is Nj at the start of a name, and NJ beside another capital.
    two_capitals = {
        first + second: (capitals[first] + capitals[second]).upper() for first, second in product(capitals, repeat=2)
    }
    nfkc = dict(sentencepiece.SentencePieceNormalizer(rule_name="nfkc").Decompile())
    return nfkc | small | capitals | two_capitals


def configured_rule(settings: VocabSettings, kept: Set[str]) -> Rule:
    """Return the rule that `spm-norm-rule` asks for. Only `corpus` heeds `kept`."""
    if settings.norm_table:
        return read_norm_table(settings.norm_table)
    name = settings.spm_norm_rule
    if name in _BUILT_IN:
        return name
    if name == "corpus":
        return corpus_table(kept)
    if name == "nfkc_translit_hbs":
        return _serbian_latin_table()
    return _canonical_table("NFD" if name == "nfd" else "NFC")
