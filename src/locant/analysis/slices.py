"""Slices of an input that are counted apart: days, weeks, months, or the values of a column."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from locant.errors import LocantError
from locant.posts.options import Reading
from locant.posts.subjects import Level, Subjects, subject_id
from locant.posts.table import kept

PERIODS = {"day": "1d", "week": "1w", "month": "1mo"}
MOST_SLICES = 10_000


@dataclass(frozen=True)
class Slices:
    """`table` has a row for each slice, in order: its number `slice`, its `value`, and how many `subjects` it has.

    A user is in every slice that they posted in. Without `per`, there is one slice.
    """

    per: str | None
    level: Level
    table: pl.DataFrame
    subjects: int  # in the whole input, each once

    @classmethod
    def of(cls, batches: Iterable[pl.DataFrame], level: Level, per: str | None) -> Self:
        sizes, subjects = [], 0
        for posts in batches:
            pairs = _pairs(posts, level, per)
            subjects += pairs["id"].n_unique()
            sizes.append(pairs.group_by("value").agg(subjects=pl.len().cast(pl.Int64)))
            sizes = [pl.concat(sizes).group_by("value").sum()]
            if len(sizes[0]) > MOST_SLICES:
                raise LocantError(f"{per!r} has over {MOST_SLICES:,} values. Count per a column with fewer.")
        if per and sizes[0]["value"].is_null().all():
            wanted = "a time" if per in PERIODS else f"a value of {per!r}"
            raise LocantError(f"No post has {wanted}, so they cannot be counted per {per}. See `locant inspect`.")
        return cls(per, level, sizes[0].sort("value", nulls_last=True).with_row_index("slice"), subjects)

    def __len__(self) -> int:
        return len(self.table)

    def entries(self, posts: pl.DataFrame, subjects: Subjects) -> pl.DataFrame:
        """`subject`, `author` and `slice`, for each slice that each subject is in."""
        pairs = _pairs(posts, self.level, self.per).join(self.table, on="value", nulls_equal=True)
        found = pairs.join(subjects.table.select("id", "author").with_row_index("subject"), on="id")
        return found.select("subject", "author", "slice").sort("subject", "slice")


def reading_for(per: str | None, reading: Reading) -> Reading:
    return replace(reading, keep=() if per is None or per in PERIODS else (per,))


def _pairs(posts: pl.DataFrame, level: Level, per: str | None) -> pl.DataFrame:
    if per is None:
        value = pl.lit(0)
    elif per in PERIODS:
        value = pl.col("created_at").dt.truncate(PERIODS[per]).dt.date()
    elif posts[kept(per)].dtype.is_nested():
        raise LocantError(f"The column {per!r} holds lists. Count per a column with one value for each post.")
    else:
        value = pl.nth(posts.get_column_index(kept(per)))
    return posts.select(subject_id(level), value=value).unique()
