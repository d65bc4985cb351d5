"""The `aug-` variants of dev and test sets: the same sentences as people also write them."""

import random
from collections.abc import Iterable, Sequence

from bergamill.align.spans import LinkedPair, Side
from bergamill.config.languages import language
from bergamill.text.sampling import reservoir
from bergamill.text.streams import Row, one_line
from bergamill.text.words import count_words
from bergamill.toolchain.opustrainer import modified

_SEED = 1111
_SHORT_PAIRS = 400
_TYPO_KINDS = (
    "char_swap", "missing_char", "extra_char", "nearby_char", "similar_char", "skipped_space", "random_space",
    "repeated_char", "unichar",
)  # fmt: skip
_MODIFIERS = {"upper": "UpperCase", "title": "TitleCase", "punct": "RemoveEndPunct", "noise": "Noise"}


def chosen(pairs: Iterable[Row], modifier: str | None, src: str) -> Iterable[Row]:
    """The pairs that a variant is made from."""
    if modifier != "short":
        return pairs
    short = (pair for pair in pairs if count_words(pair[0], language(src).has_spaces) <= 2)
    return reservoir(short, _SHORT_PAIRS, _SEED)


def with_inline_noise(pair: Row, rng: random.Random) -> Row:
    """After a name, number or mark that both sides share, where the place is certain; or else at the end."""
    src, trg = Side.of(pair[0]), Side.of(pair[1])
    src_words, trg_words = ([side.text[slice(*span)] for span in side.words] for side in (src, trg))
    shared = [(i, j) for i, word in enumerate(src_words) for j, other in enumerate(trg_words) if word == other]
    for links in (shared, [(len(src_words) - 1, len(trg_words) - 1)]):
        noisy = LinkedPair(src, trg, links).with_inline_noise(rng)
        if noisy.src != src:
            break
    return noisy.src.text, noisy.trg.text


def variant(pairs: Sequence[Row], modifier: str, src: str) -> list[Row]:
    rng, source = random.Random(_SEED), language(src)
    modifiers: list[dict[str, float]] = []
    if modifier in _MODIFIERS:
        modifiers = [{_MODIFIERS[modifier]: 1}]
    elif modifier == "typos":
        kinds = rng.sample(_TYPO_KINDS, 4)
        modifiers = [{"Typos": 1} | {kind: int(kind in kinds) for kind in _TYPO_KINDS}]
    elif modifier.startswith("mix"):
        cased = ["UpperCase", "TitleCase"] if source.has_case and modifier == "mix" else []
        modifiers = [{name: 0.05} for name in ["RemoveEndPunct", *cased, *["Typos"] * source.has_typos, "Noise"]]
    noisy_share = {"inline-noise": 0.5}.get(modifier, 0.1 if modifier.startswith("mix") else 0)
    rows = ([one_line(text) for text in row] for row in (modified(pairs, modifiers, _SEED) if modifiers else pairs))
    return [with_inline_noise(row, rng) if rng.random() < noisy_share else row for row in rows if all(row)]
