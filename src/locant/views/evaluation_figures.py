"""Figures of how well models did. Each takes the rows of `locant.analysis.scoring.score`."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from locant.geo.distance import HIT_KM, Points
from locant.views.basemap import View, draw_basemap
from locant.views.bubbles import draw_bubbles
from locant.views.figures import COLOURS, FAINT, INK, WIDTH, draw_scale, label, styled

Scored = Mapping[str, pl.DataFrame]

_CELLS_ACROSS = 45
_LEAST_IN_CELL = 5  # a smaller cell would show where individuals are
_LEAST_IN_BIN = 50


def accuracy_curves(models: Scored) -> Figure:
    """The share within each distance, and Acc@161 among the surest subjects."""
    with styled():
        figure = Figure((WIDTH, 3))
        within, kept = figure.subplots(1, 2)
        distances = np.geomspace(1, 20_000, 200)
        for scored in models.values():
            error = _surest_first(scored)["error_km"].to_numpy()
            within.plot(distances, 100 * np.searchsorted(np.sort(error), distances, "right") / len(error))
            counts = np.unique(np.ceil(np.linspace(0.05, 1, 96) * len(error)).astype(int))
            kept.plot(100 * counts / len(error), 100 * np.cumsum(error <= HIT_KM)[counts - 1] / counts)
        within.axvline(HIT_KM, color=FAINT, linewidth=0.8, linestyle="--")
        within.set(xscale="log", xlim=(1, 20_000), xlabel="Error (km)", ylabel="Share within that error (%)")
        within.set_xticks([1, 10, HIT_KM, 1000, 10_000], ["1", "10", "161", "1,000", "10,000"])
        kept.set(xlim=(0, 100), xlabel="Share kept, surest first (%)", ylabel="Acc@161 of those kept (%)")
        _finish(figure, [within, kept], models)
    return figure


def reliability_curves(models: Scored) -> Figure:
    """What `p161` and `radius90_km` promised against what happened, in groups of equal size."""
    with styled():
        figure = Figure((WIDTH, 3))
        confidence, radius = figure.subplots(1, 2)
        error = pl.col("error_km")
        for scored in models.values():
            hits = _binned(scored, "p161", 100 * pl.col("p161").mean(), error <= HIT_KM)
            confidence.plot(*hits, marker="o", markersize=3, clip_on=False)
            held = _binned(scored, "radius90_km", pl.col("radius90_km").median(), error <= pl.col("radius90_km"))
            radius.plot(*held, marker="o", markersize=3, clip_on=False)
        confidence.plot([0, 100], [0, 100], color=FAINT, linewidth=0.8, linestyle="--", zorder=1)
        confidence.set(xlim=(0, 100), xlabel="Stated p161 (%)", ylabel="Truth within 161 km (%)")
        radius.axhline(90, color=FAINT, linewidth=0.8, linestyle="--", zorder=1)
        radius.set(xscale="log", xlabel="Stated 90% radius (km)", ylabel="Truth within the radius (%)")
        radius.xaxis.set_major_formatter("{x:,g}")
        _finish(figure, [confidence, radius], models)
    return figure


def accuracy_map(scored: pl.DataFrame, unit: str) -> Figure:
    """Subjects by the grid cell that they are really in, coloured by Acc@161."""
    view = View.around(Points(scored["true_lat"].to_numpy(), scored["true_lon"].to_numpy()))
    step = (view.east - view.west) / _CELLS_ACROSS / (1.5 if view.is_world else 1)
    cells = (
        scored.group_by(lat=(pl.col("true_lat") / step).round() * step, lon=(pl.col("true_lon") / step).round() * step)
        .agg(pl.len(), acc161=100 * (pl.col("error_km") <= HIT_KM).mean())
        .filter(pl.col("len") >= _LEAST_IN_CELL)
        .sort("lat", "lon")
    )
    with styled():
        figure = Figure((WIDTH, view.height_for(WIDTH)))
        axes = figure.subplots()
        draw_basemap(axes, view)
        centres = Points(cells["lat"].to_numpy(), cells["lon"].to_numpy())
        marks = draw_bubbles(axes, view, centres, cells["len"].to_numpy(), unit, cells["acc161"].to_numpy())
        marks.set(cmap="viridis", clim=(0, 100))
        draw_scale(axes, marks, "Acc@161 (%)")
    return figure


def breakdown_chart(groups: pl.DataFrame) -> Figure:
    """From `locant.analysis.breakdown.breakdown`: each group's Acc@161 beside what the model promised it."""
    with styled():
        figure = Figure((WIDTH, 0.85 + 0.19 * len(groups)))
        axes = figure.subplots()
        rows = np.arange(len(groups))
        axes.hlines(rows, groups["low"], groups["high"], color=COLOURS[0], linewidth=1.2)
        axes.plot(groups["acc161"], rows, "o", markersize=4.5, label="Acc@161, with its 90% interval", clip_on=False)
        axes.plot(groups["promised"], rows, "|", color=INK, markersize=7, label="Mean stated p161", clip_on=False)
        axes.set_yticks(rows, [f"{label(name)} ({n:,})" for name, n in groups.select("group", "subjects").iter_rows()])
        axes.set(xlim=(0, 100), ylim=(len(groups) - 0.4, -0.6), xlabel="Within 161 km (%)")
        axes.grid()
        figure.legend(loc="outside upper right", ncols=2)
    return figure


def _surest_first(scored: pl.DataFrame) -> pl.DataFrame:
    return scored.sort("p161", "id", descending=[True, False])


def _binned(scored: pl.DataFrame, by: str, promise: pl.Expr, kept: pl.Expr) -> list[pl.Series]:
    bins = int(np.clip(len(scored) // _LEAST_IN_BIN, 1, 10))
    groups = scored.sort(by, "id").group_by(bin=pl.int_range(pl.len()) * bins // pl.len(), maintain_order=True)
    return groups.agg(promise=promise, kept=100 * kept.mean()).drop("bin").get_columns()


def _finish(figure: Figure, panels: list[Axes], models: Scored) -> None:
    for axes in panels:
        axes.set_ylim(0, 101)
        axes.grid()
    if len(models) > 1:
        lines = panels[0].lines[: len(models)]
        figure.legend(lines, list(map(label, models)), loc="outside upper center", ncols=min(len(models), 3))
