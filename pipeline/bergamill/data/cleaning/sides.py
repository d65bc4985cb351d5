"""The rules that judge one side of a corpus, by its language's script and limits."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby

import regex

from bergamill.config.data_options import Limits
from bergamill.config.languages import language
from bergamill.data.cleaning import identification
from bergamill.text.words import count_words

log = logging.getLogger(__name__)
Texts = Sequence[str]
# Takes a side's texts and the other side's, and says which pass.
Check = Callable[[Texts, Texts], list[bool]]
_WIKI_CSS = ".mw-parser-output"
_OPENERS = "\"'“„«»‘‚(¿¡「『"
_INNER_MARK = re.compile(r"(?<=\w)['’·-](?=\w)")
_WORD = re.compile(r"\w+")
_BEYOND_FIRST_PLANE = {"Hani", "Adlm", "Cakm", "Rohg", "Osge", "Hmng", "Hmnp", "Plrd", "Wcho", "Gong", "Gonm", "Goth"}
_CHINESE_CONVERSIONS = {"Hans": "t2s", "Hant": "s2t"}


@cache
def alphabet(scripts: tuple[str, ...]) -> str | None:
    """The inside of a character class for `re`, which is several times as fast as `regex` with properties."""
    properties = "".join(rf"\p{{Script_Extensions={script}}}" for script in scripts)
    try:
        letter = regex.compile(rf"[[{properties}\u02bb\u02bc]&&\p{{L}}]|[\p{{M}}\u200c\u200d]", regex.VERSION1)
    except regex.error:
        return None
    # `re` looks characters of the first plane up in a table, but tries the ranges of the others one by one.
    plane = [*range(0x10000), *(range(0x10000, 0x32400) if _BEYOND_FIRST_PLANE.intersection(scripts) else ())]
    points = list(map(ord, letter.findall("".join(map(chr, plane)))))
    runs = ([point for _, point in run] for _, run in groupby(enumerate(points), lambda item: item[1] - item[0]))
    return "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs) if scripts else None


class SideRules:
    def __init__(self, code: str, limits: Limits) -> None:
        self.language, self.limits = language(code), limits

    def checks(self) -> Iterator[tuple[str, Check]]:
        skip, code = self.limits.skip, self.language.code
        yield "length", self._length
        if self.language.has_spaces:
            yield "long-word", self._word_length
        yield "wiki", lambda texts, _: [_WIKI_CSS not in text for text in texts]
        if letters := alphabet(self.language.scripts):
            self._letters, self._others = re.compile(f"[{letters}]+"), re.compile(f"[^ {letters}]")
            yield "letters", self._enough_letters
        elif "letters" not in skip:
            log.warning("The alphabet of %s is not known, so the letters rule does not check it.", code)
        if self.language.script in _CHINESE_CONVERSIONS:
            yield "script", self._right_characters
        if "language" not in skip:
            if identification.accepted_labels(code):
                yield "language", self._right_language
            else:
                log.warning("The language identifier does not know %s, so the language rule does not check it.", code)

    def _length(self, texts: Texts, _: Texts) -> list[bool]:
        fewest, most = self.limits.min_words, self.limits.max_words
        if self.language.has_spaces:
            return [fewest <= text.count(" ") + 1 <= most for text in texts]
        return [fewest <= count_words(text, has_spaces=False) <= most for text in texts]

    def _word_length(self, texts: Texts, _: Texts) -> list[bool]:
        most = self.limits.max_word_length
        return [len(text) <= most or max(map(len, text.split())) <= most for text in texts]

    def _enough_letters(self, texts: Texts, others: Texts) -> list[bool]:
        # So few characters are not letters, in most lines, that neither share can be too low.
        of_words, of_characters = 1 - self.limits.min_letter_words, 1 - self.limits.min_letters
        counts = zip(map(len, map(self._others.findall, texts)), (text.count(" ") for text in texts), strict=True)
        return [
            (strays <= of_words * (spaces + 1) and strays <= of_characters * (len(text) - spaces))
            or self._counted_letters(text)
            or self._counted_letters(self._without_shared_names(text, other))
            for text, other, (strays, spaces) in zip(texts, others, counts, strict=True)
        ]

    def _counted_letters(self, text: str) -> bool:
        words = _INNER_MARK.sub("", text).split()
        own = sum(len(found) for word in words for found in self._letters.findall(word))
        if not self.language.has_spaces:
            # One such character is worth three letters of a name in another script.
            return 0 < 3 * own >= self.limits.min_letters * (sum(map(len, words)) + 2 * own)
        starts = sum(bool(self._letters.match(word.lstrip(_OPENERS))) for word in words)
        return starts >= self.limits.min_letter_words * len(words) and 0 < own >= self.limits.min_letters * sum(
            map(len, words)
        )

    def _without_shared_names(self, text: str, other: str) -> str:
        """A name in a foreign script that the other side has too, as in `Откройте Firefox Developer Edition`."""
        shared = {word for word in _WORD.findall(other) if word.isalpha() and not self._letters.match(word)}
        return _WORD.sub(lambda word: "" if word[0] in shared else word[0], text) if shared else text

    def _right_characters(self, texts: Texts, _: Texts) -> list[bool]:
        """Each conversion also changes some sound text, so the one that changes less shows the script."""
        own, other = (
            _converter(name) for name in sorted(_CHINESE_CONVERSIONS.values(), reverse=self.language.script == "Hans")
        )
        return [_changes(text, own(text)) <= _changes(text, other(text)) for text in texts]

    def _right_language(self, texts: Texts, _: Texts) -> list[bool]:
        accepted = {None, *identification.accepted_labels(self.language.code)}
        return [label in accepted for label in identification.clear_languages(texts)]


@cache
def _converter(name: str) -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC(name).convert


def _changes(text: str, converted: str) -> int:
    return sum(map(str.__ne__, text, converted))


def in_script(texts: Texts, code: str) -> Texts:
    """Chinese in the wanted characters. A source can be converted without harm; a target would read oddly."""
    conversion = _CHINESE_CONVERSIONS.get(language(code).script)
    return list(map(_converter(conversion), texts)) if conversion else texts
