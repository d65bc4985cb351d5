"""Open a file whatever its compression, and notice when it was cut off."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import zstandard

from bergamill.errors import UserError

_DAMAGE = (
    EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile, tarfile.TarError,
)  # fmt: skip


class _WholeZstd(io.RawIOBase):
    """zstandard's own reader takes a cut-off frame for the end of the file; this one raises."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._decompressor = zstandard.ZstdDecompressor(max_window_size=2**31)
        self._frame: Any = None
        self._unread = b""
        self._ready = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._ready:
            # A small block, since it can unpack to 32,000 times its size.
            block, self._unread = self._unread or self._file.read(1 << 12), b""
            if not block:
                if self._frame is not None:
                    raise EOFError("the last frame is incomplete")
                return 0
            self._frame = self._frame or self._decompressor.decompressobj()
            self._ready = memoryview(self._frame.decompress(block))
            if self._frame.eof:
                self._unread, self._frame = self._frame.unused_data, None
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size


def decompressed(file: Any) -> Any:
    """The content, not the suffix, tells the compression. A file that has none is returned itself."""
    magic = file.peek(10)[:10]
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if magic.startswith(b"\x28\xb5\x2f\xfd") or magic[1:4] == b"\x2a\x4d\x18":  # a frame, or a skippable one
        return io.BufferedReader(_WholeZstd(file), 1 << 16)
    if magic.startswith(b"\xfd7zXZ\x00"):
        return lzma.LZMAFile(file)
    if magic.startswith(b"BZh") and magic[4:] == b"1AY&SY":
        return bz2.BZ2File(file)
    return file


@contextmanager
def damage_named(name: object) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError) as error:
        # bz2 reports damage as an OSError without a number.
        if not isinstance(error, _DAMAGE) and error.errno is not None:
            raise
        raise UserError(f"{name} is cut off or damaged ({error}). Download or copy it again.") from error


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    with path.open("rb") as file, decompressed(file) as stream, damage_named(path):
        yield stream
