"""Make up the tokens that a model learns to copy. They are built from the corpus's own words, digits and letters."""

import random
import re
import string
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bergamill.data.copying.conventions import FOREIGN_SCRIPTS, NumberStyle, shared_names, third_scripts
from bergamill.text.hashing import hash64

_LETTERS = re.compile(r"[^\W\d_]{3,12}")
_SAMPLED_LINES = 1000
# The parts of a syllable. The more often one is listed, the more often it is drawn.
_ONSETS = [*"bcdfghjklmnpqrstvwxyz", *"bcdghklmnprst" * 2, *[""] * 5, "ch", "sh", "th", "br", "kr", "tr", "st", "ph"]
_VOWELS = [*"aaaeeioou" * 5, "y", "ai", "ou", "ia", "ee", "oo", "ie", "ua", "au", "ei"]
_CODAS = [*[""] * 36, *"nnnnrrrlllssmtkdgzxvh", "ng", "nd", "ck", "tt", "ll", "sk", "rg", "ff"]
_ACCENTED = {"a": "áäåã", "e": "éèë", "i": "íï", "o": "óöø", "u": "úü", "c": "çčć", "n": "ñń", "s": "šş", "l": "ł"}
_TOP_DOMAINS = ["com", "com", "com", "org", "org", "net", "io", "edu", "gov", "info", "co.uk"]
_EXTENSIONS = ["html", "php", "pdf", "txt", "png", "jpg", "json", "py", "js", "csv", "zip", "xml"]
_EMOJI_RANGES = [(0x1F600, 0x1F64F), (0x1F600, 0x1F64F), (0x1F300, 0x1F5FF), (0x1F900, 0x1F9FF), (0x2600, 0x27BF)]
_SYMBOLS = "©®™→←•★✓§¶†°±×|~^=+#*"
# W is a word, N a digit, and C one of printf's conversions.
_PLACEHOLDER_FORMS = {
    "%C": 3, "%N$C": 2, "%.Nf": 0.5, "%0Nd": 0.3, "%N": 0.5, "%(W)C": 5, "{N}": 2.5, "{NN}": 0.5, "{}": 0.3, "{W}": 4,
    "{{W}}": 4, "{{ W }}": 1, "${W}": 1, "%{W}": 0.5, "{ $W }": 0.5, "$W": 0.3,
}  # fmt: skip
# One token in this many is left to the release checks, by its hash.
_RESERVED_ONE_IN = 16


class Token(NamedTuple):
    """A token as the source and the target write it. The two differ only in digits and separators."""

    src: str
    trg: str


def is_reserved(token: str) -> bool:
    """Say whether training never makes this token, so that a check can use it. Those as short as `%s` are all made."""
    return len(token) > 3 and hash64(token) % _RESERVED_ONE_IN == 0


