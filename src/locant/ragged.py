"""Rows of unequal length, kept as flat arrays and `starts`: row i is `flat[starts[i]:starts[i + 1]]`."""

from collections.abc import Iterable

import numpy as np


def starts_of(lengths: np.ndarray) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def starts_of_rows(rows: np.ndarray, count: int) -> np.ndarray:
    """The starts of `count` rows, from each item's row number. Items must be in order of row."""
    return starts_of(np.bincount(rows, minlength=count))


def joined_starts(parts: Iterable[np.ndarray]) -> np.ndarray:
    """The starts of several sets of rows, one after another."""
    return starts_of(np.concatenate([np.diff(starts) for starts in parts]))


def row_numbers(starts: np.ndarray) -> np.ndarray:
    """Each item's row."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def take_rows(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts of a selection of rows, and the positions of its items in the flat arrays."""
    lengths = starts[rows + 1] - starts[rows]
    taken = starts_of(lengths)
    return taken, np.arange(taken[-1]) + np.repeat(starts[rows] - taken[:-1], lengths)
