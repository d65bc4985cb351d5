"""Turn the entries of a word list into pairs, with one word or phrase on each side."""

import re
from itertools import product

from bergamill.data.cleaning.escapes import unescape
from bergamill.text.spelling import tidy_spaces
from bergamill.text.streams import Row

# As in "bank (of a river)", "Haus {n}", "talo <n>" and "Aster [bot.]".
_NOTE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>|（[^（）]*）")
_SEPARATOR = re.compile(r"[;；؛፤|]|\s/\s")
_SENSE_NUMBER = re.compile(r"(?:^|\s)[1-9][.)]\s")
# The comma of "1,000" separates nothing.
_COMMA = re.compile(r"(?<!\d),|,(?!\d)|[，、،]")
# The ending of another form, as in "amigo, -a" and "niño/a".
_ENDING = re.compile(r"[-~][^\W\d]{1,3}")
_SLASHED_ENDING = re.compile(r"(?<=[^\W\d]{4})/(?:-[^\W\d]{1,5}|[^\W\d]{1,2})$")
# As in "po s." and "Haus n. pl.".
_PART_OF_SPEECH = re.compile(r"(?: (?:[a-z]|adj|adv|conj|interj|num|prep|pron|pl|sg|tr|intr|vt|vi)\.)+$")
_SENTENCE_ENDS = tuple(".!?。！？؟")
_MAX_HEADWORD_WORDS = 3
# Each side's alternatives are paired with all of the other's, so their number needs a bound.
MAX_ALTERNATIVES = 20


def _alternatives(text: str) -> list[str]:
    """Return the words or phrases that one side lists, without its notes and the numbers of its senses."""
    # The semicolon that ends an escape separates nothing.
    text = unescape(text)
    text = tidy_spaces(_NOTE.sub("", text)) or text
    # A number elsewhere is part of the phrase, as in "der 1. Mai".
    if text.startswith(("1. ", "1) ")) and re.search(r"\s2[.)]\s", text):
        text = _SENSE_NUMBER.sub(";", text)
    return _distinct(_SEPARATOR.split(text))


def _distinct(parts: list[str]) -> list[str]:
    stripped = (part.strip() for part in parts)
    return list(dict.fromkeys(part for part in stripped if part))


def _is_headword(text: str) -> bool:
    return len(text.split()) <= _MAX_HEADWORD_WORDS and not _COMMA.search(text) and not text.endswith(_SENTENCE_ENDS)


def _split_at_commas(own: list[str], other: list[str]) -> list[str]:
    """Read commas as separators only opposite a bare headword. Opposite "Yes, please." they are punctuation."""
    if not all(map(_is_headword, other)):
        return own
    return _distinct([part for text in own for part in _COMMA.split(text)])


def _without_grammar(alternatives: list[str]) -> list[str]:
    """Return the words without their parts of speech and other forms' endings. An entry for an affix stays."""
    words = [_SLASHED_ENDING.sub("", _PART_OF_SPEECH.sub("", text)) for text in alternatives]
    return _distinct([word for word in words if not _ENDING.fullmatch(word)] or words)


def entry_pairs(entry: Row) -> list[Row]:
    """Return each translation in an entry as a pair: `house`, `talo; koti` gives two."""
    sources = _without_grammar(_alternatives(entry[0]))
    targets = _without_grammar(_alternatives(entry[1]))
    split_sources = _without_grammar(_split_at_commas(sources, targets))
    split_targets = _without_grammar(_split_at_commas(targets, sources))
    return list(product(split_sources[:MAX_ALTERNATIVES], split_targets[:MAX_ALTERNATIVES]))