class TokenMaker:
    """Draws tokens of every kind for one pair of languages."""

    def __init__(self, pairs: Sequence[tuple[str, str]], src: str, trg: str, rng: random.Random) -> None:
        self._rng = rng
        self._src_style = NumberStyle.of(src, (pair[0] for pair in pairs))
        self._trg_style = NumberStyle.of(trg, (pair[1] for pair in pairs))
        self._real_names = frozenset(shared_names(src, trg))
        sample = pairs[:_SAMPLED_LINES]
        # Each word counts once, or most of them would be articles.
        src_words = sorted({word.lower() for pair in sample for word in _LETTERS.findall(pair[0])})
        trg_words = sorted({word.lower() for pair in sample for word in _LETTERS.findall(pair[1])})
        self._words = src_words + trg_words
        self._ascii_words = [word for word in src_words if word.isascii()]
        self._writes_latin = len(self._ascii_words) > len(src_words) / 10
        self._third_scripts = third_scripts(src, trg)
        self._kinds: dict[Callable[[], Token], float] = {
            self.number: 28,
            self.placeholder: 17,
            self.url: 10,
            self.email: 2,
            self.code: 4,
            self.symbol: 3,
            self.foreign_word: 12,
        }
        if self._real_names and self._words:
            self._kinds[self.name] = 45

    def draw(self) -> Token:
        """Return a token of any kind, but none that the release checks use."""
        (make,) = self._rng.choices(list(self._kinds), list(self._kinds.values()))
        token = make()
        while is_reserved(token.src) or not self._real_names.isdisjoint(token.src.split()):
            token = make()
        return token

    def _digits(self, count: int) -> str:
        """Return digits in which runs, as in 4711 and 5000, are common. Those are the hardest to copy."""
        digits = self._rng.choice("123456789")
        while len(digits) < count:
            digits += digits[-1] if self._rng.random() < 0.2 else self._rng.choice("00123456789")
        return digits

    def number(self) -> Token:
        """Return an integer, a decimal, a percentage, a time, a date or a range."""
        rng = self._rng
        form = rng.choices(["integer", "grouped", "decimal", "compound"], [76, 6, 8, 10])[0]
        if form == "compound":
            hour_or_day = rng.randint(1, 23)
            written = rng.choice(
                [
                    f"{hour_or_day}:{rng.randrange(60):02}",
                    f"{rng.randint(1900, 2099)}-{rng.randint(1, 12):02}-{hour_or_day:02}",
                    f"{self._digits(rng.randint(1, 4))}{rng.choice('-/')}{self._digits(rng.randint(1, 4))}",
                    f"{self._digits(2)}%",
                    f"{rng.choice('#$€')}{self._digits(rng.randint(1, 4))}",
                ]
            )
            return Token(self._src_style.with_digits(written), self._trg_style.with_digits(written))
        if form == "grouped":
            written = f"{int(self._digits(rng.randint(4, 7))):,}"
        elif form == "decimal":
            written = f"{rng.randrange(10 ** rng.randint(1, 3))}.{self._digits(rng.randint(1, 2))[::-1]}"
        else:
            written = self._digits(rng.choices(range(1, 10), [2, 4, 6, 8, 6, 5, 3, 1, 1])[0])
        return Token(self._src_style.write(written), self._trg_style.write(written))

    def _syllables(self, count: int) -> str:
        return "".join(self._rng.choice(part) for _ in range(count) for part in (_ONSETS, _VOWELS, _CODAS))

    def _spliced(self, words: Sequence[str], parts: int) -> str:
        """Return the start of one word with the ends of others."""
        spliced = self._rng.choice(words)[: self._rng.randint(2, 5)]
        for _ in range(parts - 1):
            spliced += self._rng.choice(words)[-self._rng.randint(2, 4) :]
        return spliced

    def _sometimes_accented(self, letter: str) -> str:
        return self._rng.choice(_ACCENTED.get(letter, letter)) if self._rng.random() < 0.02 else letter

    def _one_name(self) -> str:
        if self._writes_latin and self._rng.random() < 0.6:
            letters = self._syllables(self._rng.choice([1, 2, 2, 2, 2, 3, 3, 3, 4]))
            return "".join(map(self._sometimes_accented, letters)).capitalize()
        return self._spliced(self._words, self._rng.choice([2, 2, 3])).capitalize()

    def name(self) -> Token:
        """Return one or two capitalised words that no language has."""
        name = self._one_name()
        if self._rng.random() < 0.2:
            name += " " + self._one_name()
        return Token(name, name)

    def foreign_word(self) -> Token:
        """Return a word in a script that neither language has."""
        rng = self._rng
        script = rng.choice(self._third_scripts)
        length = rng.randint(1, 5) if script == "Hani" else rng.randint(2, 11)
        word = "".join(rng.choices(FOREIGN_SCRIPTS[script][1], k=length))
        if rng.random() < 0.6:
            word = word.capitalize()
        return Token(word, word)

    def _word(self) -> str:
        """Return an ASCII word. Many are real, since a model must learn not to translate those inside a token."""
        draw = self._rng.random()
        if not self._ascii_words or draw < 0.2:
            return self._syllables(self._rng.randint(1, 2))
        if draw < 0.4:
            return self._spliced(self._ascii_words, 2)
        return self._rng.choice(self._ascii_words)

    def _identifier(self) -> str:
        if self._rng.random() < 0.7:
            return self._word()
        first = self._word()
        second = self._word()
        return self._rng.choice([f"{first}_{second}", f"{first}_{second}", first + second.capitalize(), first + second])

    def placeholder(self) -> Token:
        """Return a placeholder of printf, Python, Java, Qt, Mustache, Ruby, Fluent or a shell."""
        (form,) = self._rng.choices(list(_PLACEHOLDER_FORMS), list(_PLACEHOLDER_FORMS.values()))
        fillers = {
            "W": self._identifier,
            "N": lambda: self._rng.choice("0011122334567895"),
            "C": lambda: self._rng.choice("ssssssdddfS@"),
        }
        placeholder = re.sub("[WNC]", lambda slot: fillers[slot[0]](), form)
        return Token(placeholder, placeholder)

    def _host(self) -> str:
        rng = self._rng
        host = self._word()
        if rng.random() < 0.25:
            host += rng.choice(".-") + self._word()
        country = "".join(rng.choices(string.ascii_lowercase, k=2))
        return f"{host}.{rng.choice([*_TOP_DOMAINS, country, country, country])}"

    def url(self) -> Token:
        """Return a web address, which may have a path and a query."""
        rng = self._rng
        url = rng.choices(["https://", "https://www.", "http://", "http://www.", "www."], [10, 3, 2, 1, 2])[0]
        url += self._host()
        for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3])):
            url += (
                "/"
                + rng.choices(
                    [self._word(), self._digits(rng.randint(1, 4)), f"{self._word()}{rng.choice('-_')}{self._word()}"],
                    [6, 2, 1],
                )[0]
            )
        if url.count("/") > 2:
            key = rng.choice([self._word(), "".join(rng.choices(string.ascii_lowercase, k=rng.randint(1, 2)))])
            value = rng.choice([self._word(), self._digits(rng.randint(1, 4))])
            endings = ["", f"?{key}={value}", f".{rng.choice(_EXTENSIONS)}", "/", f"#{value}"]
            url += rng.choices(endings, [12, 4, 2, 1, 0.5])[0]
        return Token(url, url)

    def email(self) -> Token:
        """Return an e-mail address."""
        user = self._rng.choice([self._word(), f"{self._word()}.{self._word()}", self._word() + self._digits(2)])
        address = f"{user}@{self._host()}"
        return Token(address, address)

    def code(self) -> Token:
        """Return a file name, a path, a call, a flag, a handle, a version or a serial number."""
        rng = self._rng
        capitals = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 3)))
        code = rng.choice(
            [
                f"{self._identifier()}.{rng.choice(_EXTENSIONS)}",
                f"/{self._word()}/{self._word()}",
                f"{self._identifier()}()",
                f"{self._word()}_{self._word()}",
                f"`{self._identifier()}`",
                rng.choice(["--", "@", "#"]) + self._word(),
                f"{rng.choice(['', 'v'])}{rng.randrange(20)}.{rng.randrange(20)}.{rng.randrange(20)}",
                f"{capitals}{rng.choice(['', '-'])}{self._digits(rng.randint(1, 5))}",
            ]
        )
        return Token(code, code)

    def symbol(self) -> Token:
        """Return an emoji or another symbol."""
        symbol = self._rng.choice(_SYMBOLS)
        if self._rng.random() < 0.75:
            symbol = chr(self._rng.randint(*self._rng.choice(_EMOJI_RANGES)))
        return Token(symbol, symbol)
