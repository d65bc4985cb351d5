"""Open a file whatever its compression, and notice when it was cut off."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import zstandard

from bergamill.errors import UserError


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
            block, self._unread = self._unread or self._file.read(1 << 14), b""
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


def _decompressed(file: io.BufferedReader) -> Any:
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
def open_bytes(path: Path, name: str | None = None) -> Iterator[io.BufferedReader]:
    """The content, not the suffix, tells the compression. `name` is what errors call the file."""
    with ExitStack() as stack:
        stream = stack.enter_context(_decompressed(stack.enter_context(path.open("rb"))))
        try:
            yield stream
        except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError, zstandard.ZstdError) as error:
            raise UserError(f"{name or path} is cut off or damaged ({error}). Download or copy it again.") from error
