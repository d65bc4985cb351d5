"""The binary lexical shortlist."""

import struct
from collections.abc import Sequence
from itertools import accumulate, chain

MAGIC = 0xF11A48D5013417F5
# The engine always allows the FIRST target ids. A source piece lists at most BEST more.
FIRST = 50
BEST = 50


def checksum(body: bytes) -> int:
    value = 0
    for (word,) in struct.iter_unpack("<Q", body[: len(body) - len(body) % 8]):
        value ^= (word + 0x9E3779B9 + (value << 6) + (value >> 2)) % 2**64
    return value


def shortlist_bytes(candidates: Sequence[Sequence[int]]) -> bytes:
    """`candidates` has the sorted target ids of every source id."""
    offsets = list(accumulate(map(len, candidates), initial=0))
    layout = f"<4Q{len(offsets)}Q{offsets[-1]}I"
    body = struct.pack(layout, FIRST, BEST, len(offsets), offsets[-1], *offsets, *chain.from_iterable(candidates))
    return struct.pack("<2Q", MAGIC, checksum(body)) + body
