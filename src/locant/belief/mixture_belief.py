"""The belief of a model that gives a mixture of densities, or only a point."""

from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from locant.belief.belief import Belief
from locant.belief.mixture import Mixture, SphereMixture
from locant.belief.patches import patches
from locant.belief.rings import RINGS_KM
from locant.belief.sites import Sites
from locant.geo.distance import EARTH_RADIUS_KM, Points
from locant.geo.places import Places

_SAMPLES = 256  # shared among a subject's components by weight; each gets at least one


class MixtureBelief(Belief):
    """A belief that keeps its densities. Its sites are costly and a prediction row needs none, so they wait.

    Its point is the mode of the mixture, once `floor_km` is put under the scales. Without that floor, a spike on
    one much-used position would outdo a whole city that holds more of the belief.
    """

    mixture: Mixture
    floor_km: float
    places: Places

    def __init__(
        self, mixture: Mixture, floor_km: float, places: Places, evidence: dict[str, np.ndarray], *, scored: bool = True
    ) -> None:
        """If `scored`, the density at the point becomes the column `likelihood`."""
        chosen, likelihood = mixture.mode(floor_km)
        starts, weight = np.arange(len(mixture) + 1) * mixture.weight.shape[1], mixture.weight.ravel()
        vars(self).update(mixture=mixture, floor_km=floor_km, places=places, starts=starts, weight=weight)
        vars(self).update(
            evidence=evidence, chosen=chosen, columns={"likelihood": _short(likelihood)} if scored else {}
        )

    @classmethod
    def around(cls, points: Points, errors_km: np.ndarray, places: Places, evidence: dict[str, np.ndarray]) -> Self:
        """For a model that gives only points: an equal component on the point for each of its typical errors."""
        shape = (len(points), len(errors_km))
        mixture = SphereMixture(
            weight=np.full(shape, 1 / len(errors_km), np.float32),
            mean=np.repeat(points.vectors().astype(np.float32)[:, None], len(errors_km), axis=1),
            scale=np.full(shape, errors_km / (2**0.5 * EARTH_RADIUS_KM), np.float32),
        )
        return cls(mixture, 0.0, places, evidence, scored=False)

    @cached_property
    def sites(self) -> Sites:
        return self._patches[0]

    @cached_property
    def site(self) -> np.ndarray:
        return self._patches[1]

    @property
    def place(self) -> np.ndarray:
        return self.places.at(self.point)

    def mass_within_rings(self) -> np.ndarray:
        mass, points = np.zeros((len(self), len(RINGS_KM))), self.point.vectors().astype(np.float32)
        for rows, part in self.mixture.blocks():
            chord = np.sqrt(((part.vectors() - points[rows, None]) ** 2).sum(axis=2))
            distance = np.arcsin(np.minimum(chord / 2, 1)) * np.float32(2 * EARTH_RADIUS_KM / RINGS_KM[0])
            _add_samples(part.weight, distance, part.spread_km() / np.float32(RINGS_KM[0]), _OFFSETS, mass[rows])
        mass = mass.cumsum(axis=1)
        return mass / mass[:, -1:]

    @cached_property
    def _patches(self) -> tuple[Sites, np.ndarray]:
        return patches(self.mixture.vectors().reshape(-1, 3), self.mixture.spread_km().ravel(), self.places)


def _short(values: np.ndarray) -> np.ndarray:
    """To 4 significant digits."""
    shift = 10.0 ** (3 - np.floor(np.log10(np.maximum(values, 1e-15), dtype=np.float64))).clip(0)
    return np.round(values * shift) / shift


def _even_offsets(count: int) -> np.ndarray:
    """Shape (2, count): a round Gaussian of unit spread. Its steps are irrational, so any run of it is even."""
    height, turn = (0.5 + np.arange(count) * np.array([[0.6180339887], [0.4142135624]])) % 1
    return (np.sqrt(-np.log1p(-height)) * [np.cos(np.pi * turn), np.sin(np.pi * turn)]).astype(np.float32)


_OFFSETS = _even_offsets(2 * _SAMPLES + 2)


@njit(cache=True, nogil=True)
def _add_samples(
    weight: np.ndarray, distance: np.ndarray, spread: np.ndarray, offsets: np.ndarray, mass: np.ndarray
) -> None:
    """Lengths are in radii of the first ring. The squared radius doubles from ring to ring, like a float's exponent."""
    for subject in range(len(weight)):
        first = 0
        for component in range(weight.shape[1]):
            count = int(weight[subject, component] * _SAMPLES) + 1
            share, size = weight[subject, component] / count, spread[subject, component]
            for at in range(first, first + count):
                square = (distance[subject, component] + size * offsets[0, at]) ** 2 + (size * offsets[1, at]) ** 2
                ring = int(np.float32(square).view(np.int32) >> 23) - 126
                mass[subject, min(max(ring, 0), mass.shape[1] - 1)] += share
            first = (first + count) % _SAMPLES
