"""The ground that every map is drawn on: a view of the Earth, its land and its borders."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from locant.geo.distance import Points
from locant.views.outlines import Layer, rings

SEA, LAND, BORDER = "#e6eef5", "#fdfdfb", "#a3a9af"
_WIDEST = 170  # degrees of longitude; a wider view becomes the whole world
_FINE_BELOW = 70
_NORTHING = np.polynomial.Polynomial([0, 1.340264, 0, -0.081106, 0, 0, 0, 0.000893, 0, 0.003796])
_SLOPE = _NORTHING.deriv()


@dataclass(frozen=True)
class View:
    """A window in degrees. Across the antimeridian, `east` is above 180 or `west` below -180."""

    west: float = -180
    east: float = 180
    south: float = -57
    north: float = 84

    @classmethod
    def around(
        cls, points: Points, weights: np.ndarray | None = None, share: float = 0.98, least_degrees: float = 4
    ) -> Self:
        """A window, about 3 wide to 2 high, on that share of the weight."""
        weights = np.ones(len(points)) if weights is None else np.asarray(weights, np.float64)
        if not weights.sum() > 0:
            return cls()
        middle = float(Points.from_vectors(weights @ points.vectors()).lon)
        tails = [(1 - share) / 2, (1 + share) / 2]
        (west, east), (south, north) = (
            np.quantile(values, tails, weights=weights, method="inverted_cdf")
            for values in (_near(points.lon, middle), points.lat)
        )
        lat, lon = (south + north) / 2, (west + east) / 2
        stretch = 1.5 / _narrowing(lat)
        height = max(1.2 * (north - south), 1.2 * (east - west) / stretch, least_degrees)
        if height * stretch > _WIDEST:
            return cls()
        lat = np.clip(lat, height / 2 - 90, 90 - height / 2)
        return cls(lon - height * stretch / 2, lon + height * stretch / 2, lat - height / 2, lat + height / 2)

    @property
    def is_world(self) -> bool:
        return self.east - self.west >= 360

    def height_for(self, width: float) -> float:
        return width * (0.42 if self.is_world else 0.6)

    def xy(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """Where points of any shape lie on the axes: Equal Earth for the world, else longitude and latitude."""
        if self.is_world:
            return _equal_earth(points)
        return _near(points.lon, (self.west + self.east) / 2), points.lat

    def path(self, outlines: list[Points], *, closed: bool = True) -> Path:
        """Lines as one path, less those that are out of sight."""
        pieces = []
        for ring in outlines:
            if self.is_world:
                pieces.append(np.column_stack(_equal_earth(ring)))
            elif ring.lat.max() > self.south and ring.lat.min() < self.north:
                copies = (ring.lon + turn for turn in (-360, 0, 360))
                seen = (lon for lon in copies if lon.max() > self.west and lon.min() < self.east)
                pieces += [np.column_stack([lon, ring.lat]) for lon in seen]
        return Path.make_compound_path(*(Path(piece, closed=closed) for piece in pieces))

    def layer(self, layer: Layer) -> Path:
        found = rings("fine" if self.east - self.west < _FINE_BELOW else "coarse", layer)
        return self.path([ring.corners for ring in found], closed=layer != "states")


def draw_basemap(axes: Axes, view: View) -> None:
    """Draw sea and land at zorder 0 and borders at zorder 2. Shading belongs at 1, and marks at 3 or above."""
    side = np.linspace(view.south, view.north, 60)
    edge = Points(np.r_[side, side[::-1], side[0]], np.r_[[view.west] * 60, [view.east] * 60, view.west])
    corners = np.column_stack(view.xy(edge))
    land, lakes = view.layer("land"), view.layer("lakes")
    # `add_patch` would walk every segment to find limits that are set below anyway.
    axes.add_artist(PathPatch(Path(corners, closed=True), facecolor=SEA, edgecolor="none", zorder=0))
    axes.add_artist(PathPatch(land, facecolor=LAND, edgecolor="none", zorder=0))
    axes.add_artist(PathPatch(lakes, facecolor=SEA, edgecolor=BORDER, linewidth=0.25, zorder=0))
    if not view.is_world:
        axes.add_artist(PathPatch(view.layer("states"), fill=False, edgecolor=BORDER, linewidth=0.3, zorder=2))
    width = 0.25 if view.is_world else 0.6
    axes.add_artist(PathPatch(_without_seam(land), fill=False, edgecolor=BORDER, linewidth=width, zorder=2))
    frame = PathPatch(Path(corners, closed=True), fill=False, edgecolor=BORDER, linewidth=0.4, zorder=2, clip_on=False)
    axes.add_artist(frame)
    (left, bottom), (right, top) = corners.min(axis=0), corners.max(axis=0)
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.set_aspect(1 if view.is_world else 1 / _narrowing((view.south + view.north) / 2))
    axes.set_axis_off()


def _without_seam(land: Path) -> Path:
    """Lift the pen where an outline only follows the cut along the antimeridian."""
    if not len(land):
        return land
    on_cut = np.abs(np.asarray(land.vertices)[:, 0]) == 180
    lifted = (land.codes == Path.MOVETO) | (on_cut & np.roll(on_cut, 1))
    return Path(land.vertices, np.where(lifted, Path.MOVETO, Path.LINETO))


def _near(lon: np.ndarray, middle: float) -> np.ndarray:
    return (lon - middle + 180) % 360 - 180 + middle


def _narrowing(lat: float) -> float:
    """The length of a degree of longitude, in degrees of latitude."""
    return max(float(np.cos(np.radians(lat))), 0.2)


def _equal_earth(points: Points) -> tuple[np.ndarray, np.ndarray]:
    """The equal-area projection of Šavrič, Patterson and Jenny (2018), on the unit sphere."""
    angle = np.arcsin(np.sqrt(3) / 2 * np.sin(np.radians(points.lat)))
    return 2 / np.sqrt(3) * np.radians(points.lon) * np.cos(angle) / _SLOPE(angle), _NORTHING(angle)
