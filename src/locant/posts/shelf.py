"""Frames set aside on disk."""

import os
import tempfile
import weakref
from typing import IO, NamedTuple

import polars as pl


def pack(frame: pl.DataFrame) -> bytes:
    """What `pl.read_ipc` reads back."""
    return frame.write_ipc(None, compression="lz4").getvalue()


class Slot(NamedTuple):
    offset: int
    size: int  # bytes
    rows: int


class Shelf:
    """One nameless temporary file, which other users cannot open and which goes even if the process is killed."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None

    def put(self, frame: pl.DataFrame) -> Slot:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        offset = self._file.seek(0, os.SEEK_END)
        return Slot(offset, self._file.write(pack(frame)), frame.height)

    def get(self, slot: Slot) -> pl.DataFrame:
        assert self._file is not None
        self._file.seek(slot.offset)
        return pl.read_ipc(self._file.read(slot.size))

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
