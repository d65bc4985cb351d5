"""The augmentations that OpusTrainer cannot do: those that need word links, a language's rules, or pieces."""

import random
import re
from collections import Counter
from collections.abc import Sequence

from bergamill.align.links import parse_links
from bergamill.align.spans import LinkedPair, Side
from bergamill.config.schema import Augmentation
from bergamill.config.settings import Languages, TrainSettings
from bergamill.data.copying.conventions import quotation_marks
from bergamill.data.copying.insertion import TokenInserter, link_shared_tokens
from bergamill.data.copying.quoting import with_quotation
from bergamill.data.copying.tokens import TokenMaker
from bergamill.nmt.batches import Example
from bergamill.nmt.train.recombination import join_pairs
from bergamill.text import casing
from bergamill.text.placeholders import find_verbatim

_DIGITS = re.compile(r"\d+")


def linked_pair(fields: list[str]) -> LinkedPair:
    """Read a line of the feed: a linked pair, with or without its changed texts in front, or a pair of noise."""
    if len(fields) == 2:
        src, trg = map(Side.of, fields)
        links = [(word, word) for word in range(len(src.words))] if src == trg else []
        return LinkedPair(src, trg, links)
    old_src, old_trg, written_links = fields[-3:]
    original = LinkedPair(Side.of(old_src), Side.of(old_trg), parse_links(written_links))
    return original.changed_to(fields[0], fields[1])


def _tokens(text: str) -> list[str]:
    return _DIGITS.findall(text) + [found.text for found in find_verbatim(text)]


def _undo_damage_to_tokens(fields: list[str]) -> list[str]:
    """Return a line as it was if a typo fell in a number, placeholder or address. It would teach a wrong copy."""
    was_changed = len(fields) > 3
    if was_changed and _tokens(fields[0]) != _tokens(fields[2]):
        return fields[2:]
    return fields


def _recase(pair: LinkedPair, rates: Augmentation, languages: Languages, rng: random.Random) -> LinkedPair:
    draw = rng.random()
    if draw >= rates.upper_case + rates.title_case:
        return pair
    change = casing.upper if draw < rates.upper_case else casing.title
    return pair.changed_to(change(pair.src.text, languages.src), change(pair.trg.text, languages.trg))


def _with_no_break_space(pair: LinkedPair, rng: random.Random) -> LinkedPair:
    """Make one space of the source a no-break space. A joint vocabulary does not fold it if the target writes it."""
    text = pair.src.text
    spaces = [index for index, char in enumerate(text) if char == " "]
    if not spaces:
        return pair
    at = rng.choice(spaces)
    return LinkedPair(Side(f"{text[:at]}\u00a0{text[at + 1 :]}", pair.src.words), pair.trg, pair.links)


def _joined(
    rows: list[list[str]], rates: Augmentation, languages: Languages, rng: random.Random, tally: Counter[str]
) -> list[LinkedPair]:
    pairs = [pair for pair in map(linked_pair, rows) if pair.links_in_range]
    if len(pairs) < len(rows):
        tally["links-out-of-range"] += len(rows) - len(pairs)
    return join_pairs(pairs, rates.joining, languages, rng)


def augmented_pairs(
    lines: list[str], settings: TrainSettings, rng: random.Random, tally: Counter[str]
) -> list[LinkedPair]:
    """Read the feed's lines, join some, and add inline noise, made-up tokens and capitals."""
    rows = [line.split("\t") for line in lines]
    rates = settings.augmentation
    languages = settings.pair or Languages(src="", trg="")
    guided = settings.options.guided_alignment_weight > 0
    insert_tokens = None
    if rates.copying:
        rows = [_undo_damage_to_tokens(fields) for fields in rows]
        maker = TokenMaker([(fields[0], fields[1]) for fields in rows], languages.src, languages.trg, rng)
        insert_tokens = TokenInserter(maker, languages.src, languages.trg, rng)
    trg_marks = quotation_marks(fields[1] for fields in rows) if rates.quoting else ('"', '"')
    items: Sequence[LinkedPair | list[str]] = _joined(rows, rates, languages, rng, tally) if rates.joining else rows

    pairs = []
    for item in items:
        gets_noise = rng.random() < rates.inline_noise
        gets_tokens = insert_tokens is not None and rng.random() < rates.copying
        gets_quotation = rates.quoting > 0 and rng.random() < rates.quoting
        if isinstance(item, LinkedPair):
            pair = item
        elif guided or gets_noise or gets_tokens or gets_quotation:
            pair = linked_pair(item)
        else:
            # Finding its words takes time, and nothing will ask for them.
            pair = LinkedPair(Side(item[0], []), Side(item[1], []), [])
        if not pair.links_in_range:
            tally["links-out-of-range"] += 1
            continue
        if rates.copying and pair.links:
            pair = link_shared_tokens(pair, (languages.src, languages.trg))
        if gets_noise:
            pair = pair.with_inline_noise(rng)
        if insert_tokens and gets_tokens:
            pair = insert_tokens(pair)
        if gets_quotation:
            pair = with_quotation(pair, trg_marks, rng)
        pair = _recase(pair, rates, languages, rng)
        if rates.no_break_space and rng.random() < rates.no_break_space:
            pair = _with_no_break_space(pair, rng)
        pairs.append(pair)
    return pairs


def with_stutter(example: Example, rng: random.Random) -> Example:
    """Repeat a few target pieces, as a model does when it loops. It reads the repeats, and learns what follows them.

    A model that has only seen good targets takes its own repeat as a reason for another.
    """
    if len(example.trg) < 2:
        return example
    end = rng.randrange(1, len(example.trg))
    length = min(end, rng.choice([1, 1, 2, 2, 3, 4]))
    repeats = example.trg[end - length : end] * rng.choice([1, 2, 2])
    links = [(src, trg if trg < end else trg + len(repeats)) for src, trg in example.links]
    trg = example.trg[:end] + repeats + example.trg[end:]
    return Example(example.src, trg, links, unscored=range(end, end + len(repeats)))
