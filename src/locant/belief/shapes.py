"""One subject's belief as a density on a grid, and the smallest region that holds a given probability."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import contourpy
import numpy as np
import shapely
from scipy.special import ndtr, ndtri

from locant.belief.belief import Belief
from locant.belief.mixture import DEGREE_KM, Mixture
from locant.belief.mixture_belief import MixtureBelief
from locant.geo.distance import Points

_FINEST_DEGREES, _FINEST_KM = 0.01, 1.0
_EXTRA_LINES = 400  # on each axis, besides one for each degree
_MOST_BLOBS = 5000
_BLUR = 0.15  # of a site's spread: how far its places are smoothed
_TURNS = (-360, 0, 360)


@dataclass(frozen=True)
class _Blobs:
    """Round Gaussians."""

    points: Points
    scale_km: np.ndarray
    weight: np.ndarray

    def axes(self, blur_km: float) -> list[tuple[np.ndarray, np.ndarray]]:
        """The means and scales in latitude, then in longitude."""
        scale = np.hypot(self.scale_km, blur_km) / DEGREE_KM
        narrowing = np.maximum(np.cos(np.radians(self.points.lat)), np.radians(scale))
        return [(self.points.lat, scale), (self.points.lon, scale / narrowing)]


@dataclass(frozen=True)
class Grid:
    """The whole Earth, in cells that are finest where the belief is. `mass` has a row for each band of latitude."""

    lat_edges: np.ndarray
    lon_edges: np.ndarray
    mass: np.ndarray

    @classmethod
    def of(cls, belief: Belief, subject: int = 0, blur_km: float = _FINEST_KM / 2) -> Self:
        """A mixture comes from its own formula, and any other belief from the places in its sites."""
        mixture = belief.mixture.take(slice(subject, subject + 1)) if isinstance(belief, MixtureBelief) else None
        if mixture is None:
            blobs = _blobs(belief, subject)
        else:
            blobs = _Blobs(mixture.centres[0], mixture.spread_km()[0] / 2**0.5, mixture.weight[0])
        north, east = blobs.axes(blur_km)
        lat, lon = _lines(*north, blobs.weight, 90), _lines(*east, blobs.weight, 180)
        if mixture is None:
            across = sum(_bands(lon + turn, *east) for turn in _TURNS)
            mass = (_bands(lat, *north).T * blobs.weight) @ across
        else:
            mass = _mixture_mass(mixture.widened(blur_km), lat, lon)
        return cls(lat, lon, mass / mass.sum())

    @cached_property
    def centres(self) -> Points:
        return Points(*np.meshgrid(_middles(self.lat_edges), _middles(self.lon_edges), indexing="ij"))

    @cached_property
    def area_km2(self) -> np.ndarray:
        heights = np.degrees(np.diff(np.sin(np.radians(self.lat_edges))))
        return np.outer(heights, np.diff(self.lon_edges)) * DEGREE_KM**2

    @cached_property
    def density(self) -> np.ndarray:
        """Probability per km²."""
        return np.maximum(self.mass / self.area_km2, 1e-30)

    def threshold(self, probability: float) -> float:
        """The density at the edge of the smallest region with that probability."""
        density, mass = self.density.ravel(), self.mass.ravel()
        return float(np.quantile(density, 1 - probability, weights=mass, method="inverted_cdf"))

    def region(self, probability: float) -> shapely.MultiPolygon:
        """In longitude and latitude, to 0.01 degree, with a part for each peak. It is cut at the antimeridian."""
        lon, lat = np.r_[-180, _middles(self.lon_edges), 180], np.r_[-90, _middles(self.lat_edges), 90]
        heights = np.pad(np.log(self.density), 1, mode="edge")
        heights[:, 0] = heights[:, -1] = (heights[:, 0] + heights[:, -1]) / 2
        contours = contourpy.contour_generator(lon, lat, heights, fill_type="OuterOffset")
        parts = []
        for corners, offsets in zip(*contours.filled(np.log(self.threshold(probability)), np.inf), strict=True):
            outer, *holes = np.split(corners, offsets[1:-1])
            parts.append(shapely.make_valid(shapely.Polygon(outer, holes), method="structure", keep_collapsed=False))
        # The highest cell always belongs, even if rounding leaves nothing of the contour around it.
        row, column = np.unravel_index(self.density.argmax(), self.mass.shape)
        (south, north), (west, east) = self.lat_edges[row : row + 2], self.lon_edges[column : column + 2]
        whole = shapely.union_all([*parts, shapely.box(west, south, east, north)], grid_size=_FINEST_DEGREES)
        pieces = [piece for piece in shapely.get_parts(whole) if piece.area > 0]
        return shapely.orient_polygons(shapely.MultiPolygon(pieces))


def _blobs(belief: Belief, subject: int) -> _Blobs:
    items = slice(belief.starts[subject], belief.starts[subject + 1])
    sites, site, weight = belief.sites, belief.site[items], belief.weight[items].astype(np.float64)
    if sites.share_out is None:
        return _Blobs(sites.points[site], sites.spread_km[site] / 2**0.5, weight)

    shares = sites.shares[site].tocoo()
    points, weight = sites.places.points[shares.col], weight[shares.row] * shares.data
    scale_km = np.maximum(sites.places.radius_km[shares.col] / 2**0.5, _BLUR * sites.spread_km[site[shares.row]])
    # Neighbours of about one size merge, which leaves a country some hundreds of blobs.
    level = np.round(2 * np.log2(np.maximum(scale_km, _FINEST_KM))).astype(np.int64)
    step = 2 ** (level / 2) / DEGREE_KM
    row, column = ((points.lat + 90) // step).astype(np.int64), ((points.lon + 180) // step).astype(np.int64)
    blob = np.unique((level << 20 | row) << 20 | column, return_inverse=True)[1]
    total = np.bincount(blob, weight)
    kept = np.argsort(-total, kind="stable")[: min(_MOST_BLOBS, np.count_nonzero(total))]
    lat, lon, scale = (
        np.bincount(blob, weight * part)[kept] / total[kept] for part in (points.lat, points.lon, scale_km)
    )
    return _Blobs(Points(lat, lon), scale, total[kept])


def _lines(mean: np.ndarray, scale: np.ndarray, weight: np.ndarray, limit: int) -> np.ndarray:
    """One axis's edges: every degree, and quantiles of the blobs, which are widened so that their tails get some."""
    count = 20_000 // len(mean) + 8
    samples = mean[:, None] + 2 * scale[:, None] * ndtri((np.arange(count) + 0.5) / count)
    samples = (samples + limit) % (2 * limit) - limit
    levels, weights = np.linspace(0, 1, _EXTRA_LINES), np.repeat(np.sqrt(weight, dtype=np.float64), count)
    extra = np.quantile(samples.ravel(), levels, weights=weights, method="inverted_cdf")
    return np.unique(np.r_[np.arange(-limit, limit + 1), extra.round(2)])


def _bands(edges: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Shape (blobs, bands): the probability between each two edges."""
    return np.diff(ndtr((edges - mean[:, None]) / scale[:, None]), axis=1)


def _mixture_mass(mixture: Mixture, lat_edges: np.ndarray, lon_edges: np.ndarray) -> np.ndarray:
    lat, lon = np.meshgrid(_middles(lat_edges), _middles(lon_edges), indexing="ij")
    density = sum(mixture.density(Points(lat.reshape(1, -1), lon.reshape(1, -1) + turn)) for turn in _TURNS)
    return (
        np.reshape(density, lat.shape) * mixture.square_degrees(lat) * np.outer(np.diff(lat_edges), np.diff(lon_edges))
    )


def _middles(edges: np.ndarray) -> np.ndarray:
    return (edges[:-1] + edges[1:]) / 2
