"""The table of counts: intervals, rates, and small counts merged so that nothing later can show them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from locant.analysis.slices import Slices
from locant.analysis.sums import Sums
from locant.geo.areas import Areas

OTHER = "other"

_Z = 1.645


@dataclass(frozen=True)
class Counts:
    """`area` is the row of `areas` for each row of `table`, or -1 for "other"."""

    table: pl.DataFrame
    area: np.ndarray
    areas: Areas
    slices: Slices
    min_count: float


def interval(
    count: np.ndarray, variance: np.ndarray, unsure: np.ndarray, total: np.ndarray, moved: np.ndarray
) -> np.ndarray:
    """Shape (2, counts): the 90% intervals of counts out of `total`.

    `variance` and `unsure` are as in `Sums`, and `moved` is the share of all subjects that correcting the prior moved
    to another area. The constants were fitted to the errors of several models on held-out subjects of six corpora.
    """
    chance = 4 * variance + 1  # beliefs are too sure, and the prior was fitted to these same subjects
    bias = (0.15 * unsure) ** 2 + (0.025 * count) ** 2  # the model's own error, which no number of subjects shrinks
    binomial = np.maximum(count * (1 - count / total), 0)
    stretch = moved**2 * (12 * binomial + (1.5 * binomial) ** 2)  # far from its training data, a model errs more
    margin = _Z * np.sqrt(chance + bias + stretch)
    return np.clip([np.floor(count - margin), np.ceil(count + margin)], 0, total).astype(np.int64)


def tabulate(sums: Sums, areas: Areas, slices: Slices, min_count: float) -> Counts:
    """Rows in order of slice, then largest first. Each slice's rows add up to its subjects."""
    totals = slices.table["subjects"].to_numpy()
    number, area, (count, variance, unsure) = _merged(sums, totals, min_count)
    moved = abs(sums.count - sums.uncorrected).sum(axis=1) / 2 / totals
    low, high = interval(count, variance, unsure, totals[number], moved[number])

    named = pl.Series(area >= 0)
    table = areas.names[np.maximum(area, 0)].select(
        pl.when(named).then(name).otherwise(pl.lit(OTHER if dtype == pl.String else None)).alias(name)
        for name, dtype in areas.names.schema.items()
    )
    table = table.with_columns(count=count, low=low, high=high)
    if (areas.population > 0).any():
        population = np.where((area >= 0) & (areas.population[area] > 0), areas.population[area], np.nan)
        table = table.with_columns(per_100k=pl.Series(1e5 * count / population).fill_nan(None).round_sig_figs(4))
    if slices.per:
        name = f"input_{slices.per}" if slices.per in table.columns else slices.per
        table = table.insert_column(0, slices.table["value"].gather(number).alias(name))
    return Counts(table, area, areas, slices, min_count)


def _merged(sums: Sums, totals: np.ndarray, min_count: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The slice, the area or -1, and the figures (count, variance, unsure) of each row, in order."""
    number, area = sums.count.nonzero()
    matrices = (sums.count, sums.variance, sums.unsure, sums.people)
    # scipy answers an empty index with a sparse array.
    *figures, people = (matrix[number, area] if len(area) else np.zeros(0) for matrix in matrices)
    shown = (people.round(1) >= max(min_count, 0.1)) & (area < sums.count.shape[1] - 1)

    of_shown, of_hidden = (
        np.array([np.bincount(number, values * part, len(totals)) for values in figures]) for part in (shown, ~shown)
    )
    # A subject is in just one area, so the variance of a sum of areas is at most the sum of theirs.
    rest = np.vstack([totals - of_shown[0], np.minimum(of_shown, of_hidden)[1:]])
    has_rest = np.flatnonzero(rest[0] >= 0.05)
    number, area = np.r_[number[shown], has_rest], np.r_[area[shown], np.full(len(has_rest), -1)]
    merged = np.hstack([np.array(figures)[:, shown], rest[:, has_rest]]).round(1)
    order = np.lexsort((area, -merged[0], area < 0, number))
    return number[order], area[order], merged[:, order]
