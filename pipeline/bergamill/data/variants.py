"""The `aug-` variants of dev and test sets: the same sentences as people also write them."""

import random
from collections.abc import Callable, Iterable, Sequence

from bergamill.align.spans import LinkedPair, Side
from bergamill.config.languages import Language, language
from bergamill.text import casing
from bergamill.text.sampling import reservoir
from bergamill.text.spelling import tidy
from bergamill.text.streams import Row
from bergamill.text.words import count_words
from bergamill.toolchain.opustrainer import modified

_SEED = 1111
_SHORT_PAIRS = 400
_TYPO_KINDS = (
    "char_swap", "missing_char", "extra_char", "nearby_char", "similar_char", "skipped_space", "random_space",
    "repeated_char", "unichar",
)  # fmt: skip
_MODIFIERS = {"upper": "UpperCase", "title": "TitleCase", "punct": "RemoveEndPunct", "noise": "Noise"}
_CASE_CHANGES = {"UpperCase": casing.upper, "TitleCase": casing.title}
_MIX_RATE = 0.05


def chosen(pairs: Iterable[Row], modifier: str | None, src: str) -> Iterable[Row]:
    """Return the pairs that a variant is made from."""
    if modifier != "short":
        return pairs
    short = (pair for pair in pairs if count_words(pair[0], language(src).has_spaces) <= 2)
    return reservoir(short, _SHORT_PAIRS, _SEED)


def with_inline_noise(pair: Row, rng: random.Random) -> Row:
    """Add noise after a name, number or mark that both sides share, where its place is certain, or else at the end."""
    src = Side.of(pair[0])
    trg = Side.of(pair[1])
    src_words, trg_words = ([side.text[slice(*span)] for span in side.words] for side in (src, trg))
    shared = [(i, j) for i, word in enumerate(src_words) for j, other in enumerate(trg_words) if word == other]
    for links in (shared, [(len(src_words) - 1, len(trg_words) - 1)]):
        noisy = LinkedPair(src, trg, links).with_inline_noise(rng)
        if noisy.src != src:
            break
    return noisy.src.text, noisy.trg.text


def _modifiers(modifier: str, source: Language, rng: random.Random) -> list[dict[str, float]]:
    """Return OpusTrainer's modifiers for a variant. The first key of each is its name, with its probability."""
    if modifier in _MODIFIERS:
        return [{_MODIFIERS[modifier]: 1}]
    if modifier == "typos":
        kinds = rng.sample(_TYPO_KINDS, 4)
        return [{"Typos": 1} | {kind: int(kind in kinds) for kind in _TYPO_KINDS}]
    if not modifier.startswith("mix"):
        return []
    names = ["RemoveEndPunct"]
    if source.has_case and modifier == "mix":
        names += ["UpperCase", "TitleCase"]
    if source.has_typos:
        names.append("Typos")
    return [{name: _MIX_RATE} for name in [*names, "Noise"]]


def _recased(pair: Row, change: Callable[[str, str], str], src: str, trg: str) -> Row:
    return [change(pair[0], src), change(pair[1], trg)]


def variant(pairs: Sequence[Row], modifier: str, src: str, trg: str = "") -> list[Row]:
    """Return the pairs as an `aug-` variant changes them. Capitals follow each side's language."""
    rng = random.Random(_SEED)
    for_opustrainer = []
    for options in _modifiers(modifier, language(src), rng):
        name, rate = next(iter(options.items()))
        if name in _CASE_CHANGES:
            pairs = [_recased(pair, _CASE_CHANGES[name], src, trg) if rng.random() < rate else pair for pair in pairs]
        else:
            for_opustrainer.append(options)
    changed = modified(pairs, for_opustrainer, _SEED) if for_opustrainer else pairs
    rows = (list(map(tidy, row)) for row in changed)
    noisy_share = {"inline-noise": 0.5}.get(modifier, 0.1 if modifier.startswith("mix") else 0)
    return [with_inline_noise(row, rng) if rng.random() < noisy_share else row for row in rows if all(row)]
