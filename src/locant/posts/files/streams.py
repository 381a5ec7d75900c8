"""Bytes from a file, a pipe or a decompressor, which may stop short."""

import io
import lzma
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import zstandard

from locant.posts.tally import printable

BLOCK_BYTES = 1 << 18  # small enough to stay in the processor's cache while it is parsed
_HEAD_BYTES = 1 << 18
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile, tarfile.TarError)

Beside = Callable[[str], bytes | None]


class Stream:
    """Bytes that can be gone through once, after a look at their start.

    Attributes:
        name: For messages.
        head: The first bytes.
        beside: Gives the content of a file in the same folder, or None.
        file: The same bytes on disk, if they are there as they are.
        packed: Whether this is one of the files in a zip or tar.
    """

    def __init__(self, name: str, blocks: Iterable[bytes], beside: Beside, outer: "Stream | None" = None) -> None:
        self.name, self.beside = printable(name), beside
        self.file: Path | None = None
        self.packed: bool = outer is not None and outer.packed
        self._outer, self._damaged = outer, False
        self._rest = self._until_damage(blocks)
        self.head = b""
        while len(self.head) < _HEAD_BYTES and (block := next(self._rest, None)) is not None:
            self.head += block

    @property
    def cut(self) -> bool:
        """Whether the bytes stopped short of their end. Known once they have been gone through."""
        return self._damaged or (self._outer is not None and self._outer.cut)

    def __iter__(self) -> Iterator[bytes]:
        return chain([self.head], self._rest)

    def through(self, change: Callable[["Stream"], Iterable[bytes]]) -> "Stream":
        return Stream(self.name, change(self), self.beside, self)

    def reader(self) -> IO[bytes]:
        return io.BufferedReader(_Raw(iter(self)))

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        with self.file.open("rb") if self.file else tempfile.TemporaryFile() as file:
            if not self.file:
                file.writelines(self)
                file.seek(0)
            yield file

    def lost_rest(self) -> "Stream":
        """An empty stream that is cut, so that the loss of a zip's or tar's later files is reported like any other."""
        self._damaged = self.packed = True
        return Stream(self.name, [], self.beside, self)

    def _until_damage(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        try:
            yield from blocks
        except DAMAGE:
            self._damaged = True


def blocks_of(file: Any) -> Iterator[bytes]:
    # `read` would drop what it had gathered when it met the damage.
    return iter(partial(file.read1, BLOCK_BYTES), b"")


class _Raw(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._held = filter(None, blocks), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (size := self._held.readinto(buffer)):
            self._held = io.BytesIO(next(self._blocks, b""))
            size = self._held.readinto(buffer)
        return size
