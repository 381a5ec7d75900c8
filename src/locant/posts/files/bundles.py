"""The files inside a zip or a tar."""

import io
import struct
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from locant.errors import LocantError
from locant.posts.files.streams import DAMAGE, Stream, blocks_of
from locant.posts.sources import data_files, may_be_data
from locant.posts.tally import NoPosts

_ZIP_TROUBLE = (*DAMAGE, RuntimeError, ValueError, OverflowError)


class Workbook(Stream):
    """A zip that is to be read whole."""


def zip_members(stream: Stream) -> Iterator[Stream]:
    with stream.seekable() as file:
        try:
            archive = zipfile.ZipFile(file)
        except _ZIP_TROUBLE:
            file.seek(0)
            yield from _salvaged(stream, file)
            return
        names = {name for name in archive.namelist() if not name.endswith("/")}
        if names & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
            file.seek(0)
            yield Workbook(stream.name, blocks_of(file), stream.beside, stream)
            return

        def content(name: str) -> Iterator[bytes]:
            try:
                member = archive.open(name)
            except _ZIP_TROUBLE as error:
                message = f"{stream.name}: {name!r} in it is locked, damaged or oddly packed. Unpack it first."
                raise LocantError(message) from error
            with member:
                yield from blocks_of(member)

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


def _salvaged(stream: Stream, file: IO[bytes]) -> Iterator[Stream]:
    """A cut zip has lost its index, but each deflated file in it still has a header and shows its own end."""

    def inflated() -> Iterator[bytes]:
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        while not inflater.eof:
            if not (piece := file.read(1 << 14)):
                raise EOFError
            yield inflater.decompress(piece)
        file.seek(-len(inflater.unused_data), io.SEEK_CUR)

    # Between one file's data and the next header there may be a descriptor of up to 24 bytes.
    while (gap := (window := file.read(54)).find(b"PK\x03\x04")) >= 0 and len(window) >= gap + 30:
        method, size, name_size, extra_size = struct.unpack_from("<8xH8xI4xHH", window, gap)
        file.seek(gap + 30 - len(window), io.SEEK_CUR)
        name = file.read(name_size + extra_size)[:name_size].decode(errors="replace")
        if name.endswith((".xml", ".rels")):
            raise LocantError(f"{stream.name}: this workbook is cut off or damaged. Fetch or save it again.")
        if method != zipfile.ZIP_DEFLATED:
            file.seek(size, io.SEEK_CUR)
            continue
        member = Stream(f"{stream.name}/{name}", inflated(), lambda _: None)
        member.packed = True
        if may_be_data(name) and not name.endswith("/"):
            yield member
        deque(member, maxlen=0)
    yield stream.lost_rest()


def tar_members(stream: Stream) -> Iterator[Stream]:
    member, whole = None, True
    try:
        with tarfile.open(fileobj=stream.reader(), mode="r|") as archive:
            for entry in archive:
                if entry.isfile() and may_be_data(entry.name.removeprefix("./")):
                    member = Stream(
                        f"{stream.name}/{entry.name}", blocks_of(archive.extractfile(entry)), lambda _: None
                    )
                    member.packed = True
                    yield member
    except DAMAGE:
        whole = False
    if (stream.cut or not whole) and not (member and member.cut):
        yield stream.lost_rest()
