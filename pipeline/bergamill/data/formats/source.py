"""A user's file, or a member of an archive, as a stream of unpacked bytes of bounded size."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from bergamill.config.datasets import content_suffix, is_address
from bergamill.errors import UserError
from bergamill.text.compression import decompress, is_compressed, report_damage

# Text packs to a third or a tenth. Any size is allowed below this ratio, and any ratio below this size.
MAX_EXPANSION = 200
ANY_EXPANSION_BYTES = 1 << 28
_HEAD_BYTES = 1 << 16
_BYTES_TO_JUDGE_EXPANSION = 1 << 22


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    """Refuse a file that unpacks to far more than text does."""
    if unpacked > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise UserError(
            f"{name} unpacks to more than {MAX_EXPANSION} times its size, which no real text does. If it is sound,"
            " unpack it yourself."
        )


@dataclass
class Source:
    """A file that can be opened any number of times."""

    name: str
    opener: Callable[[], AbstractContextManager[Any]]
    path: Path | None = None
    # The size of a member of an archive.
    member_bytes: int = 0
    # How far the latest stream has come in the file as it is stored.
    packed_position: int = 0
    _head: bytes | None = None

    @classmethod
    def of(cls, path: Path, name: str | None = None) -> "Source":
        """Return the source for a file on disk. `name` is what messages call it."""
        return cls(name or str(path), lambda: path.open("rb"), path)

    @property
    def suffix(self) -> str:
        """The name's suffix under that of its compression, in lower case and without the dot."""
        return content_suffix(self.name.partition("?")[0] if is_address(self.name) else self.name)

    @property
    def packed_bytes(self) -> int:
        """The size of the file as it is stored, or of a member once it is taken out of its archive."""
        return self.path.stat().st_size if self.path else self.member_bytes

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """Open the file, and decompress it if it is compressed."""
        with report_damage(self.name), self.opener() as file, decompress(file) as stream:
            yield io.BufferedReader(_MeteredStream(stream, file, self), _HEAD_BYTES)

    def head(self) -> bytes:
        """Return the first unpacked bytes."""
        if self._head is None:
            with report_damage(self.name), self.opener() as file, decompress(file) as stream:
                self._head = stream.read(_HEAD_BYTES)
                if is_compressed(stream):
                    self._check_start(stream, file)
        return self._head

    def _check_start(self, stream: IO[bytes], packed: IO[bytes]) -> None:
        """Refuse a file that starts to unpack beyond all bounds now, and not once so much of it is parsed."""
        unpacked = 0
        while block := stream.read(1 << 20):
            unpacked += len(block)
            check_expansion(self.name, packed.tell(), unpacked)
            if _BYTES_TO_JUDGE_EXPANSION <= unpacked < MAX_EXPANSION * packed.tell():
                return

    @contextmanager
    def seekable(self) -> Iterator[Path]:
        """Yield a path to the unpacked content, with a name in which no reader can see a pattern."""
        with self.opener() as file, decompress(file) as stream:
            needs_unpacking = is_compressed(stream)
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch) / "content"
            if self.path and not needs_unpacking:
                copy.symlink_to(self.path.absolute())
            else:
                with self.open() as stream, copy.open("wb") as written:
                    shutil.copyfileobj(stream, written)
            yield copy


class _MeteredStream(io.RawIOBase):
    """Passes a stream on, notes in its source how far it has come, and stops it if it unpacks to too much."""

    def __init__(self, stream: IO[bytes], packed: IO[bytes], source: Source) -> None:
        self._stream = stream
        self._packed = packed
        self._source = source
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._stream.read(len(buffer))
        buffer[: len(block)] = block
        self._position += len(block)
        self._source.packed_position = self._packed.tell()
        check_expansion(self._source.name, self._source.packed_position, self._position)
        return len(block)
