"""A user's file, or a member of an archive, and what is wanted from it."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from bergamill.config.data_options import Reading
from bergamill.errors import UserError
from bergamill.text.compression import damage_named, decompressed
from bergamill.text.tally import Tally

# Text packs to a third or a tenth. Any size is allowed below this ratio, and any ratio below this size.
MAX_EXPANSION = 200
ANY_EXPANSION_BYTES = 1 << 28
_PACKED_SUFFIXES = (".gz", ".zst", ".zstd", ".xz", ".bz2")


@dataclass(frozen=True)
class Wanted:
    # Both languages of a parallel corpus, or the one of mono text.
    languages: tuple[str, ...]
    reading: Reading = field(default_factory=Reading)
    tally: Tally = field(default_factory=Tally)


def remedy(setting: str) -> str:
    return f"set `{setting}` for this dataset under dataset-options (with preview: --set '{setting}')"


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise UserError(
            f"{name} unpacks to more than {MAX_EXPANSION} times its size, which no real text does. If it is sound,"
            " unpack it yourself."
        )


class _Bounded(io.RawIOBase):
    def __init__(self, stream: IO[bytes], packed: IO[bytes], name: str) -> None:
        self._stream, self._packed, self._name, self._count = stream, packed, name, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._stream.read(len(buffer))
        buffer[: len(block)] = block
        self._count += len(block)
        check_expansion(self._name, self._packed.tell(), self._count)
        return len(block)


@dataclass(frozen=True)
class Source:
    name: str
    opener: Callable[[], AbstractContextManager[Any]]
    path: Path | None = None

    @classmethod
    def of(cls, path: Path, name: str | None = None) -> "Source":
        return cls(name or str(path), lambda: path.open("rb"), path)

    @property
    def suffix(self) -> str:
        """Under its compression, in lower case and without the dot."""
        path = PurePosixPath(self.name.partition("?")[0].lower() or "_")
        return (path.with_suffix("") if path.suffix in _PACKED_SUFFIXES else path).suffix[1:]

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        with damage_named(self.name), self.opener() as file, decompressed(file) as stream:
            yield io.BufferedReader(_Bounded(stream, file, self.name), 1 << 16)

    def head(self) -> bytes:
        """The first bytes. A file that starts to unpack beyond all bounds is refused now, not once it is parsed."""
        with damage_named(self.name), self.opener() as file, decompressed(file) as stream:
            head = stream.read(1 << 16)
            count = len(head)
            while stream is not file and (block := stream.read(1 << 20)):
                check_expansion(self.name, file.tell(), count := count + len(block))
                if count > 1 << 22 and count < MAX_EXPANSION * file.tell():
                    break
        return head

    @contextmanager
    def seekable(self) -> Iterator[Path]:
        """Unpacked, under a name in which no reader can see a pattern."""
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch) / "content"
            with self.opener() as file:
                is_plain = decompressed(file) is file
            if self.path and is_plain:
                copy.symlink_to(self.path.absolute())
            else:
                with self.open() as stream, copy.open("wb") as written:
                    shutil.copyfileobj(stream, written)
            yield copy
