"""Circles on a map, with areas in proportion to amounts."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox

from locant.geo.distance import Points
from locant.views.basemap import View
from locant.views.figures import COLOURS, label

_LARGEST = 520  # square points
_MOST_NAMES = 12
_SIDES = [
    ((1, 0), "left", "center"),
    ((-1, 0), "right", "center"),
    ((0, 1), "center", "bottom"),
    ((0, -1), "center", "top"),
]


def draw_bubbles(
    axes: Axes, view: View, centres: Points, amounts: np.ndarray, unit: str, shades: np.ndarray | None = None
) -> PathCollection:
    """Draw the circles, small over large, and a key to their sizes."""
    order, most = np.argsort(-amounts, kind="stable"), amounts.max(initial=0)
    colour, alpha = (COLOURS[0], 0.6) if shades is None else (shades[order], 0.9)
    x, y = view.xy(centres[order])
    sizes = _LARGEST * amounts[order] / (most or 1)
    marks = axes.scatter(x, y, sizes, colour, alpha=alpha, edgecolors="white", linewidths=0.4, zorder=3)
    if most:
        keys = [key for key in (float(f"{most / part:.1g}") for part in (1.2, 5, 25)) if key >= amounts.min() / 2]
        widths = np.sqrt(_LARGEST * np.array(keys) / most)
        rings = [Line2D([], [], marker="o", ls="", ms=width, mfc="none", mec="#555555", mew=0.6) for width in widths]
        axes.legend(
            rings,
            [f"{key:,.10g}" for key in keys],
            title=unit,
            title_fontsize=8,
            loc="lower left",
            bbox_to_anchor=(0.07, 0.08) if view.is_world else (0, 0),
            labelspacing=1.3,
            handletextpad=1.2,
            borderpad=0.9,
            frameon=not view.is_world,
            edgecolor="none",
        )
    return marks


def draw_names(axes: Axes, view: View, centres: Points, amounts: np.ndarray, names: list[str]) -> None:
    """Name the largest circles, each on the first side where the name stays on the map and covers nothing large."""
    axes.get_figure(root=True).draw_without_rendering()  # type: ignore[union-attr]
    largest = np.argsort(-amounts, kind="stable")[: 2 * _MOST_NAMES]
    spots = np.column_stack(view.xy(centres[largest]))
    radii = np.sqrt(_LARGEST * amounts[largest] / amounts.max()) / 2  # points
    cores = 0.6 * radii[:, None] * axes.figure.dpi / 72 * np.array([-1, 1])  # pixels
    taken = [Bbox(pixel + core[:, None]) for pixel, core in zip(axes.transData.transform(spots), cores, strict=True)]
    if key := axes.get_legend():
        taken.append(key.get_window_extent())
    for row, spot, radius in zip(largest[:_MOST_NAMES], spots, radii, strict=False):
        for direction, across, upright in _SIDES:
            text = axes.annotate(
                label(names[row].partition(",")[0]),
                spot,
                (radius + 1.5) * np.array(direction),
                textcoords="offset points",
                ha=across,
                va=upright,
                fontsize=7.5,
                path_effects=[withStroke(linewidth=1.8, foreground="white")],
                in_layout=False,
                zorder=4,
            )
            box = text.get_window_extent()
            if not box.count_overlaps(taken) and axes.bbox.contains(*box.min) and axes.bbox.contains(*box.max):
                taken.append(box)
                break
            text.remove()
