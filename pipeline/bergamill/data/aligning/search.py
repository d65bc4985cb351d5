"""Find the links between two sides.

From each seed, a walk follows the translation both ways, a box at a time. A passage counts only if it is too good
for chance, so unrelated text gets no links. The model learns from the passages, and the search is made again.
At last the boxes between the surest links are aligned in full.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, product, starmap
from typing import NamedTuple

from bergamill.data.aligning import seeds
from bergamill.data.aligning.lattice import Box, Claims, Link, likely_links
from bergamill.data.aligning.model import SEARCH, Model
from bergamill.data.aligning.sides import Side

_BOX = 40
# A link this near a box's far edges may be cut short by them.
_EDGE = 5
# The log odds that a box of unrelated text gets from the many ways to align it.
_CHANCE = 5.0
# No link counts for more, so that a shared line or two make no passage.
_MOST_FOR_A_LINK = 5.0
# The log odds that a passage needs, beyond those of the number of places where it could be.
_SIGNIFICANT = 6.0
# Those that short documents of the same name need.
_NAMED = 3.0
LIKELY = 0.5
_ANCHOR_SPACING = 16
# How far from an anchor the last alignment looks.
_REACH = 100
_MOST_SEARCHES = 4
_REFINEMENTS = 2
_GUESSED_PAIRS = 16
_GUESSED_SENTENCES = 150
_LEAST_PROBABILITY = 0.05
# An encoder reads the links that are at least this likely.
_IN_QUESTION = 0.01


class _Passage(NamedTuple):
    links: list[Link]
    log_odds: float


def _search_box(model: Model, box: Box) -> _Passage:
    if not box.src or not box.trg:
        return _Passage([], 0.0)
    probabilities, log_odds = model.probabilities(box, SEARCH)
    return _Passage(likely_links(probabilities, box, LIKELY), log_odds)


def _ahead(document: range, start: int, is_forward: bool) -> range:
    if is_forward:
        return range(start, min(start + _BOX, document.stop))
    return range(max(start - _BOX, document.start), start)


def _is_clear_of_edge(sentences: range, window: range, document: range, is_forward: bool) -> bool:
    if is_forward:
        return window.stop == document.stop or sentences.stop <= window.stop - _EDGE
    return window.start == document.start or sentences.start >= window.start + _EDGE


def _follows(before: Link, after: Link, slack: int) -> bool:
    return 0 <= after.src.start - before.src.stop <= slack and 0 <= after.trg.start - before.trg.stop <= slack


def _in_runs(links: list[Link]) -> list[Link]:
    """Return the links that touch another."""
    touching = [pair for pair in pairwise(links) if _follows(*pair, slack=0)]
    return list(dict.fromkeys(chain.from_iterable(touching)))


def _walk(model: Model, seed: seeds.Seed, is_forward: bool, found: Claims) -> Iterator[_Passage]:
    """Yield the boxes' links from a seed on, while there are any and most are not among those `found`."""
    i, j = seed
    src = model.src.document_of(i)
    trg = model.trg.document_of(j)
    while True:
        box = Box(_ahead(src, i, is_forward), _ahead(trg, j, is_forward))
        links, log_odds = _search_box(model, box)
        links = [
            link
            for link in links
            if _is_clear_of_edge(link.src, box.src, src, is_forward)
            and _is_clear_of_edge(link.trg, box.trg, trg, is_forward)
        ]
        links = _in_runs(links)
        if log_odds < _CHANCE or not links:
            return
        yield _Passage(links, min(log_odds - _CHANCE, _MOST_FOR_A_LINK * len(links)))
        # Text that is repeated would otherwise be walked once for each two of its copies.
        if sum(not found.src[link.src[0]] or not found.trg[link.trg[0]] for link in links) < len(links) / 4:
            return
        i, j = (links[-1].src.stop, links[-1].trg.stop) if is_forward else (links[0].src.start, links[0].trg.start)


def _passages(model: Model, named: Sequence[Box]) -> Iterator[_Passage]:
    """Yield the passages that are too good for chance. They may overlap."""
    claims = Claims(len(model.src), len(model.trg))
    needed = _needed_log_odds(model)

    def follow(candidates: Iterable[seeds.Seed]) -> Iterator[_Passage]:
        for i, j in candidates:
            if _is_surrounded(claims.src, i) and _is_surrounded(claims.trg, j):
                continue
            steps = [*_walk(model, (i, j), False, claims), *_walk(model, (i, j), True, claims)]
            passage = _Passage([link for step in steps for link in step.links], sum(step.log_odds for step in steps))
            if passage.log_odds > needed:
                for link in passage.links:
                    claims.mark(link)
                yield passage

    yield from follow((box.src[end], box.trg[end]) for box in named for end in (0, -1))
    yield from follow(seeds.by_meaning(model, claims))
    yield from follow(seeds.by_words(model, claims))
    yield from follow(seed for seed in seeds.by_lengths(model) if not _is_surrounded(claims.src, seed[0]))


def _needed_log_odds(model: Model) -> float:
    return _SIGNIFICANT + math.log(len(model.src) * len(model.trg))


def _is_surrounded(claimed: bytearray, sentence: int) -> bool:
    return any(claimed[max(0, sentence - 2) : sentence + 1]) and any(claimed[sentence : sentence + 3])


