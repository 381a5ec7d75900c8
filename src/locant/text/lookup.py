"""A hash table from keys to their positions, for use inside compiled loops."""

import numpy as np
from numba import njit

from locant.text.keys import BASE, scramble

_SIEVE_BITS = 23
_SIEVE_SHIFT = np.uint64(64 - _SIEVE_BITS)


@njit(cache=True)
def slots_for(keys: np.ndarray) -> np.ndarray:
    """The table for these distinct keys: open addressing, at most half full."""
    size = 4
    while size < 2 * len(keys):
        size *= 2
    slots = np.full(size, -1, np.int32)
    for position in range(len(keys)):
        slot = np.int64(scramble(keys[position]) >> np.uint64(1)) & (size - 1)
        while slots[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        slots[slot] = position
    return slots


@njit(cache=True)
def sieve_for(keys: np.ndarray) -> np.ndarray:
    """A bit for each key. It fits the processor's cache, where a large table does not, and turns away most others."""
    sieve = np.zeros(2**_SIEVE_BITS // 8, np.uint8)
    for key in keys:
        bit = key * BASE >> _SIEVE_SHIFT
        sieve[bit >> np.uint64(3)] |= np.uint8(1) << np.uint8(bit & np.uint64(7))
    return sieve


@njit(cache=True, inline="always")
def passes(key: np.uint64, sieve: np.ndarray) -> bool:
    bit = key * BASE >> _SIEVE_SHIFT
    return bool(sieve[bit >> np.uint64(3)] >> np.uint8(bit & np.uint64(7)) & np.uint8(1))


@njit(cache=True, inline="always")
def position_of(key: np.uint64, keys: np.ndarray, slots: np.ndarray) -> int:
    """Where `key` is in `keys`, or -1."""
    slot = np.int64(scramble(key) >> np.uint64(1)) & (len(slots) - 1)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slots[slot]


@njit(cache=True, nogil=True)
def positions_of(wanted: np.ndarray, keys: np.ndarray, slots: np.ndarray) -> np.ndarray:
    found = np.empty(len(wanted), np.int32)
    for row in range(len(wanted)):
        found[row] = position_of(wanted[row], keys, slots)
    return found
