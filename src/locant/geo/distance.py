"""Points on the Earth, and the distances between them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

EARTH_RADIUS_KM = 6371.0088
HIT_KM = 161.0  # 100 miles: the field's customary measure of a right answer


@dataclass(frozen=True)
class Points:
    """Positions in degrees. NaN marks a missing one."""

    lat: np.ndarray
    lon: np.ndarray

    def __len__(self) -> int:
        return len(self.lat)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.lat[rows], self.lon[rows])

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.lat)

    def vectors(self) -> np.ndarray:
        """Unit vectors, shape (..., 3)."""
        lat, lon = np.radians(self.lat, dtype=np.float64), np.radians(self.lon, dtype=np.float64)
        return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)

    @classmethod
    def from_vectors(cls, vectors: np.ndarray) -> Self:
        """The points that vectors of any length aim at."""
        x, y, z = np.moveaxis(np.asarray(vectors, np.float64), -1, 0)
        return cls(np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x)))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(np.concatenate([part.lat for part in parts]), np.concatenate([part.lon for part in parts]))

    def rounded(self) -> Self:
        """To 0.01 degree, the finest position that locant gives."""
        return type(self)(np.round(self.lat.astype(np.float64), 2), np.round(self.lon.astype(np.float64), 2))


def arc_km(chord: np.ndarray) -> np.ndarray:
    """The great-circle distance between unit vectors that lie `chord` apart."""
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / 2, 1))


def chord_of(distance_km: Any) -> Any:
    """The inverse of `arc_km`."""
    return 2 * np.sin(np.minimum(distance_km / (2 * EARTH_RADIUS_KM), np.pi / 2))


def km(a: Points, b: Points) -> np.ndarray:
    """Great-circle distances. Shapes broadcast."""
    return arc_km(np.linalg.norm(a.vectors() - b.vectors(), axis=-1))


def ellipsoid_km(a: Points, b: Points) -> np.ndarray:
    """Geodesic distances on WGS 84, which Vincenty's formula approximates."""
    from pyproj import Geod

    return np.asarray(Geod(ellps="WGS84").inv(a.lon, a.lat, b.lon, b.lat)[2]) / 1000
