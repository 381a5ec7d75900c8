"""Figures of counts. They see only the table's rows, so they cannot show what "other" hides."""

import numpy as np
import polars as pl
import shapely
from matplotlib.collections import PathCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import LogLocator

from locant.geo.areas import Areas
from locant.geo.distance import Points
from locant.views.basemap import View, draw_basemap
from locant.views.bubbles import draw_bubbles, draw_names
from locant.views.count_layer import shapes_of
from locant.views.figures import COLOURS, INK, WIDTH, draw_scale, label, styled


def count_map(rows: pl.DataFrame, areas: Areas, unit: str) -> Figure:
    """A circle for each row of `area`, `label` and `count`."""
    centres, amounts = areas.centres[rows["area"].to_numpy()], rows["count"].to_numpy()
    view = _view(rows, areas)
    with styled():
        figure = Figure((WIDTH, view.height_for(WIDTH)))
        axes = figure.subplots()
        draw_basemap(axes, view)
        if areas.shapes is not None:
            lines = [_outline(shape, view) for shape in areas.shapes]
            axes.add_collection(
                PathCollection(lines, facecolors="none", edgecolors="#666666", linewidths=0.4, zorder=2)
            )
        draw_bubbles(axes, view, centres, amounts, unit)
        draw_names(axes, view, centres, amounts, rows["label"].to_list())
    return figure


def rate_map(rows: pl.DataFrame, areas: Areas, unit: str) -> Figure:
    """Polygons shaded by `per_100k`. Raw counts are never shaded: large areas would only look large."""
    view, rates = _view(rows, areas), rows["per_100k"].to_numpy()
    wide = rates.max() > 20 * rates.min() > 0
    with styled():
        figure = Figure((WIDTH, view.height_for(WIDTH)))
        axes = figure.subplots()
        draw_basemap(axes, view)
        outlines = [_outline(shape, view) for shape in shapes_of(areas, rows["area"].to_numpy())]
        norm = LogNorm(rates.min(), rates.max()) if wide else Normalize(0, rates.max())
        shading = PathCollection(outlines, array=rates, cmap="YlOrBr", norm=norm, edgecolors=INK, linewidths=0.15)
        axes.add_collection(shading, autolim=False)
        scale = draw_scale(axes, shading, f"{unit} per 100,000 inhabitants")
        if wide:
            scale.set_major_locator(LogLocator(subs=(1, 3)))
    return figure


def interval_chart(rows: pl.DataFrame, unit: str) -> Figure:
    """A bar for each row of `label`, `count`, `low` and `high`."""
    with styled():
        figure = Figure((WIDTH, 0.7 + 0.19 * len(rows)))
        axes = figure.subplots()
        positions = np.arange(len(rows))
        axes.barh(positions, rows["count"], height=0.7, color=COLOURS[0], alpha=0.55)
        axes.hlines(positions, rows["low"], rows["high"], color=INK, linewidth=1)
        axes.set_yticks(positions, list(map(label, rows["label"])))
        axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=unit)
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.grid(axis="x")
    return figure


def timeline(rows: pl.DataFrame, largest: pl.DataFrame, unit: str) -> Figure:
    """A line and a band for each `area` of `largest`, over the dates in `slice`. Merged counts leave gaps."""
    dates = rows.select("slice").drop_nulls().unique().sort("slice")
    with styled():
        figure = Figure((WIDTH, 3.4))
        axes = figure.subplots()
        for area in largest["area"]:
            series = dates.join(rows.filter(area=area), on="slice", how="left", maintain_order="left")
            when, count, low, high = (series[name].to_numpy() for name in ("slice", "count", "low", "high"))
            (line,) = axes.plot(when, count, marker="o", markersize=2.5 if len(dates) < 60 else 1)
            axes.fill_between(when, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.set(ylabel=unit, ylim=(0, None))
        axes.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=2, maxticks=12))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
        axes.grid(axis="y")
        figure.legend(axes.lines, list(map(label, largest["label"])), loc="outside upper center", ncols=3)
    return figure


def _view(rows: pl.DataFrame, areas: Areas) -> View:
    if areas.shapes is not None:
        return View.around(Points(*shapely.get_coordinates(areas.shapes).T[::-1]), share=1, least_degrees=0.1)
    least = 25 if areas.names.columns == ["country"] else 4
    return View.around(areas.centres[rows["area"].to_numpy()], rows["count"].to_numpy(), least_degrees=least)


def _outline(shape: shapely.Geometry, view: View) -> Path:
    # Finer detail would be invisible, and would make the page huge.
    step = (view.east - view.west) / 2000
    parts = shapely.get_parts(shape)
    parts = shapely.simplify(parts[shapely.area(parts) >= min(2 * step**2, shapely.area(parts).max())], step)
    rings = shapely.get_rings(shapely.orient_polygons(parts))
    return view.path([Points(*shapely.get_coordinates(ring).T[::-1]) for ring in rings])
