"""The binary lexical shortlist."""

import struct
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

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


def read_shortlist(content: bytes, src_size: int, trg_size: int) -> list[Sequence[int]]:
    """The target ids of every source id. Some released files stop short of the last ones."""
    if len(content) < 48 or struct.unpack_from("<2Q", content) != (MAGIC, checksum(content[16:])):
        raise ValueError("its checksum is wrong")
    offset_count, id_count = struct.unpack_from("<2Q", content, 32)
    if offset_count > src_size + 1 or len(content) != 48 + 8 * offset_count + 4 * id_count:
        raise ValueError("it is for another vocabulary")
    offsets = struct.unpack_from(f"<{offset_count}Q", content, 48)
    ids = struct.unpack_from(f"<{id_count}I", content, 48 + 8 * offset_count)
    if max(ids, default=0) >= trg_size:
        raise ValueError("it is for another vocabulary")
    return [*(ids[start:end] for start, end in pairwise(offsets)), *[()] * (src_size + 1 - offset_count)]
