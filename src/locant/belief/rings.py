"""The two hot loops over a belief: choosing its point, and measuring its mass in rings around that point."""

import numpy as np
from numba import njit

from locant.geo.distance import HIT_KM, arc_km, chord_of

# Outer edges, in steps of √2 from 2.5 km to past the antipode.
RINGS_KM = HIT_KM * 2 ** (np.arange(-12, 15) / 2)
HIT_RING = 12

_CANDIDATES = 24
_NEAR_KM = 8.0  # errors below this are all about equally good
_HIT_BONUS = 2.0  # what landing within 161 km is worth, in units of log distance

# A float32's leading bits grow with its logarithm, so they index a table by squared chord without a call to log.
_SHIFT = 19
_STEP_KM = arc_km(np.sqrt(((np.arange(2**11 + 2**6, dtype=np.int32) << _SHIFT) + 2 ** (_SHIFT - 1)).view(np.float32)))
_COST = (np.log(_STEP_KM + _NEAR_KM) + _HIT_BONUS / (1 + (HIT_KM / (_STEP_KM + 1)) ** 3)).astype(np.float32)
_RING = np.minimum(np.searchsorted(RINGS_KM, _STEP_KM), len(RINGS_KM) - 1).astype(np.uint8)
_MAX_SQUARE = np.float32(chord_of(RINGS_KM[-1]) ** 2)


def best_sites(starts: np.ndarray, site: np.ndarray, weight: np.ndarray, geometry: np.ndarray) -> np.ndarray:
    """For each subject, the one among its heaviest sites with the least expected cost, which is about log distance."""
    return _best_sites(starts, site, weight, geometry, _COST)


def mass_within_rings(
    starts: np.ndarray, site: np.ndarray, weight: np.ndarray, geometry: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    """Shape (subjects, rings): the probability within each of `RINGS_KM` of the subject's centre, a unit vector."""
    mass = np.zeros((len(centres), len(RINGS_KM)))
    _add_to_rings(starts, site, weight, geometry, centres.astype(np.float32), _RING, mass)
    mass = mass.cumsum(axis=1)
    return mass / mass[:, -1:]


@njit(cache=True, inline="always")
def _step(geometry: np.ndarray, site: int, x: float, y: float, z: float) -> int:
    square = (geometry[site, 0] - x) ** 2 + (geometry[site, 1] - y) ** 2 + (geometry[site, 2] - z) ** 2
    return np.float32(min(square + geometry[site, 3], _MAX_SQUARE)).view(np.int32) >> _SHIFT  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def _best_sites(
    starts: np.ndarray, site: np.ndarray, weight: np.ndarray, geometry: np.ndarray, cost_of: np.ndarray
) -> np.ndarray:
    best = np.zeros(len(starts) - 1, np.int64)
    heaviest = np.zeros(_CANDIDATES + 1, np.int64)
    for subject in range(len(best)):
        first, end = starts[subject], starts[subject + 1]
        count = 0
        for item in range(first, end):
            at = count
            while at and weight[heaviest[at - 1]] < weight[item]:
                heaviest[at] = heaviest[at - 1]
                at -= 1
            heaviest[at] = item
            count = min(count + 1, _CANDIDATES)
        least = np.inf
        for rank in range(count):
            if weight[heaviest[rank]] < 0.02 * weight[heaviest[0]]:
                break
            candidate = site[heaviest[rank]]
            x, y, z = geometry[candidate, 0], geometry[candidate, 1], geometry[candidate, 2]
            cost = 0.0
            for item in range(first, end):
                cost += weight[item] * cost_of[_step(geometry, site[item], x, y, z)]
            if cost < least:
                least, best[subject] = cost, candidate
    return best


@njit(cache=True, nogil=True)
def _add_to_rings(
    starts: np.ndarray,
    site: np.ndarray,
    weight: np.ndarray,
    geometry: np.ndarray,
    centres: np.ndarray,
    ring_of: np.ndarray,
    mass: np.ndarray,
) -> None:
    for subject in range(len(centres)):
        x, y, z = centres[subject, 0], centres[subject, 1], centres[subject, 2]
        for item in range(starts[subject], starts[subject + 1]):
            mass[subject, ring_of[_step(geometry, site[item], x, y, z)]] += weight[item]
