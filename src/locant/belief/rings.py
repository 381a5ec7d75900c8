"""The two hot loops over a belief: choosing its point, and measuring its mass in rings around that point."""

import numpy as np
from numba import njit

from locant.geo.distance import HIT_KM, arc_km

# Outer edges, in steps of √2 from 2.5 km to past the antipode.
RINGS_KM = HIT_KM * 2 ** (np.arange(-12, 15) / 2)
HIT_RING = 12

# An answer costs the logarithm of its error, less rewards for the right city, for being within 161 km and for the
# right part of the country. A site is also rewarded for its own weight, so that a city beats its central suburb.
_NEAR_KM, _CITY_KM, _REGION_KM = 4.0, 30.0, 600.0
_CITY_REWARD, _HIT_REWARD, _REGION_REWARD, _OWN_REWARD = 4.0, 4.0, 8.0, 2.0
_CANDIDATES, _WITNESSES = 48, 256  # the heaviest sites that may be the point, and that have a say in it
_LEAST_CANDIDATE, _LEAST_WITNESS = 1e-2, 1e-3  # relative to the heaviest

# A float32's leading bits grow with its logarithm, so they index a table by squared chord without a call to log.
_SHIFT = 19
_MOST_SQUARE = np.float32(4)
_STEP_KM = 0.01 + arc_km(np.sqrt((np.arange(2**11 + 2**6, dtype=np.int32) << _SHIFT | 2 ** (_SHIFT - 1)).view("f4")))
_RING = np.minimum(np.searchsorted(RINGS_KM, _STEP_KM), len(RINGS_KM) - 1).astype(np.uint8)
_COST = (
    np.log(_STEP_KM + _NEAR_KM)
    - _CITY_REWARD / (1 + (_STEP_KM / _CITY_KM) ** 4)
    - _HIT_REWARD / (1 + (_STEP_KM / HIT_KM) ** 8)
    - _REGION_REWARD / (1 + (_STEP_KM / _REGION_KM) ** 4)
).astype(np.float32)


def best_sites(starts: np.ndarray, site: np.ndarray, weight: np.ndarray, geometry: np.ndarray) -> np.ndarray:
    """For each subject, the one among its heaviest sites with the least expected cost."""
    return _best_sites(starts, site, weight, geometry, _COST)


def mass_within_rings(
    starts: np.ndarray, site: np.ndarray, weight: np.ndarray, geometry: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    """Shape (subjects, rings): the probability within each of `RINGS_KM` of the subject's centre, a unit vector."""
    mass = np.zeros((len(centres), len(RINGS_KM)))
    _add_to_rings(starts, site, weight, geometry, centres.astype(np.float32), _RING, mass)
    mass = mass.cumsum(axis=1)
    return mass / mass[:, -1:]


@njit(cache=True, fastmath=True)
def _step(x: float, y: float, z: float, spread: float) -> np.uint32:
    """The table's row for a site that is (x, y, z) away."""
    return np.float32(np.minimum(x * x + y * y + z * z + spread, _MOST_SQUARE)).view(np.uint32) >> np.uint32(_SHIFT)


@njit(cache=True, nogil=True, fastmath=True)
def _expected_cost(witnesses: np.ndarray, count: int, candidate: int, cost_of: np.ndarray) -> float:
    x, y, z, spread, weight = witnesses[0], witnesses[1], witnesses[2], witnesses[3], witnesses[4]
    cost = np.float32(0)
    for at in range(count):
        cost += (
            weight[at] * cost_of[_step(x[at] - x[candidate], y[at] - y[candidate], z[at] - z[candidate], spread[at])]
        )
    return cost - _OWN_REWARD * weight[candidate]


@njit(cache=True, nogil=True)
def _floor_for(octaves: np.ndarray, heaviest: float, most: int, least: float) -> float:
    """The lowest half-octave below the heaviest weight that lets through no more than `most` sites."""
    count, floor = octaves[0], heaviest * 2**-0.5
    for step in range(1, len(octaves)):
        count += octaves[step]
        if count > most or floor <= least * heaviest:
            break
        floor *= 2**-0.5
    return floor


@njit(cache=True, nogil=True)
def _best_sites(
    starts: np.ndarray, site: np.ndarray, weight: np.ndarray, geometry: np.ndarray, cost_of: np.ndarray
) -> np.ndarray:
    best, longest = np.zeros(len(starts) - 1, np.int64), np.diff(starts).max() if len(starts) > 1 else 0
    witnesses, sites, octaves = np.empty((5, longest), np.float32), np.empty(longest, np.int64), np.zeros(24, np.int64)
    bits = weight.view(np.int32)
    for subject in range(len(best)):
        first, end = starts[subject], starts[subject + 1]
        heaviest = first + weight[first:end].argmax()
        octaves[:] = 0
        for item in range(first, end):
            octaves[min((bits[heaviest] - bits[item]) >> 22, len(octaves) - 1)] += 1
        count, floor = 0, _floor_for(octaves, weight[heaviest], _WITNESSES, _LEAST_WITNESS)
        for item in range(first, end):
            if weight[item] >= floor:
                for axis in range(4):
                    witnesses[axis, count] = geometry[site[item], axis]
                witnesses[4, count], sites[count], count = weight[item], site[item], count + 1
        least, floor = np.inf, _floor_for(octaves, weight[heaviest], _CANDIDATES, _LEAST_CANDIDATE)
        for candidate in range(count):
            cost = _expected_cost(witnesses, count, candidate, cost_of) if witnesses[4, candidate] >= floor else np.inf
            if cost < least:
                least, best[subject] = cost, sites[candidate]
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
            at = site[item]
            step = _step(geometry[at, 0] - x, geometry[at, 1] - y, geometry[at, 2] - z, geometry[at, 3])
            mass[subject, ring_of[step]] += weight[item]
