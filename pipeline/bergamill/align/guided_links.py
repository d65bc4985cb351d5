"""Turn word links into those that a model's attention is taught.

The engine gives a target word the HTML tags of one source word. So a hyperlink on a source word that no target word
follows comes out with no text, and cannot be clicked.
"""

from collections import Counter, defaultdict

from bergamill.align.spans import LinkedPair, Side

# Shorter words are mostly grammar, on which nobody puts a link.
FEWEST_LINKABLE_LETTERS = 4
# How many words from its expected place a target word may stand, to be given to a source word that has none.
_REACH = 3


def _in_text_order(side: Side) -> list[int]:
    return sorted((index for index, (start, end) in enumerate(side.words) if start < end), key=side.words.__getitem__)


def _one_source_each(pair: LinkedPair, linkable: set[int]) -> dict[int, int]:
    """Return the source word that each linked target word follows. Those with the least choice choose first."""
    sources = defaultdict(list)
    for src, trg in pair.links:
        sources[trg].append(src)
    link_counts = Counter(src for src, _ in pair.links)
    follows: dict[int, int] = {}
    followed: set[int] = set()
    for trg in sorted(sources, key=lambda trg: len(sources[trg])):
        follows[trg] = min(sources[trg], key=lambda src: (src not in linkable, src in followed, link_counts[src]))
        followed.add(follows[trg])
    return follows


def with_guided_links(pair: LinkedPair) -> LinkedPair:
    """Link each target word to one source word, and give each linkable source word a nearby one that can be spared."""
    linkable = {src for src, (start, end) in enumerate(pair.src.words) if end - start >= FEWEST_LINKABLE_LETTERS}
    follows = _one_source_each(pair, linkable)
    followers = Counter(follows.values())
    targets = _in_text_order(pair.trg)
    place_of = {trg: place for place, trg in enumerate(targets)}
    linked_places = defaultdict(list)
    for src, trg in pair.links:
        if trg in place_of:
            linked_places[src].append(place_of[trg])

    def can_be_spared(trg: int) -> bool:
        word = pair.trg.word(trg)
        if trg not in follows:
            return word.isalpha()
        src = follows[trg]
        return word.isalpha() and word != pair.src.word(src) and (src not in linkable or followers[src] > 1)

    last_place = -1
    for src in _in_text_order(pair.src):
        places = linked_places[src]
        if src in linkable and not followers[src]:
            expected = places[0] if places else last_place + 1
            nearby = filter(can_be_spared, targets[max(0, expected - _REACH) : expected + _REACH + 1])
            if costs := [(abs(place_of[trg] - expected) + (trg in follows), trg) for trg in nearby]:
                _, trg = min(costs)
                if trg in follows:
                    followers[follows[trg]] -= 1
                follows[trg] = src
                followers[src] += 1
        last_place = max(places, default=last_place)
    return LinkedPair(pair.src, pair.trg, [(src, trg) for trg, src in follows.items()])
