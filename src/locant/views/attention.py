"""Figures 4 to 6 of Miura et al. 2017: how the unified network divides its attention."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from locant.views.figures import WIDTH, styled

_FIELDS = ("timeline", "location", "description", "timezone")
_PARTS = (*_FIELDS, "user", "network")
_CLUSTERS = 9
_MOST_ROWS = 20_000
_LEAST_COMPLETE = 20


def attention_figures(scored: Mapping[str, pl.DataFrame]) -> dict[str, Figure]:
    """By title, for each model whose scored rows have `attention_` columns."""
    figures = {}
    with styled():
        for name, rows in scored.items():
            if parts := [part for part in _PARTS if f"attention_{part}" in rows.columns]:
                rows = rows.select("id", "evidence", **{part: f"attention_{part}" for part in parts}).sort("id")
                rows = rows.gather_every(-(-len(rows) // _MOST_ROWS))
                figures[f"Attention weights of {name}"] = _densities(rows, parts)
                figures[f"Attention patterns of {name}"] = _patterns(typical_users(rows, parts), parts)
    return figures


def typical_users(rows: pl.DataFrame, parts: list[str]) -> pl.DataFrame:
    """The row nearest to the centre of each k-means cluster, with the cluster's `share`, largest first."""
    from sklearn.cluster import KMeans

    weights = rows.select(parts).to_numpy().astype(np.float64)
    clusters = KMeans(min(_CLUSTERS, len(np.unique(weights, axis=0))), n_init=3, random_state=0).fit(weights)
    distance = np.linalg.norm(weights - clusters.cluster_centers_[clusters.labels_], axis=1)
    rows = rows.with_columns(cluster=clusters.labels_, distance=distance)
    rows = rows.with_columns(share=pl.len().over("cluster") / len(rows)).sort("distance", "id")
    return rows.unique("cluster", keep="first").sort("share", "id", descending=True).drop("cluster", "distance")


def _densities(rows: pl.DataFrame, parts: list[str]) -> Figure:
    figure = Figure((WIDTH, 2.8))
    panels = iter(figure.subplots(1, ("timeline" in parts) + ("network" in parts), squeeze=False)[0])
    has = pl.col("evidence").str.contains
    if "timeline" in parts:
        # As in the paper, users with every field; but an input may lack a field altogether.
        present = [field for field in ("text", *_FIELDS[1:]) if rows["evidence"].str.contains(field).any()]
        complete = rows.filter(True, *map(has, present))
        chosen, who = (complete, "with every field") if len(complete) >= _LEAST_COMPLETE else (rows, "in all")
        _draw_densities(next(panels), chosen.select(_FIELDS), f"Fields ({len(chosen):,} {who})")
    if "network" in parts:
        linked = rows.filter(has("network"))
        _draw_densities(next(panels), linked.select("network"), f"Network ({len(linked):,} with links)")
    return figure


def _draw_densities(axes: Axes, weights: pl.DataFrame, title: str) -> None:
    grid = np.linspace(0, 1, 201)
    for column in weights if len(weights) else ():
        values = column.to_numpy()
        width = max(values.std() * len(values) ** -0.2, 0.01)  # Scott's rule
        # Gaussian kernels, reflected at 0 and 1 so that no mass falls outside.
        kernels = sum(np.exp(-0.5 * ((grid[:, None] - image) / width) ** 2) for image in (values, -values, 2 - values))
        axes.plot(grid, np.mean(kernels, axis=1) / (width * np.sqrt(2 * np.pi)), label=column.name)
        axes.legend()
    axes.set(title=title, xlabel="attention weight", ylabel="density", xlim=(0, 1), ylim=(0, None))


def _patterns(typical: pl.DataFrame, parts: list[str]) -> Figure:
    figure = Figure((WIDTH, 1 + 0.3 * len(typical)))
    axes = figure.subplots()
    weights = typical.select(parts).to_numpy()
    axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), weight in np.ndenumerate(weights):
        axes.text(column, row, f"{weight:.2f}", ha="center", va="center", color="white" if weight > 0.6 else "black")
    axes.set_xticks(range(len(parts)), parts)
    names = [f"Cluster {number} ({share:.0%})" for number, share in enumerate(typical["share"], 1)]
    axes.set_yticks(range(len(typical)), names)
    axes.set_title("The most typical subject of each cluster, and the cluster's share")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure
