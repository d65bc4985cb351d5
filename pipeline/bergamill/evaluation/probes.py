"""Make the sentences with which the release checks try a model: dev sentences, each with a token put into it.

These tokens have forms and words of their own, and training is barred from making any of them.
"""

import random
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import Literal, NamedTuple

from bergamill.config.languages import language
from bergamill.data.copying.conventions import NumberStyle, foreign_names, shared_names
from bergamill.data.copying.tokens import is_reserved
from bergamill.text.words import word_spans

Kind = Literal["number", "placeholder", "url", "name", "foreign-word"]
_WORDS = (
    "account", "amount", "archive", "author", "blog", "city", "count", "date", "docs", "download", "email", "event",
    "example", "file", "folder", "forum", "help", "index", "item", "label", "library", "link", "login", "message",
    "name", "news", "number", "order", "page", "path", "price", "project", "search", "shop", "size", "status",
    "support", "title", "total", "user", "value", "version", "weather", "wiki",
)  # fmt: skip


class Probe(NamedTuple):
    source: str
    token: str


def _number(rng: random.Random) -> str:
    digits = rng.randint(4, 6)
    return str(rng.randrange(10 ** (digits - 1), 10**digits))


def _placeholder(rng: random.Random) -> str:
    name = rng.choice(_WORDS)
    if rng.random() < 0.25:
        name += "_" + rng.choice(_WORDS)
    printf = f"%{rng.randint(1, 9)}${rng.choice('sd')}"
    return rng.choice(
        [f"%({name})s", f"%({name})d", f"{{{name}}}", f"{{{{{name}}}}}", f"{{{rng.randrange(99)}}}", printf]
    )


def _url(rng: random.Random) -> str:
    host, folder, page = rng.sample(_WORDS, 3)
    start = rng.choice(["https://", "https://", "https://www.", "http://"])
    path = rng.choice(["", f"/{page}", f"/{page}", f"/{folder}/{page}", f"/{page}?id={rng.randrange(1000)}"])
    return f"{start}{host}.{rng.choice(['com', 'org', 'net', 'eu'])}{path}"


def _reserved(make: Callable[[], str]) -> str:
    """Draw until the token is one that training never makes."""
    token = make()
    while not is_reserved(token):
        token = make()
    return token


def with_token(sentence: str, token: str, has_spaces: bool, rng: random.Random) -> str:
    """Put the token before any word but the first, or after the last."""
    words = [(start, end) for start, end in word_spans(sentence) if sentence[start].isalnum()]
    # A token beside a number could be read as a part of it.
    places = [
        start
        for start, _ in words[1:]
        if (sentence[start - 1] == " " or not has_spaces)
        and not any(char.isdigit() for char in sentence[max(0, start - 2) : start + 1])
    ]
    last_word = sentence.rstrip(".!?。")
    if not places or (rng.randrange(len(places) + 1) == 0 and last_word[-1:].isalpha()):
        return f"{last_word} {token}{sentence[len(last_word) :]}"
    place = rng.choice(places)
    return f"{sentence[:place].rstrip()} {token} {sentence[place:]}"


def with_no_break_space(sentence: str, rng: random.Random) -> str:
    place = rng.choice([index for index, char in enumerate(sentence) if char == " "])
    return f"{sentence[:place]}\u00a0{sentence[place + 1 :]}"


def with_quotation(sentence: str, has_spaces: bool, rng: random.Random) -> str:
    """Put quotation marks around the sentence, or around up to four of its words."""
    opening, closing = rng.choice([('"', '"'), ("“", "”")])
    words = sentence.split(" ") if has_spaces else list(sentence)
    start = rng.randrange(len(words))
    end = start + rng.randint(1, 4)
    if rng.random() < 0.3:
        start, end = 0, len(words)
    gap = " " if has_spaces else ""
    return gap.join([*words[:start], opening + gap.join(words[start:end]) + closing, *words[end:]])


def make_probes(kind: Kind, sentences: Sequence[str], src: str, trg: str, count: int, seed: int = 0) -> list[Probe]:
    """Return `count` probes of one kind. There are none for names if the target language does not copy names."""
    rng = random.Random(f"{kind} {seed}")
    names = shared_names(src, trg)
    if kind == "name" and not names:
        return []
    style = NumberStyle.of(src, sentences)
    makers: dict[Kind, Callable[[], str]] = {
        "number": lambda: _reserved(lambda: style.write(_number(rng))),
        "placeholder": lambda: _reserved(lambda: _placeholder(rng)),
        "url": lambda: _reserved(lambda: _url(rng)),
        "name": lambda: rng.choice(names),
        "foreign-word": lambda: rng.choice(rng.choice(foreign_names(src, trg))),
    }
    probes = []
    for sentence in islice(cycle(rng.sample(sentences, len(sentences))), count):
        token = makers[kind]()
        probes.append(Probe(with_token(sentence, token, language(src).has_spaces, rng), token))
    return probes
