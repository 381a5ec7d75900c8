"""Files as streams of bytes, unpacked whatever they are called."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

import zstandard

from locant.errors import LocantError
from locant.posts.sources import STDIN, data_files, may_be_data
from locant.posts.tally import NoPosts, NotPosts, printable

BLOCK_BYTES = 1 << 18  # small enough to stay in the processor's cache while it is parsed
_HEAD_BYTES = 1 << 18
_LAYERS = 4  # of packing; a .tar.gz of .json.bz2 files has three
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile, tarfile.TarError)
_ZIP_TROUBLE = (*_DAMAGE, RuntimeError, ValueError, OverflowError)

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

    def _until_damage(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        try:
            yield from blocks
        except _DAMAGE:
            self._damaged = True


def streams(path: Path) -> Iterator[Stream]:
    """Yield each file that `path` holds. One must be finished before the next is asked for."""
    if path == STDIN:
        yield from _unpacked(Stream("standard input", _blocks(sys.stdin.buffer), lambda name: None), _LAYERS)
        return

    def beside(name: str) -> bytes | None:
        return other.read_bytes() if (other := path.with_name(name)).is_file() else None

    try:
        file = path.open("rb", buffering=0)
    except OSError as error:
        raise LocantError(f"{path}: cannot be opened ({error.strerror}). Check the file's permissions.") from error
    with file:
        stream = Stream(str(path), iter(partial(file.read, BLOCK_BYTES), b""), beside)
        stream.file = path if path.is_file() else None
        yield from _unpacked(stream, _LAYERS)


def is_workbook(stream: Stream) -> bool:
    """Of the zips, `streams` passes on only workbooks. The other signature is the old .xls."""
    return stream.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def _unpacked(stream: Stream, layers: int) -> Iterator[Stream]:
    head = stream.head
    expand = next((expand for magic, expand in _COMPRESSIONS.items() if head.startswith(magic)), None)
    if expand:
        inner: Iterable[Stream] = [stream.through(expand)]
    elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        inner = _zip_members(stream)
    elif head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:157]:
        inner = _tar_members(stream)
    else:
        yield stream
        return
    if not layers:
        raise NotPosts(f"{stream.name}: packed more than {_LAYERS} layers deep. Unpack it first.")
    for member in inner:
        yield from [member] if isinstance(member, _Workbook) else _unpacked(member, layers - 1)


class _Workbook(Stream):
    """A zip that is to be read whole."""


def _zip_members(stream: Stream) -> Iterator[Stream]:
    with stream.seekable() as file:
        try:
            archive = zipfile.ZipFile(file)
        except _ZIP_TROUBLE as error:
            raise LocantError(f"{stream.name}: this zip or workbook is cut off or damaged. Fetch it again.") from error
        names = {name for name in archive.namelist() if not name.endswith("/")}
        if names & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
            file.seek(0)
            yield _Workbook(stream.name, _blocks(file), stream.beside, stream)
            return

        def content(name: str) -> Iterator[bytes]:
            try:
                member = archive.open(name)
            except _ZIP_TROUBLE as error:
                message = (
                    f"{stream.name}: {name!r} in it is locked, damaged or packed in an unknown way. Unpack it first."
                )
                raise LocantError(message) from error
            with member:
                yield from _blocks(member)

        def beside(folder: PurePosixPath, name: str) -> bytes | None:
            return (
                b"".join(Stream(name, content(other), stream.beside))
                if (other := str(folder / name)) in names
                else None
            )

        if not (wanted := data_files(sorted(names))):
            raise NoPosts(f"{stream.name}: this zip holds no data files, so no posts. Check that it is the right one.")
        for name in wanted:
            member = Stream(f"{stream.name}/{name}", content(name), partial(beside, PurePosixPath(name).parent))
            member.packed = True
            yield member


def _tar_members(stream: Stream) -> Iterator[Stream]:
    member, whole = None, True
    try:
        with tarfile.open(fileobj=stream.reader(), mode="r|") as archive:
            for entry in archive:
                if entry.isfile() and may_be_data(entry.name.removeprefix("./")):
                    member = Stream(f"{stream.name}/{entry.name}", _blocks(archive.extractfile(entry)), lambda _: None)
                    member.packed = True
                    yield member
    except _DAMAGE:
        whole = False
    if (stream.cut or not whole) and not (member and member.cut):
        # An empty stream that is cut, so that the loss is reported like any other.
        stream._damaged = stream.packed = True
        yield Stream(stream.name, [], stream.beside, stream)


def _blocks(file: Any) -> Iterator[bytes]:
    # `read` would drop what it had gathered when it met the damage.
    return iter(partial(file.read1, BLOCK_BYTES), b"")


def _zstd_blocks(stream: Stream) -> Iterator[bytes]:
    """The library's own reader takes a cut frame for the end of the file, and says nothing."""
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    frame, started = decompressor.decompressobj(), False
    # Small pieces, because each can grow 30,000-fold.
    for piece in iter(partial(stream.reader().read, 4096), b""):
        while piece:
            yield frame.decompress(piece)
            piece, started = frame.unused_data if frame.eof else b"", not frame.eof
            if frame.eof:
                frame = decompressor.decompressobj()
    if started:
        raise EOFError


_COMPRESSIONS: dict[bytes | tuple[bytes, ...], Callable[[Stream], Iterable[bytes]]] = {
    b"\x1f\x8b": lambda stream: _blocks(gzip.open(stream.reader())),
    tuple(b"BZh%d" % level for level in range(1, 10)): lambda stream: _blocks(bz2.open(stream.reader())),
    b"\xfd7zXZ\0": lambda stream: _blocks(lzma.open(stream.reader())),
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): _zstd_blocks,
}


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
