"""The coordinates that a model works in, and the clusters that a mixture starts from."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from locant.belief.mixture import DEGREE_KM, on_earth
from locant.geo.distance import EARTH_RADIUS_KM, Points

_MOST_CLUSTERED = 50_000  # points


@dataclass(frozen=True)
class Plane:
    """Latitude and longitude, less their mean, in a unit that is as long on both axes: the data's own extent."""

    origin: np.ndarray  # degrees
    unit: np.ndarray  # degrees

    @classmethod
    def of(cls, points: Points) -> Self:
        degrees = np.column_stack([points.lat, points.lon])
        stretch = np.array([1, 1 / np.cos(np.radians(points.lat)).mean().clip(0.05)])
        extent = max(np.sqrt((degrees / stretch).var(axis=0).mean()), 0.1)
        return cls(degrees.mean(axis=0), extent * stretch)

    @property
    def unit_km(self) -> float:
        return float(self.unit[0] * DEGREE_KM)

    def coordinates(self, points: Points) -> np.ndarray:
        return (np.column_stack([points.lat, points.lon]) - self.origin) / self.unit

    def points(self, coordinates: np.ndarray) -> Points:
        return on_earth(self.origin + coordinates * self.unit)


def extent_km(points: Points) -> float:
    """The root mean square chord from the points' centre, and at least 10 km."""
    return max(float(EARTH_RADIUS_KM * np.sqrt(points.vectors().var(axis=0).sum())), 10.0)


def clusters(coordinates: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The share, centre and scale on each axis of up to `count` k-means clusters."""
    from sklearn.cluster import KMeans

    sample = np.random.default_rng(seed).permutation(coordinates)[:_MOST_CLUSTERED]
    distinct, uses = np.unique(sample.round(5), axis=0, return_counts=True)
    means = KMeans(min(count, len(distinct)), max_iter=20, random_state=seed % 2**32).fit(distinct, sample_weight=uses)
    members = np.bincount(means.labels_, uses, means.n_clusters) + 1e-3
    squares = ((distinct - means.cluster_centers_[means.labels_]) ** 2).sum(axis=1)
    scale = np.sqrt(np.bincount(means.labels_, uses * squares, means.n_clusters) / members / 2)
    return members / members.sum(), means.cluster_centers_, scale
