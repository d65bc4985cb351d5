"""The rules that judge one side of a corpus, by its language's script and limits."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby

import numpy as np
import regex

from bergamill.config.data_options import Limits
from bergamill.config.languages import language
from bergamill.data.cleaning import chinese, encoding, identification
from bergamill.data.cleaning.language_rule import LanguageRule
from bergamill.text.character_sets import CharacterSet
from bergamill.text.locales import base_language
from bergamill.text.placeholders import blank_verbatim
from bergamill.text.words import count_words

log = logging.getLogger(__name__)
Texts = Sequence[str]
# Takes a side's texts and the other side's, and says which rows pass.
Check = Callable[[Texts, Texts], list[bool]]
_WIKI_CSS = ".mw-parser-output"
_SPACE = CharacterSet(" ")
_ZERO_WIDTH_SPACE = "\u200b"
_FIRST_PLANE = "".join(map(chr, range(0x10000)))
_MARK = r"[\p{P}´`]"
# Punctuation counts neither for nor against a text. Apostrophes and colons are letters in many small languages.
_PUNCTUATION = re.compile(f"[{re.escape(''.join(regex.findall(_MARK, _FIRST_PLANE)))}]")
# More than this many for each word are no longer the punctuation of a sentence.
_MOST_MARKS_A_WORD = 4
# Tibetan ends each syllable with this dot.
_TSHEG = "\u0f0b"
_WORD = re.compile(r"\w+")
_BEYOND_FIRST_PLANE = {"Hani", "Adlm", "Cakm", "Rohg", "Osge", "Hmng", "Hmnp", "Plrd", "Wcho", "Gong", "Gonm", "Goth"}
# A character of a script without spaces counts for this many letters of a name in another script.
_UNSPACED_LETTER_WEIGHT = 3
_FOREIGN_CHARACTERS_IF_NOT_MANDARIN = 2


@cache
def alphabet(scripts: tuple[str, ...]) -> str:
    """Return the scripts' letters and marks in Unicode's order, or an empty string if the scripts are not known."""
    if not scripts:
        return ""
    properties = "".join(rf"\p{{Script_Extensions={script}}}" for script in scripts)
    try:
        letter = regex.compile(rf"[[{properties}\u02bb\u02bc]&&\p{{L}}]|[\p{{M}}\u200c\u200d]", regex.VERSION1)
    except regex.error:
        return ""
    # `re` looks characters of the first plane up in a table, but tries the ranges of the others one by one.
    end = 0x32400 if _BEYOND_FIRST_PLANE.intersection(scripts) else 0x10000
    return "".join(letter.findall("".join(map(chr, range(end)))))


def _character_class(letters: str) -> str:
    """Return a class of the letters. With it, `re` is several times as fast as `regex` is with Unicode properties."""
    ranges = []
    # Within a run of consecutive characters, the code point and the index grow together.
    for _, run in groupby(enumerate(letters), lambda item: ord(item[1]) - item[0]):
        characters = [character for _, character in run]
        ranges.append(f"{characters[0]}-{characters[-1]}")
    return f"[{''.join(ranges)}]"


class LetterRule:
    """Passes a text if enough of its words and of its characters are in its language's alphabet."""

    def __init__(self, letters: str, has_spaces: bool, limits: Limits) -> None:
        self._letters = re.compile(_character_class(letters) + "+")
        self._letter_set = CharacterSet(letters)
        self._has_spaces = has_spaces
        self._limits = limits

    def __call__(self, texts: Texts, others: Texts) -> list[bool]:
        letters = self._letter_set.count_in(texts)
        spaces = _SPACE.count_in(texts)
        characters = np.fromiter(map(len, texts), np.int64, len(texts)) - spaces
        non_letters = characters - letters
        # Most lines have so few other characters that neither share can be too low, wherever they stand.
        few_for_words = non_letters <= (1 - self._limits.min_letter_words) * (spaces + 1)
        few_for_characters = non_letters <= (1 - self._limits.min_letters) * characters
        passed = few_for_words & few_for_characters
        for index in np.flatnonzero(~passed).tolist():
            passed[index] = self._passes_when_counted(texts[index], others[index])
        return passed.tolist()

    def _passes_when_counted(self, text: str, other: str) -> bool:
        if self._has_enough_letters(text):
            return True
        # Placeholders and addresses are in no language, and they are most of a message such as `%1$s of %2$s`.
        text = blank_verbatim(text).replace(_ZERO_WIDTH_SPACE, "")
        return self._has_enough_letters(self._without_shared_names(text, other))

    def _has_enough_letters(self, text: str) -> bool:
        bare = _PUNCTUATION.sub("", text)
        words = bare.split()
        letters = len("".join(self._letters.findall(bare)))
        if not letters:
            return False
        other_characters = sum(map(len, words)) - letters
        most_marks = _MOST_MARKS_A_WORD * (len(words) if self._has_spaces else letters)
        if len(text) - len(bare) > most_marks:
            other_characters += len(text) - len(bare)
        if not self._has_spaces:
            weighted = _UNSPACED_LETTER_WEIGHT * letters
            return weighted >= self._limits.min_letters * (weighted + other_characters)
        letter_words = len(list(filter(self._letters.match, words)))
        if letter_words < self._limits.min_letter_words * len(words):
            return False
        return letters >= self._limits.min_letters * (letters + other_characters)

    def _without_shared_names(self, text: str, other: str) -> str:
        """Remove words in a foreign script that the other side has too, as in `Откройте Firefox Developer Edition`."""
        shared = {word for word in _WORD.findall(other) if word.isalpha() and not self._letters.match(word)}
        if not shared:
            return text
        return _WORD.sub(lambda word: "" if word[0] in shared else word[0], text)


