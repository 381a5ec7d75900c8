"""Mixtures of densities: one for each subject, of Gaussians on the plane or of von Mises-Fisher densities."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from locant.geo.distance import EARTH_RADIUS_KM, Points

DEGREE_KM = EARTH_RADIUS_KM * np.pi / 180
_BLOCK = 512  # subjects


@dataclass(frozen=True)
class Mixture(ABC):
    """Arrays are float32, and their shapes begin with (subjects, components). Densities are per square degree."""

    weight: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    def __len__(self) -> int:
        return len(self.weight)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in self.__dataclass_fields__})

    def density(self, points: Points) -> np.ndarray:
        """At points of shape (subjects, any number)."""
        return _density(self._terms(), np.ascontiguousarray(self._coordinates(points).swapaxes(1, 2), np.float32))

    def blocks(self) -> Iterator[tuple[slice, Self]]:
        """A few subjects at a time, so that working arrays stay in the processor's cache."""
        for first in range(0, max(len(self), 1), _BLOCK):
            yield slice(first, first + _BLOCK), self.take(slice(first, first + _BLOCK))

    def mode(self, floor_km: float = 0) -> tuple[Points, np.ndarray]:
        """Iso's point, which is the component mean with the highest density, and that density."""
        best, height = np.zeros(len(self), np.int64), np.zeros(len(self))
        for rows, part in self.blocks():
            terms = part.widened(floor_km)._terms()
            heights = _density(terms, terms[:, :3].copy())
            best[rows], height[rows] = heights.argmax(axis=1), heights.max(axis=1)
        return self._points(self.mean[np.arange(len(self)), best]), height

    @cached_property
    def centres(self) -> Points:
        return self._points(self.mean)

    @abstractmethod
    def widened(self, km: float) -> Self:
        """Blurred by a Gaussian of that scale, which puts a floor under every component's."""

    @abstractmethod
    def spread_km(self) -> np.ndarray:
        """The root mean square distance of each component from its mean."""

    @abstractmethod
    def vectors(self) -> np.ndarray:
        """The means as unit vectors."""

    @abstractmethod
    def square_degrees(self, lat: np.ndarray) -> np.ndarray:
        """The area, in the density's unit, of a cell of one degree by one degree."""

    @abstractmethod
    def _terms(self) -> np.ndarray:
        """Shape (subjects, 8, components): x, y, z, a, b, c, d and the height h of each component.

        Both families are h · exp(−(a·Δx)² − (b·Δx + c·Δy)² − (d·Δz)²), so one loop serves them.
        """

    @abstractmethod
    def _coordinates(self, points: Points) -> np.ndarray: ...

    @abstractmethod
    def _points(self, mean: np.ndarray) -> Points: ...


@dataclass(frozen=True)
class PlaneMixture(Mixture):
    """Correlated Gaussians. `mean` and `scale` end in latitude and longitude, in degrees."""

    correlation: np.ndarray

    def widened(self, km: float) -> Self:
        floor = np.float32(km / DEGREE_KM)
        north, east = self.scale[..., 0], self.scale[..., 1]
        wide_north, wide_east = np.sqrt(north**2 + floor**2), np.sqrt(east**2 + (floor / self._narrowing()) ** 2)
        correlation = self.correlation * north * east / (wide_north * wide_east)
        return replace(self, scale=np.stack([wide_north, wide_east], axis=1).swapaxes(1, 2), correlation=correlation)

    def spread_km(self) -> np.ndarray:
        return np.float32(DEGREE_KM) * np.sqrt(self.scale[..., 0] ** 2 + (self.scale[..., 1] * self._narrowing()) ** 2)

    def vectors(self) -> np.ndarray:
        lat, lon = np.radians(self.mean[..., 0].clip(-90, 90)), np.radians(self.mean[..., 1])
        return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=1).swapaxes(1, 2)

    def square_degrees(self, lat: np.ndarray) -> np.ndarray:
        return np.ones_like(lat)

    def _narrowing(self) -> np.ndarray:
        return np.maximum(np.cos(np.radians(self.mean[..., 0])), 0.05)

    def _terms(self) -> np.ndarray:
        free, zero = np.sqrt(1 - self.correlation**2), np.zeros_like(self.weight)
        a, c = 0.5**0.5 / self.scale[..., 0], 0.5**0.5 / (self.scale[..., 1] * free)
        b, height = -self.correlation * a / free, self.weight * a * c / np.pi
        return np.stack([self.mean[..., 0], self.mean[..., 1], zero, a, b, c, zero, height], axis=1, dtype=np.float32)

    def _coordinates(self, points: Points) -> np.ndarray:
        return np.stack([points.lat, points.lon, np.zeros_like(points.lat)], axis=2)

    def _points(self, mean: np.ndarray) -> Points:
        return on_earth(mean)


@dataclass(frozen=True)
class SphereMixture(Mixture):
    """Von Mises-Fisher densities. `mean` is a unit vector, and the concentration is 1 / `scale`², in radians."""

    def widened(self, km: float) -> Self:
        return replace(self, scale=np.sqrt(self.scale**2 + np.float32(km / EARTH_RADIUS_KM) ** 2))

    def spread_km(self) -> np.ndarray:
        return np.float32(EARTH_RADIUS_KM * 2**0.5) * np.minimum(self.scale, 1.2)  # 1.2: about uniform

    def vectors(self) -> np.ndarray:
        return self.mean

    def square_degrees(self, lat: np.ndarray) -> np.ndarray:
        return np.cos(np.radians(lat))

    def _terms(self) -> np.ndarray:
        a = 0.5**0.5 / self.scale
        height = self.weight * a**2 / -np.expm1(-4 * a**2) * (np.pi / 180**2)
        return np.stack([*np.moveaxis(self.mean, 2, 0), a, 0 * a, a, a, height], axis=1, dtype=np.float32)

    def _coordinates(self, points: Points) -> np.ndarray:
        return points.vectors()

    def _points(self, mean: np.ndarray) -> Points:
        return Points.from_vectors(mean)


def on_earth(degrees: np.ndarray) -> Points:
    """Pairs of latitude and longitude from a model on the plane, which knows of no pole and no antimeridian."""
    degrees = degrees.astype(np.float64)
    return Points(degrees[..., 0].clip(-90, 90), (degrees[..., 1] + 180) % 360 - 180)


@njit(cache=True, nogil=True, fastmath={"contract", "nnan"})
def _density(terms: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From `_terms` and points of shape (subjects, 3, points)."""
    total = np.zeros((len(terms), points.shape[2]), np.float32)
    for subject in range(len(terms)):
        xs, ys, zs, heights = points[subject, 0], points[subject, 1], points[subject, 2], total[subject]
        for component in range(terms.shape[2]):
            x, y, z, a, b, c, d, height = terms[subject, :, component]
            for at in range(len(xs)):
                u, v, w = a * (xs[at] - x), b * (xs[at] - x) + c * (ys[at] - y), d * (zs[at] - z)
                heights[at] += height * _decay(u * u + v * v + w * w)
    return total


@njit(cache=True, inline="always", fastmath={"contract", "nnan"})
def _decay(power: np.float32) -> np.float32:
    """exp(−power), within 0.01% down to 1e-4. A call to `exp` would keep the loop from using vector instructions."""
    one, step = np.float32(1), min(power, np.float32(32)) * np.float32(1 / 64)
    value = one - step * np.float32(1 / 4)
    value = one - step * np.float32(1 / 3) * value
    value = one - step * np.float32(1 / 2) * value
    value = one - step * value
    for _ in range(6):
        value *= value
    return value if power < np.float32(32) else np.float32(0)
