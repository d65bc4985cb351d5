"""Links between positions, written `0-0 1-2`: source first, from zero."""

from collections.abc import Iterable
from functools import lru_cache

Link = tuple[int, int]
_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))


@lru_cache(1 << 16)
def _link(text: str) -> Link:
    src, trg = text.split("-")
    return int(src), int(trg)


def parse_links(text: str) -> list[Link]:
    return list(map(_link, text.split()))


def format_links(links: Iterable[Link]) -> str:
    return " ".join(f"{src}-{trg}" for src, trg in sorted(links))


def symmetrise(forward: Iterable[Link], reverse: Iterable[Link]) -> set[Link]:
    """grow-diag-final-and: what both directions agree on, grown towards what either has."""
    directions = set(forward), set(reverse)
    links = directions[0] & directions[1]
    linked_src, linked_trg = {src for src, _ in links}, {trg for _, trg in links}

    def add(src: int, trg: int) -> None:
        links.add((src, trg))
        linked_src.add(src)
        linked_trg.add(trg)

    candidates, size = sorted(directions[0] ^ directions[1]), -1
    while size != len(links):
        size = len(links)
        for src, trg in candidates:
            has_free_end = src not in linked_src or trg not in linked_trg
            if has_free_end and any((src + down, trg + right) in links for down, right in _NEIGHBOURS):
                add(src, trg)
    for direction in directions:
        for src, trg in sorted(direction):
            if src not in linked_src and trg not in linked_trg:
                add(src, trg)
    return links
