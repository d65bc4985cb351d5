"""Split a paragraph of any script into sentences.

ICU proposes the boundaries. A doubtful one is passed over: two sentences on one line are still good training
text, and half a sentence is not. Lengths are in UTF-8 bytes, which say about as much in every script.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import regex
from icu4py.breakers import SentenceBreaker

from bergamill.config.languages import language

# A shorter piece, such as "Yes." or "1.", stays with its neighbour.
_SHORTEST_SENTENCE = 12
# ICU finds no boundary in Thai, in Tibetan or in text without capitals. A longer piece is cut by plainer rules.
_LONGEST_SENTENCE = 450
# A character takes four bytes at most.
_SURELY_SHORT = _LONGEST_SENTENCE // 4
_SHORTEST_CUT_PIECE = 100
_LONGEST_ABBREVIATION = 5
# A line with no such mark before its last character is one sentence. Greek asks with a semicolon.
# Every line is searched, and `re` does that several times as fast as `regex`.
_SENTENCE_MARKS = regex.findall(r"[\p{Sentence_Terminal};]", "".join(map(chr, range(0x10000))))
_FINAL_MARK = re.compile(f"[{''.join(_SENTENCE_MARKS)}].")
_TITLES = "prof|rev|gen|sen|rep|gov|capt|col|sra|проф|акад|доц|ген|тов"
_NO_VOWEL = "[b-df-hj-np-tv-xz]{2,4}|[бвгджзклмнпрстфхцчшщ]{2,4}"
# An initial, an ordinal number, letters with stops between them, or a short word without a vowel, as in "Mrs."
_ABBREVIATION = regex.compile(
    rf"(?:^|[\s(])(?:\p{{Cased}}|\d\d?|(?:\p{{L}}\p{{L}}?\.)+\p{{L}}\p{{L}}?|{_NO_VOWEL}|ул|им|{_TITLES})\.$",
    regex.IGNORECASE,
)
# In a script without capitals: the word before a stop, and the marks with which such scripts end their sentences.
_UNCASED_WORD = regex.compile(r"(?:\p{Lo}[\p{M}\u200c\u200d]*)+(?=\.$)")
_OWN_FULL_STOP = re.compile("[।॥۔።။។。]")
_SYLLABLE = regex.compile(r"\X")
_THAI = regex.compile(r"\p{Thai}")
_TAMIL = regex.compile(r"\p{Tamil}")
# Many sentences of Gujarati, Hindi and Punjabi end with one of these, which are as short as an initial.
_SHORT_COPULAS = {"છે", "है", "हैं", "था", "थी", "थे", "ਹੈ"}
_LONGEST_UNCASED_ABBREVIATION = 4
# A quotation that ends with no space after it goes on into its sentence, as in 「行く。」と言った。
_ENDS_IN_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}]$")
_AFTER_MARK = re.compile(r"(?<=[.!?;…།༎] )")
_AFTER_SPACE = re.compile(r"(?<= )")


def _size(text: str) -> int:
    return len(text.encode())


def _uncased_last_word(text: str) -> str:
    end = text.rstrip()[-40:]
    word = None if end[-2:].isascii() else _UNCASED_WORD.search(end)
    return word[0] if word else ""


def _is_uncased_abbreviation(word: str, segment: str, following: str, has_own_stop: bool) -> bool:
    """Say whether a word before a stop is an initial or a title, in a script that has no capitals to show it."""
    syllables = len(_SYLLABLE.findall(word))
    # Thai has stops only in abbreviations.
    if _THAI.match(word) or (syllables <= _LONGEST_UNCASED_ABBREVIATION and has_own_stop):
        return True
    if syllables > 2 or word in _SHORT_COPULAS:
        return False
    if syllables == 1 or _TAMIL.match(word):
        return True
    # An initial of two syllables stands after or before another.
    next_word = following.split()[0]
    return segment.startswith(word) or (next_word.endswith(".") and len(_SYLLABLE.findall(next_word[:-1])) <= 2)


def _is_doubtful_end(segment: str, following: str, has_own_stop: bool) -> bool:
    if not following.isspace() and (word := _uncased_last_word(segment)):
        return not segment[-1].isspace() or _is_uncased_abbreviation(word, segment, following, has_own_stop)
    # As in "ca. 3000" and "Nov. 6".
    if segment.endswith(". ") and following[0].isdigit() and len(segment.split()[-1]) <= _LONGEST_ABBREVIATION:
        return True
    if segment[-1].isspace():
        return bool(_ABBREVIATION.search(segment.rstrip()[-12:]))
    # An ASCII mark with no space after it is inside a name or an address, as in "Yahoo!Mail" or "?q=1".
    return segment[-2:].isascii() or bool(_ENDS_IN_CLOSER.search(segment[-1]))


def _join_doubtful(segments: Sequence[str], is_doubtful: Callable[[str, str], bool]) -> Iterator[str]:
    sentence = ""
    for segment, following in pairwise(segments):
        sentence += segment
        if not is_doubtful(segment, following):
            yield sentence
            sentence = ""
    yield sentence + segments[-1]


def _icu_sentences(text: str, code: str) -> Iterator[str]:
    # ICU's own lists of abbreviations would take 50 times as long, since they are loaded for each text.
    segments = list(SentenceBreaker(text, language(code).base))
    return _join_doubtful(segments, partial(_is_doubtful_end, has_own_stop=bool(_OWN_FULL_STOP.search(text))))


def _join_short(pieces: Iterable[str], shortest: int) -> list[str]:
    """Join each piece that is too short to the next one, or at the end to the one before."""
    joined: list[str] = []
    pending = ""
    for piece in pieces:
        pending += piece
        if _size(pending.strip()) >= shortest:
            joined.append(pending)
            pending = ""
    if not joined:
        return [pending]
    joined[-1] += pending
    return joined


def _is_doubtful_cut(piece: str, following: str, has_own_stop: bool) -> bool:
    return piece.endswith(". ") and bool(following) and _is_doubtful_end(piece, following, has_own_stop)


def _cut_if_long(sentence: str, code: str) -> list[str]:
    if _size(sentence) <= _LONGEST_SENTENCE:
        return [sentence]
    is_doubtful = partial(_is_doubtful_cut, has_own_stop=bool(_OWN_FULL_STOP.search(sentence)))
    pieces = list(_join_doubtful(_AFTER_MARK.split(sentence), is_doubtful))
    if len(pieces) == 1 and not language(code).has_spaces:
        # Such scripts put a space where a sentence or a clause ends.
        pieces = list(_join_doubtful(_AFTER_SPACE.split(sentence), is_doubtful))
    return _join_short(pieces, _SHORTEST_CUT_PIECE)


def may_hold_several(text: str) -> bool:
    """Return False for most lines that are one sentence, and much sooner than `split_sentences` could tell."""
    return _FINAL_MARK.search(text) is not None or (len(text) > _SURELY_SHORT and _size(text) > _LONGEST_SENTENCE)


def split_sentences(text: str, code: str, *, shortest: int = _SHORTEST_SENTENCE) -> list[str]:
    """Return the sentences of one line of text in the language with this code. No character but spaces is lost.

    A sentence of fewer bytes than `shortest` stays with its neighbour.
    """
    if not may_hold_several(text):
        return [text]
    sentences = _join_short(_icu_sentences(text, code), shortest)
    return [piece.strip() for sentence in sentences for piece in _cut_if_long(sentence, code)]
