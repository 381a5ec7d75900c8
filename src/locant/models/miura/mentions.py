"""Who mentions whom. People are known by the keys of their handles, so no handle is stored in clear."""

import numpy as np
import polars as pl

from locant.posts.subjects import Subjects
from locant.ragged import row_numbers, starts_of
from locant.text.keys import keys


def own_keys(subjects: Subjects, training: bool = False) -> np.ndarray:
    """The key of each subject's author. One with no handle gets a key that no mention can match."""
    # Ids made from row numbers are alike in any two files, and must not make a newcomer a training user.
    author = pl.col("author").str.replace(r"^row-(\d+)$", "training row $1") if training else pl.col("author")
    return keys(subjects.table.select(pl.coalesce("handle", pl.lit("id ") + author)).to_series())


def mentions_of(subjects: Subjects, own: np.ndarray) -> pl.DataFrame:
    """A row for each mention of someone else: its `subject`, and the keys of its `source` and `target`."""
    named = subjects.posts.select("subject", "mentions").explode("mentions").drop_nulls()
    subject = named["subject"].to_numpy().astype(np.int64)
    table = pl.DataFrame({"subject": subject, "source": own[subject], "target": keys(named["mentions"])})
    return table.filter(pl.col("source") != pl.col("target"))


def home_areas(own: np.ndarray, area: np.ndarray) -> pl.DataFrame:
    """`key` and `area` of each author, in order of key: the area that most of their subjects are in."""
    counts = pl.DataFrame({"key": own, "area": area}).group_by("key", "area").len()
    commonest_first = counts.sort("key", "len", "area", descending=[False, True, False])
    return commonest_first.unique("key", keep="first", maintain_order=True).drop("len")


def matches(ordered: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair (i, j) for which `wanted[i] == ordered[j]`, by binary search: the cost hardly grows with `ordered`."""
    first, end = np.searchsorted(ordered, wanted, "left"), np.searchsorted(ordered, wanted, "right")
    starts = starts_of(end - first)
    row = row_numbers(starts)
    return row, first[row] + np.arange(len(row)) - starts[row]