def _is_not_empty(texts: Texts, _: Texts) -> list[bool]:
    return list(map(bool, texts))


def _has_no_wiki_css(texts: Texts, _: Texts) -> list[bool]:
    return [_WIKI_CSS not in text for text in texts]


class SideRules:
    """The rules for the texts of one language."""

    def __init__(self, code: str, limits: Limits) -> None:
        self.language = language(code)
        self.limits = limits

    def checks(self, sample: Texts) -> Iterator[tuple[str, Check]]:
        """Yield each rule that can judge the language, with its name. Warn of those that cannot."""
        skip = self.limits.skip
        code = self.language.code
        yield "empty", _is_not_empty
        yield "encoding", encoding.has_lost_nothing
        if self.language.script == "Mymr" and base_language(code) == "my":
            yield "encoding", encoding.is_not_zawgyi
        yield "length", self._has_right_length
        if self.language.has_spaces:
            yield "long-word", self._has_no_long_word
        yield "wiki", _has_no_wiki_css
        if letters := alphabet(self.language.scripts):
            yield "letters", LetterRule(letters, self.language.has_spaces, self.limits)
        elif "letters" not in skip:
            log.warning("The alphabet of %s is not known, so the letters rule does not check it.", code)
        if self.language.script in chinese.SCRIPTS:
            yield "script", self._has_right_script
        if "language" not in skip:
            if identification.accepted_labels(code):
                yield "language", LanguageRule(code, sample)
            else:
                log.warning("The language identifier does not know %s, so the language rule does not check it.", code)

    def _has_right_length(self, texts: Texts, _: Texts) -> list[bool]:
        fewest = self.limits.min_words
        most = self.limits.max_words
        if self.language.has_spaces:
            return [fewest <= text.count(" ") + 1 <= most for text in texts]
        spaced = (text.replace(_ZERO_WIDTH_SPACE, " ").replace(_TSHEG, " ") for text in texts)
        return [fewest <= count_words(text, has_spaces=False) <= most for text in spaced]

    def _has_no_long_word(self, texts: Texts, _: Texts) -> list[bool]:
        most = self.limits.max_word_length
        return [len(text) <= most or max(map(len, text.split())) <= most for text in texts]

    def _has_right_script(self, texts: Texts, _: Texts) -> list[bool]:
        # OpenCC knows Mandarin. Cantonese has common characters that it takes for simplified ones.
        allowance = 0 if base_language(self.language.code) == "zh" else _FOREIGN_CHARACTERS_IF_NOT_MANDARIN
        return [chinese.is_in_script(text, self.language.script, allowance) for text in texts]
