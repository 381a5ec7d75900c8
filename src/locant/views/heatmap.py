"""A heat map of one subject's belief, over coastlines and borders."""

from typing import Any

import numpy as np
import shapely
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter
from scipy.ndimage import maximum_filter

from locant.belief.belief import Belief
from locant.belief.mixture import DEGREE_KM
from locant.belief.shapes import Grid
from locant.geo.distance import EARTH_RADIUS_KM, Points
from locant.geo.places import Places
from locant.views.basemap import View, draw_basemap
from locant.views.figures import COLOURS, INK, styled

_PER_KM2 = 1000
_SHADES = 28
_BLUR = 0.005  # of the map's width; a peak narrower than this could not be seen
_MOST_NAMES, _LEAST_NAMED_HEIGHT, _NAME_REACH = 6, 0.02, 2  # names; of the highest peak; blurs
_HALO = [patheffects.withStroke(linewidth=2, foreground="white")]


def heatmap(
    belief: Belief, subject: int = 0, *, probability: float = 0.9, truth: Points | None = None, title: str = ""
) -> Figure:
    """The density, the outline of its smallest region with `probability`, the answer and any geotag."""
    answer = belief.point[[subject]]
    view = _view(Grid.of(belief, subject), probability, answer if truth is None else Points.join([answer, truth]))
    blur_km = float(f"{_BLUR * 1.5 * (view.north - view.south) * DEGREE_KM:.1g}")
    grid = Grid.of(belief, subject, blur_km)
    with styled():
        height = 3.1 if view.is_world else 4.6  # inches of map; the title has 0.5 above it, and the key 0.75 below
        figure = Figure((7, height + 1.25))
        figure.set_layout_engine("none")
        inch = 1 / figure.get_figheight()
        axes = figure.add_axes((0.01, 0.75 * inch, 0.98, height * inch))
        draw_basemap(axes, view)
        _shade(axes, figure.add_axes((0.04, 0.5 * inch, 0.42, 0.1 * inch)), view, grid, probability, blur_km)
        _outline(axes, view, grid.region(probability), f"Smallest region with {100 * probability:g}% of the belief")
        _name_peaks(axes, view, grid, belief.sites.places, _NAME_REACH * blur_km)
        mark: dict[str, Any] = {"linestyle": "none", "markeredgewidth": 1.2, "path_effects": _HALO, "zorder": 6}
        axes.plot(*view.xy(answer), marker="+", markersize=6, color=INK, label="Answer", **mark)
        if truth is not None:
            axes.plot(*view.xy(truth), "o", markersize=9, fillstyle="none", color=COLOURS[0], label="Geotag", **mark)
        figure.text(0.012, 1 - 0.08 * inch, title, fontsize=10, verticalalignment="top")
        figure.legend(loc="upper left", bbox_to_anchor=(0.56, 0.75 * inch))
    return figure


def _view(grid: Grid, probability: float, marks: Points) -> View:
    """A window on the marks and on nearly all of the region."""
    inside = grid.density >= grid.threshold(probability)
    weights = np.r_[grid.mass[inside], np.full(len(marks), 0.05)]
    return View.around(Points.join([grid.centres[inside], marks]), weights, share=0.96, least_degrees=2)


def _shade(axes: Axes, key: Axes, view: View, grid: Grid, probability: float, blur_km: float) -> None:
    high = _PER_KM2 * grid.density.max()
    low = min(_PER_KM2 * grid.threshold(1 - (1 - probability) / 5), high / 10)
    # Across the antimeridian, the view's order of the columns is not the grid's.
    columns = np.argsort(view.xy(grid.centres[0])[0], kind="stable")
    rows = (view.south - 1 < grid.centres.lat[:, 0]) & (grid.centres.lat[:, 0] < view.north + 1)
    cells = np.flatnonzero(rows)[:, None], columns
    colours = colormaps["YlOrRd"](np.linspace(0.05, 1, _SHADES))
    colours[:, 3] = np.minimum(np.linspace(0.1, 3, _SHADES), 1)
    palette = LinearSegmentedColormap.from_list("heat", colours)
    levels, heights = np.linspace(np.log(low), np.log(high) + 1e-9, _SHADES + 1), np.log(_PER_KM2 * grid.density[cells])
    axes.contourf(*view.xy(grid.centres[cells]), heights, levels, cmap=palette, zorder=1).set_rasterized(True)

    label = f"Probability per {_PER_KM2:,} km², smoothed over {blur_km:g} km"
    Colorbar(key, cmap=palette, norm=LogNorm(low, high), orientation="horizontal", label=label)
    key.xaxis.set_major_formatter(lambda value, _: np.format_float_positional(value, 1, fractional=False, trim="-"))
    key.xaxis.set_minor_formatter(NullFormatter())
    key.tick_params(labelsize=7)
    key.xaxis.label.set_fontsize(8)
    key.spines["outline"].set_visible(False)


def _outline(axes: Axes, view: View, region: shapely.MultiPolygon, label: str) -> None:
    pieces = []
    for ring in shapely.get_rings(shapely.get_parts(region)):
        lon, lat = shapely.get_coordinates(ring).T
        x, y = view.xy(Points(lat, lon))
        # The pen lifts along the cut at the antimeridian, and where a ring leaves one side of the view for the other.
        lifts = ((np.abs(lon[:-1]) == 180) & (np.abs(lon[1:]) == 180)) | (np.abs(np.diff(x)) > 180)
        pieces.append(np.insert(np.column_stack([x, y]), [*(np.flatnonzero(lifts) + 1), len(x)], np.nan, axis=0))
    axes.plot(*np.concatenate(pieces).T, color=INK, linewidth=0.6, zorder=3, label=label)


def _name_peaks(axes: Axes, view: View, grid: Grid, places: Places, reach_km: float) -> None:
    """Mark the largest city near each of the highest peaks, as far as there is room."""
    height = grid.density
    peaks = (height >= _LEAST_NAMED_HEIGHT * height.max()) & (height == maximum_filter(height, size=7))
    vectors, spots = places.points.vectors(), list[np.ndarray]()
    for peak in grid.centres[peaks].vectors()[np.argsort(-height[peaks], kind="stable")[: 4 * _MOST_NAMES]]:
        near = np.flatnonzero(vectors @ peak > np.cos(reach_km / EARTH_RADIUS_KM))
        if not len(near) or len(spots) == _MOST_NAMES:
            continue
        largest = near[[places.population[near].argmax()]]
        x, y = np.concatenate(view.xy(places.points[largest]))
        spot = axes.transLimits.transform((x, y))
        if (np.abs(spot - 0.5) < 0.48).all() and not any(
            (np.abs(spot - other) < (0.14, 0.05)).all() for other in spots
        ):
            spots.append(spot)
            offset, side = ((6, 5), "left") if spot[0] < 0.85 else ((-6, 5), "right")
            name = places.describe(largest)["city"].item()
            axes.plot(x, y, "o", markersize=1.5, color=INK, zorder=4)
            axes.annotate(
                name, (x, y), offset, textcoords="offset points", ha=side, size=8, path_effects=_HALO, zorder=5
            )
