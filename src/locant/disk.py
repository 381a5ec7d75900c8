"""Arrays that may be larger than memory."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import IO

import numpy as np

from locant.ragged import starts_of


def joined_on_disk(parts: Iterable[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """Like `np.concatenate` of each column of the parts, but mapped from nameless temporary files.

    The operating system keeps in memory as much of them as it has room for. There must be at least one part.
    """
    with ExitStack() as stack:
        files: list[IO[bytes]] = []
        for columns in parts:
            if not files:
                files = [stack.enter_context(tempfile.TemporaryFile()) for _ in columns]
                empties = [column[:0].copy() for column in columns]
            for file, empty, column in zip(files, empties, columns, strict=True):
                file.write(np.ascontiguousarray(column, empty.dtype).ravel().data)
        return list(map(_mapped, files, empties))


def rows_on_disk(parts: Iterable[Sequence[tuple[np.ndarray, np.ndarray]]]) -> list[tuple[np.ndarray, np.ndarray]]:
    """The same for columns of ragged rows, each a flat array and its `starts`."""
    flat = joined_on_disk([array for items, starts in part for array in (items, np.diff(starts))] for part in parts)
    return [(items, starts_of(lengths)) for items, lengths in zip(flat[::2], flat[1::2], strict=True)]


def _mapped(file: IO[bytes], empty: np.ndarray) -> np.ndarray:
    file.flush()
    if not file.tell():
        return empty
    return np.asarray(np.memmap(file, empty.dtype, "r+")).reshape(-1, *empty.shape[1:])
