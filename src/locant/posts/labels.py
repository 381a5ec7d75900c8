"""Labels: where a subject's own geotags put it. They travel beside the subjects, never inside them."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import polars as pl

from locant.geo.distance import Points, km
from locant.geo.places import shipped_places
from locant.posts.shelved import joined
from locant.posts.subjects import Level, Subjects, subject_id, subjects_of
from locant.posts.table import ROW

Home = Literal["medoid", "first"]

_MEDOID_POINTS = 50  # a user's most used points; the search among them is quadratic


@dataclass(frozen=True)
class Examples:
    """Subjects and their true points, which are NaN for subjects with no label."""

    subjects: Subjects
    points: Points
    guessed: bool = False  # the labels are a model's, for want of geotags

    def __len__(self) -> int:
        return len(self.subjects)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.subjects.take(rows), self.points[rows], self.guessed)

    def labelled(self) -> Self:
        known = self.points.known
        return self if known.all() else self.take(np.flatnonzero(known))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(joined([part.subjects for part in parts]), Points.join([part.points for part in parts]))


def examples_of(posts: pl.DataFrame, level: Level, home: Home = "medoid") -> Examples:
    subjects = subjects_of(posts, level)
    return Examples(subjects, points_for(subjects, geotag_labels(posts, level, home)))


def points_for(subjects: Subjects, labels: pl.DataFrame) -> Points:
    """Line a table of `id`, `lat` and `lon` up with the subjects."""
    return _points(subjects.table.select("id").join(labels, on="id", how="left", maintain_order="left"))


def geotag_labels(posts: pl.DataFrame, level: Level, home: Home = "medoid") -> pl.DataFrame:
    """`id`, `lat` and `lon` of each subject that has a geotag.

    `medoid` is the most central of a user's geotags in the city where most of them fall; `first` is the first in
    the input.
    """
    tags = posts.select(subject_id(level), "lat", "lon", ROW).drop_nulls()
    if home == "first" or tags["id"].n_unique() == len(tags):
        return tags.sort(ROW).unique("id", keep="first").drop(ROW)

    tags = tags.group_by("id", "lat", "lon").len("uses")
    tags = tags.with_columns(city=shipped_places().city_at(_points(tags)))
    # Among cities with equally many geotags, the medoid of them all decides.
    in_city = pl.col("uses").sum().over("id", "city")
    tags = tags.filter(in_city == in_city.max().over("id")).sort("uses", "lat", "lon", descending=True)
    tags = tags.filter(pl.int_range(pl.len()).over("id") < _MEDOID_POINTS)
    pairs = tags.join(tags, on="id", suffix="_other", maintain_order="left_right")
    pairs = pairs.with_columns(cost=km(_points(pairs), _points(pairs, "_other")) * pairs["uses_other"].to_numpy())
    costs = pairs.group_by("id", "lat", "lon").agg(pl.col("cost").sum().round(6))
    return costs.sort("cost", "lat", "lon").unique("id", keep="first").drop("cost")


def _points(table: pl.DataFrame, suffix: str = "") -> Points:
    return Points(table[f"lat{suffix}"].to_numpy(), table[f"lon{suffix}"].to_numpy())
