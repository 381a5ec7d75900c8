"""Round the components of mixtures to shared patches of ground, and divide each patch among the places in it."""

from typing import TYPE_CHECKING

import numpy as np

from locant.belief.sites import Sites
from locant.geo.distance import EARTH_RADIUS_KM, Points
from locant.geo.places import Places

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LEVELS = 14  # spreads of 1, 2, 4, ... km
_CELLS = 12  # that one patch reaches
_BITS = 16  # of one coordinate in a key


def patches(vectors: np.ndarray, spread_km: np.ndarray, places: Places) -> tuple[Sites, np.ndarray]:
    """The distinct patches, and the one that stands for each component.

    Spreads are rounded to a power of 2, and centres to a lattice whose step is 0.7 of the spread. Millions of
    components then come to some thousands of patches.
    """
    level = np.log2(np.maximum(spread_km, 1)).round().clip(0, _LEVELS - 1).astype(np.int64)
    _, first, patch = np.unique(_keys(vectors, level), return_index=True, return_inverse=True)
    level = level[first]
    points = Points.from_vectors(_lattice(vectors[first], level))
    sites = Sites(points, 2.0**level, places, lambda: _share_out(points.vectors(), level, places))
    return sites, patch.astype(np.int32)


def _step(level: np.ndarray) -> np.ndarray:
    """The lattice's step on the unit sphere, which is also the Gaussian's scale on each axis."""
    return 2.0 ** (level - 0.5) / EARTH_RADIUS_KM


def _lattice(vectors: np.ndarray, level: np.ndarray) -> np.ndarray:
    return (vectors / _step(level)[..., None]).round().astype(np.int64)


def _keys(vectors: np.ndarray, level: np.ndarray) -> np.ndarray:
    x, y, z = (_lattice(vectors, level) + 2 ** (_BITS - 1)).T
    return ((level << _BITS | x) << _BITS | y) << _BITS | z


def _share_out(centres: np.ndarray, level: np.ndarray, places: Places) -> "csr_array":
    """Shape (patches, places): population times the Gaussian, as shares. Patches come in order of level."""
    from scipy.sparse import csr_array, vstack
    from scipy.spatial import KDTree

    vectors, people = places.points.vectors(), places.population + 1.0
    parts = [csr_array((0, len(places)), dtype=np.float32)]
    for size in np.unique(level):
        # Places are gathered into cells, so that a wide patch has as few neighbours to find as a narrow one.
        cell = np.unique(_keys(vectors, size), return_inverse=True)[1]
        members = csr_array((people, (cell, np.arange(len(places)))))
        population = members.sum(axis=1)
        middles = Points.from_vectors(members @ vectors).vectors()
        nearest = list(range(1, min(_CELLS, len(middles)) + 1))
        chord, near = KDTree(middles, balanced_tree=False).query(centres[level == size], k=nearest)
        pull = np.exp((chord[:, :1] ** 2 - chord**2) / (2 * _step(size) ** 2))
        pull[pull < 1e-4] = 0
        pull /= (pull * population[near]).sum(axis=1, keepdims=True)
        starts = np.arange(len(near) + 1) * len(nearest)
        reach = csr_array((pull.ravel(), near.ravel(), starts), (len(near), len(middles)), dtype=np.float32)
        reach.eliminate_zeros()
        parts.append(reach @ members.astype(np.float32))
    return vstack(parts, format="csr")
