"""Files as streams of bytes, unpacked whatever they are called."""

import bz2
import gzip
import lzma
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import zstandard

from locant.errors import LocantError
from locant.posts.files.bundles import Workbook, tar_members, zip_members
from locant.posts.files.streams import BLOCK_BYTES, Stream, blocks_of
from locant.posts.sources import STDIN
from locant.posts.tally import NotPosts

_LAYERS = 4  # of packing; a .tar.gz of .json.bz2 files has three


def streams(path: Path, name: str) -> Iterator[Stream]:
    """Yield each file in `path`, which messages call `name`. One must be finished before the next is asked for."""
    if path == STDIN:
        yield from _unpacked(Stream("standard input", blocks_of(sys.stdin.buffer), lambda name: None), _LAYERS)
        return

    def beside(sibling: str) -> bytes | None:
        return other.read_bytes() if (other := path.with_name(sibling)).is_file() else None

    try:
        file = path.open("rb", buffering=0)
    except OSError as error:
        raise LocantError(f"{name}: cannot be opened ({error.strerror}). Check the file's permissions.") from error
    with file:
        stream = Stream(name, iter(partial(file.read, BLOCK_BYTES), b""), beside)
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
        inner = zip_members(stream)
    elif head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:157]:
        inner = tar_members(stream)
    else:
        yield stream
        return
    if not layers:
        raise NotPosts(f"{stream.name}: packed more than {_LAYERS} layers deep. Unpack it first.")
    for member in inner:
        yield from [member] if isinstance(member, Workbook) else _unpacked(member, layers - 1)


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
    b"\x1f\x8b": lambda stream: blocks_of(gzip.GzipFile(fileobj=stream.reader())),
    tuple(b"BZh%d" % level for level in range(1, 10)): lambda stream: blocks_of(bz2.BZ2File(stream.reader())),
    b"\xfd7zXZ\0": lambda stream: blocks_of(lzma.LZMAFile(stream.reader())),  # noqa: SIM115
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): _zstd_blocks,
}
