"""Keys: 64-bit hashes of text. Saved models hold them in place of words and handles, so they must never change."""

from typing import Any

import numpy as np
import polars as pl
from numba import njit

import locant.compiling  # noqa: F401  (every job that compiles anything needs keys)
from locant.ragged import starts_of

BASE = np.uint64(0x9E3779B97F4A7C15)
_FEW = 1000  # strings, below which starting polars' operations costs more than they save


def code_points(strings: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """All the characters as one array, and the `starts` of the strings in it. A null is an empty string."""
    strings = strings.cast(pl.String)
    if len(strings) < _FEW:
        texts = [text or "" for text in strings.to_list()]
        joined, lengths = "".join(texts), np.fromiter(map(len, texts), np.int64)
    else:
        strings = strings.fill_null("")
        joined, lengths = strings.str.join("").item(), strings.str.len_chars().to_numpy()
    return np.frombuffer(joined.encode("utf-32-le"), np.uint32), starts_of(lengths)


def keys(strings: pl.Series) -> np.ndarray:
    """A uint64 for each string, the same on every machine and in every release."""
    return keys_of(*code_points(strings))


@njit(cache=True, inline="always")
def scramble(key: Any) -> Any:
    """A bijection under which near numbers land far apart (the finaliser of SplitMix64)."""
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@njit(cache=True, nogil=True)
def keys_of(characters: np.ndarray, starts: np.ndarray) -> np.ndarray:
    found = np.empty(len(starts) - 1, np.uint64)
    for row in range(len(found)):
        key = np.uint64(1)
        for at in range(starts[row], starts[row + 1]):
            key = key * BASE + np.uint64(characters[at])
        found[row] = scramble(key)
    return found
