"""Whether a model knows when it is right: Figures 3 to 5 of Iso et al.

`scored` are prediction rows with `error_km`. `by` is their column `p161` or `likelihood`.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from locant.views.figures import COLOURS, FAINT, styled

_SHARES = np.linspace(1, 0.05, 20)
_RESAMPLES = 200
_MOST_RESAMPLED = 50_000  # rows
_LABELS = {"likelihood": "likelihood (per square degree)", "p161": "p161"}
_PLAIN = "{x:,g}"


def reliability_figures(scored: Mapping[str, pl.DataFrame]) -> dict[str, Figure]:
    """For a report, by title: each model's threshold figures along its own score, and all their errors together."""
    figures = {}
    for name, rows in scored.items():
        by, whose = "likelihood" if "likelihood" in rows.columns else "p161", f": {name}" if len(scored) > 1 else ""
        if rows[by].n_unique() > 1:
            figures[f"Error against a threshold on {by}{whose}"] = error_by_threshold(rows, by)
            figures[f"Errors that pass a threshold on {by}{whose}"] = errors_above_thresholds(rows, by)
    return figures | {"Distribution of errors": error_distributions(scored)}


def threshold_curve(scored: pl.DataFrame, by: str = "p161") -> pl.DataFrame:
    """For each `threshold`: the share `kept`, and its `mean` and `median` error with 95% bootstrap bands."""
    ranked = scored.select(by, "error_km").sort("error_km", by)
    score, error = ranked[by].to_numpy(), ranked["error_km"].to_numpy()
    generator, rows = np.random.default_rng(0), []
    for threshold in _thresholds(score, _SHARES):
        kept = error[score >= threshold]
        # Smaller resamples vary more, by the square root of the ratio of the sizes.
        size = min(len(kept), _MOST_RESAMPLED)
        resamples = kept[generator.integers(len(kept), size=(_RESAMPLES, size))]
        row = {"threshold": threshold, "kept": len(kept) / len(error)}
        for name, average in (("mean", np.mean), ("median", np.median)):
            value = average(kept)
            band = value + (np.quantile(average(resamples, axis=1), [0.025, 0.975]) - value) * np.sqrt(size / len(kept))
            row |= {name: value, f"{name}_low": band[0], f"{name}_high": band[1]}
        rows.append(row)
    return pl.DataFrame(rows)


def error_by_threshold(scored: pl.DataFrame, by: str = "p161") -> Figure:
    """The error of the rows at or above a threshold, against that threshold and against the share that it keeps."""
    curve = threshold_curve(scored, by)
    with styled():
        figure = Figure((7, 3))
        left, right = figure.subplots(1, 2, sharey=True)
        for axes, x in ((left, curve["threshold"]), (right, curve["kept"])):
            for name, colour in zip(("mean", "median"), COLOURS, strict=False):
                axes.plot(x, curve[name], color=colour, marker="o", markersize=2.5, label=name.capitalize())
                axes.fill_between(x, curve[f"{name}_low"], curve[f"{name}_high"], color=colour, alpha=0.2, linewidth=0)
            axes.grid()
        if by == "likelihood":
            left.set_xscale("log")
            if curve["threshold"][-1] < 300 * curve["threshold"][0]:
                left.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            left.xaxis.set_major_formatter("{x:g}")
            left.xaxis.set_minor_formatter(NullFormatter())
        left.set(xlabel=f"Least {_LABELS[by]}", ylabel="Error of the rows kept (km)", ylim=(0, None))
        left.yaxis.set_major_formatter(_PLAIN)
        right.set(xlabel="Rows kept", xlim=(1.03, 0))
        right.xaxis.set_major_formatter(PercentFormatter(1))
        right.legend(title="With 95% bootstrap bands", title_fontsize=8)
    return figure


def errors_above_thresholds(scored: pl.DataFrame, by: str = "p161") -> Figure:
    """How many errors there are of each size, among all rows and among those that pass rising thresholds."""
    score, error = scored[by].to_numpy(), scored["error_km"].to_numpy()
    thresholds = _thresholds(score, np.array([1, 0.6, 0.3, 0.1]))
    bins = _bins([error])
    with styled():
        figure = Figure((7, 3))
        axes = figure.subplots()
        for threshold, colour in zip(thresholds, colormaps["Blues"]([0.25, 0.5, 0.72, 1.0]), strict=False):
            kept = error[score >= threshold]
            label = "All rows" if len(kept) == len(error) else f"{by} ≥ {threshold:.2g} ({len(kept) / len(error):.0%})"
            axes.stairs(_counts(kept, bins), bins, fill=True, color=colour, label=label)
        _error_axis(axes, bins, "Rows")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def error_distributions(scored: Mapping[str, pl.DataFrame]) -> Figure:
    """Each model's errors: the share of each size, and the share within each distance."""
    errors = {name: np.sort(rows["error_km"].to_numpy()) for name, rows in scored.items()}
    bins = _bins(list(errors.values()))
    distances = np.geomspace(bins[0], bins[-1], 200)
    with styled():
        figure = Figure((7, 3))
        left, right = figure.subplots(1, 2)
        lines = []
        for error in errors.values():
            lines += right.plot(distances, np.searchsorted(error, distances, side="right") / len(error))
            left.stairs(_counts(error, bins) / len(error), bins, color=lines[-1].get_color(), linewidth=1.3)
        right.axhline(0.5, color=FAINT, linewidth=0.6, zorder=1)
        for axes, label in ((left, "Share of rows"), (right, "Share within that distance")):
            _error_axis(axes, bins, label)
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        right.legend(lines, list(errors))
    return figure


def _thresholds(score: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The distinct scores that keep about these shares of the rows."""
    return np.unique(np.quantile(score, 1 - shares, method="lower"))


def _bins(errors: list[np.ndarray]) -> np.ndarray:
    return np.geomspace(1, 1.01 * max(10, *(error.max() for error in errors)), 41)


def _counts(error: np.ndarray, bins: np.ndarray) -> np.ndarray:
    return np.histogram(np.maximum(error, bins[0]), bins)[0]


def _error_axis(axes: Axes, bins: np.ndarray, label: str) -> None:
    axes.set(xscale="log", xlim=(bins[0], bins[-1]), ylim=(0, None), ylabel=label)
    axes.set_xlabel("Error (km; less than 1 counts as 1)")
    axes.xaxis.set_major_formatter(_PLAIN)
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid()
