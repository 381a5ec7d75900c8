"""Whom a model serves well or badly: its figures within countries, languages and kinds of evidence."""

import polars as pl

from locant.geo.distance import HIT_KM
from locant.posts.subjects import Subjects

OTHER = "other"
_LEAST_SUBJECTS = 20  # fewer give figures that are mostly noise, and that describe individuals
_MOST_GROUPS = 25
_Z = 1.645


def main_language(subjects: Subjects) -> pl.Series:
    """The language of most of each subject's posts."""
    counts = subjects.posts.drop_nulls("lang").group_by("subject", "lang").len()
    main = counts.sort("len", "lang", descending=[True, False]).unique("subject", keep="first")
    return (
        pl.repeat(None, len(subjects), dtype=pl.String, eager=True).scatter(main["subject"], main["lang"]).alias("lang")
    )


def breakdown(scored: pl.DataFrame, groups: pl.Series) -> pl.DataFrame:
    """A row for each of the largest groups, and one for the rest. Shares are in percent.

    `low` and `high` are Wilson's 90% interval for `acc161`, and `promised` is the mean `p161`.
    """
    sizes = groups.alias("group").value_counts().sort("count", "group", descending=[True, False])
    large = sizes.filter(pl.col("count") >= _LEAST_SUBJECTS)["group"].head(_MOST_GROUPS)
    group = pl.when(groups.is_in(large.implode())).then(groups).otherwise(pl.lit(OTHER)).alias("group")
    error, share, n = pl.col("error_km"), pl.col("acc161") / 100, pl.col("subjects")
    middle = (share + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    margin = _Z * (share * (1 - share) / n + (_Z / (2 * n)) ** 2).sqrt() / (1 + _Z**2 / n)
    return (
        scored.group_by(group)
        .agg(
            subjects=pl.len(),
            acc161=100 * (error <= HIT_KM).mean(),
            promised=100 * pl.col("p161").mean(),
            median_km=error.median(),
            coverage90=100 * (error <= pl.col("radius90_km")).mean(),
        )
        .with_columns(low=100 * (middle - margin), high=100 * (middle + margin))
        .sort(pl.col("group") == OTHER, "subjects", "group", descending=[False, True, False])
    )