def _search(model: Model, named: Sequence[Box]) -> list[Link]:
    """Return the likely links of all passages. Where two overlap, as in repeated text, the better one has its way."""
    claims = Claims(len(model.src), len(model.trg))
    links: list[Link] = []
    for passage in sorted(_passages(model, named), key=lambda passage: -passage.log_odds):
        free = list(filter(claims.are_free, passage.links))
        if passage.log_odds * len(free) / len(passage.links) > _needed_log_odds(model):
            links += filter(claims.take, free)
    # Documents of the same name need only be likelier than not, which is all that short ones can be.
    for box in named:
        is_short = max(len(box.src), len(box.trg)) <= _BOX
        if is_short and claims.are_free(Link(*box, 0)):
            passage = _search_box(model, box)
            if passage.log_odds + 2 * SEARCH.gap > min(_NAMED, len(box.src) - 2):
                links += filter(claims.take, passage.links)
    return sorted(links, key=lambda link: link.src.start)


def _diagonals(box: Box) -> Iterator[Link]:
    """Yield runs of three sentences that are as far from both starts, or both ends. The middle is left out."""
    for src, trg in (box, (box.src[::-1], box.trg[::-1])):
        for start in range(0, min(len(src) // 4, len(trg) // 4, _GUESSED_SENTENCES), 3):
            i, j = (min(side[start : start + 3]) for side in (src, trg))
            yield Link(range(i, i + 3), range(j, j + 3), 0)


def _search_by_guess(model: Model, named: Sequence[Box]) -> list[Link]:
    """Search with a lexicon learnt from the diagonals, for sentences that share no word and are all of one length."""
    boxes = named or starmap(Box, product(model.src.documents, model.trg.documents))
    guessed = list(islice((box for box in boxes if min(map(len, box)) > _BOX), _GUESSED_PAIRS))
    if not guessed:
        return []
    guesses = list(chain.from_iterable(map(_diagonals, guessed)))
    model.lexicon.learn(guesses)
    # The lexicon confirms any guess where it was learnt, so only links elsewhere count.
    learnt = Claims(len(model.src), len(model.trg))
    for link in guesses:
        learnt.mark(link)
    links = list(filter(learnt.are_free, _search(model, guessed)))
    return links if len(links) > _BOX / 2 else []


def _anchors(model: Model, links: list[Link]) -> list[Link]:
    """Return the surest link of every few, and at least one of each run that goes on in the same order."""
    runs: list[list[Link]] = []
    for link in links:
        if runs and _goes_on(model, runs[-1], link):
            runs[-1].append(link)
        else:
            runs.append([link])
    return [max(run, key=lambda link: link.probability) for run in runs]


def _goes_on(model: Model, run: list[Link], link: Link) -> bool:
    first = run[0]
    return (
        link.src.start - first.src.start < _ANCHOR_SPACING
        and _follows(run[-1], link, slack=3)
        and link.src.start in model.src.document_of(first.src.start)
        and link.trg.start in model.trg.document_of(first.trg.start)
    )


def _around(side: Side, cuts: list[int], sentence: int) -> tuple[range, range]:
    """Return the sentences from the cut before this one, and those up to the next, within its document."""
    document = side.document_of(sentence)
    start = cuts[bisect_left(cuts, sentence) - 1]
    stop = cuts[bisect_left(cuts, sentence + 1)]
    return (
        range(max(start, document.start, sentence - _REACH), sentence),
        range(sentence, min(stop, document.stop, sentence + _REACH)),
    )


def _boxes(model: Model, links: list[Link]) -> list[Box]:
    """Return boxes that cover these links and what lies around them."""
    anchors = [(link.src.start, link.trg.start) for link in _anchors(model, links)]
    boxes: dict[Box, None] = {}
    src_cuts = [-1, *sorted(i for i, _ in anchors), len(model.src)]
    trg_cuts = [-1, *sorted(j for _, j in anchors), len(model.trg)]
    for i, j in anchors:
        for box in map(Box, _around(model.src, src_cuts, i), _around(model.trg, trg_cuts, j)):
            boxes[box] = None
    return [box for box in boxes if box.src and box.trg]


def _possible_links(model: Model, boxes: list[Box], least: float) -> list[Link]:
    return [link for box in boxes for link in likely_links(model.probabilities(box, model.weights)[0], box, least)]


def _align(model: Model, boxes: list[Box]) -> list[Link]:
    """Return the likeliest links of the boxes that share no sentence."""
    best_first = sorted(_possible_links(model, boxes, _LEAST_PROBABILITY), key=lambda link: -link.probability)
    return sorted(filter(Claims(len(model.src), len(model.trg)).take, best_first), key=lambda link: link.src.start)


def find_links(model: Model, named: Sequence[Box]) -> list[Link]:
    """Return all links in the order of their sources. `named` are the documents that are said to be a pair."""
    links = _search(model, named) or _search_by_guess(model, named)
    for _ in range(_MOST_SEARCHES):
        if not links:
            return []
        model.learn(links)
        before = len(links)
        links = _search(model, named)
        if len(links) < 1.05 * before:
            break
    boxes = _boxes(model, links)
    for _ in range(_REFINEMENTS):
        model.learn([link for link in _align(model, boxes) if link.probability > LIKELY])
    if model.trust:
        model.choose_among(_possible_links(model, boxes, _IN_QUESTION))
    return _align(model, boxes)
