"""Subjects: the users or posts that get an answer. They carry no geotags, so no model can read one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl

from locant.posts.table import AUTHOR, ROW
from locant.ragged import starts_of_rows, take_rows

Level = Literal["user", "post"]

MAX_POSTS = 1000  # of one user; the newest are kept

_PROFILE = ("handle", "location", "description", "timezone")
_POST = ("text", "lang", "created_at", "mentions", "is_repost")
_POST_ID = pl.coalesce("post_id", pl.format("row-{}", pl.col(ROW) + 1))


@dataclass(frozen=True)
class Subjects:
    """A batch of subjects.

    `table` has a row for each: `id`, `author` (the id itself for a post with no author), `handle`, `location`,
    `description`, `timezone`. `posts` has `subject` (a row number of `table`), `text`, `lang`, `created_at`,
    `mentions` and `is_repost`. It is sorted by subject, newest post first, and every subject has at least one row.
    """

    table: pl.DataFrame
    posts: pl.DataFrame

    def __len__(self) -> int:
        return len(self.authors)

    @property
    def authors(self) -> pl.Series:
        return self.table["author"]

    @cached_property
    def post_starts(self) -> np.ndarray:
        """Subject i has the posts from `post_starts[i]` up to `post_starts[i + 1]`."""
        return starts_of_rows(self.posts["subject"].to_numpy(), len(self))

    def take(self, rows: np.ndarray) -> Self:
        """The subjects at these row numbers, in that order."""
        starts, posts = take_rows(self.post_starts, rows)
        subject = np.repeat(np.arange(len(rows), dtype=np.uint32), np.diff(starts))
        return type(self)(self.table[rows], self.posts[posts].with_columns(subject=subject))

    def batches(self, posts: int = 20_000, whole_authors: bool = False) -> Iterator["Subjects"]:
        """Consecutive slices of about that many posts. `whole_authors` never parts neighbours with one author."""
        if len(self.posts) <= posts:
            return iter([self])
        return map(self.take, self._batch_rows(posts, whole_authors))

    def rewritten(self, change: Callable[["Subjects"], "Subjects"]) -> "Subjects":
        """`change` must keep every subject and post in its place, for it may be applied a part at a time."""
        return change(self)

    def _batch_rows(self, posts: int, whole_authors: bool) -> list[np.ndarray]:
        rows = np.arange(len(self))
        firsts = np.flatnonzero(self.authors.ne_missing(self.authors.shift())) if whole_authors else rows
        return np.split(rows, firsts[1:][np.diff(self.post_starts[firsts] // posts) > 0])

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        offsets = np.cumsum([0] + [len(part) for part in parts]).tolist()
        posts = [part.posts.with_columns(pl.col("subject") + at) for part, at in zip(parts, offsets, strict=False)]
        return cls(pl.concat([part.table for part in parts]), pl.concat(posts))


def subject_id(level: Level) -> pl.Expr:
    """The id of the subject that a row of the posts table belongs to."""
    return (pl.coalesce(AUTHOR, _POST_ID) if level == "user" else _POST_ID).alias("id")


def subjects_of(posts: pl.DataFrame, level: Level) -> Subjects:
    """Group a posts table into subjects, in order of first appearance."""
    posts = posts.with_columns(subject_id(level), author=subject_id("user"))
    if posts["id"].n_unique() == len(posts):
        return Subjects(posts[["id", "author", *_PROFILE]], posts[list(_POST)].with_row_index("subject"))

    # Nothing below may depend on the order of the file, so ties in time are settled by content.
    posts = posts.with_columns(subject=pl.col(ROW).min().over("id").rank("dense") - 1).sort(
        "subject", "created_at", "post_id", "text", *_PROFILE, descending=[False] + [True] * 7, nulls_last=True
    )
    table = posts.group_by("subject", maintain_order=True).agg(pl.col("id", "author", *_PROFILE).drop_nulls().first())
    if np.bincount(posts["subject"].to_numpy()).max() > MAX_POSTS:
        posts = posts.filter(pl.int_range(pl.len()).over("subject") < MAX_POSTS)
    return Subjects(table.drop("subject"), posts.select("subject", *_POST))
