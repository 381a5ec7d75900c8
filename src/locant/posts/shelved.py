"""Subjects whose posts wait on disk, so that a training set may be larger than memory."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Self

import numpy as np
import polars as pl

from locant.posts.shelf import Shelf
from locant.posts.subjects import Subjects
from locant.ragged import starts_of

Part = Callable[[], Subjects]


class Shelved(Subjects):
    """Only `authors` and `post_starts` are in memory. `take` is free, and `batches` reads a part at a time.

    Using `table` or `posts` reads everything. So does each batch, if the subjects were taken in a random order.
    """

    def __init__(self, parts: list[Part], index: pl.DataFrame) -> None:
        """`index` has each subject's `author`, its `part`, its `row` there, and its number of `posts`."""
        self._parts, self._index = parts, index

    @classmethod
    def put(cls, subjects: Subjects, shelf: Shelf) -> Self:
        table, posts = shelf.put(subjects.table), shelf.put(subjects.posts)
        return cls([lambda: Subjects(shelf.get(table), shelf.get(posts))], _index_of(subjects))

    @cached_property
    def table(self) -> pl.DataFrame:
        return self._whole.table

    @cached_property
    def posts(self) -> pl.DataFrame:
        return self._whole.posts

    @property
    def authors(self) -> pl.Series:
        return self._index["author"]

    @cached_property
    def post_starts(self) -> np.ndarray:
        return starts_of(self._index["posts"].to_numpy())

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self._parts, self._index[rows])

    def batches(self, posts: int = 20_000, whole_authors: bool = False) -> Iterator[Subjects]:
        return (self.take(rows)._whole for rows in self._batch_rows(posts, whole_authors))

    def rewritten(self, change: Callable[[Subjects], Subjects]) -> Self:
        return type(self)([partial(lambda part: change(part()), part) for part in self._parts], self._index)

    @cached_property
    def _whole(self) -> Subjects:
        by_part = self._index.select("part", "row").with_row_index("position").sort("part", maintain_order=True)
        groups = by_part.partition_by("part", as_dict=True) or {(0,): by_part}
        found = Subjects.join([self._parts[part]().take(group["row"].to_numpy()) for (part,), group in groups.items()])
        return found if by_part["position"].is_sorted() else found.take(by_part["position"].arg_sort().to_numpy())


def joined(groups: list[Subjects]) -> Subjects:
    """Like `Subjects.join`, but what is on disk stays there."""
    if not any(isinstance(group, Shelved) for group in groups):
        return Subjects.join(groups)
    parts: list[Part] = []
    indexes = []
    for group in groups:
        if not isinstance(group, Shelved):
            group = Shelved([partial(lambda held: held, group)], _index_of(group))
        indexes.append(group._index.with_columns(pl.col("part") + len(parts)))
        parts += group._parts
    return Shelved(parts, pl.concat(indexes, rechunk=True))


def _index_of(subjects: Subjects) -> pl.DataFrame:
    row = np.arange(len(subjects), dtype=np.int32)
    # A copy, since a polars string keeps alive the whole buffer that it was read with.
    author = pl.Series(subjects.authors.to_list(), dtype=pl.String)
    return pl.DataFrame({"author": author, "part": 0 * row, "row": row, "posts": np.diff(subjects.post_starts)})
