"""A sample of an input's authors that depends neither on the order of its posts nor on their batches."""

from collections.abc import Iterable

import polars as pl

from locant.posts.table import AUTHOR, ROW
from locant.text.keys import keys

_POSTS_EACH = 20


def sample_of(batches: Iterable[pl.DataFrame], authors: int) -> pl.DataFrame:
    """A few posts by each of the authors whose keys are lowest. An author's posts must share a batch."""
    sample, highest = pl.DataFrame(), 2**64 - 1
    for posts in batches:
        writer = posts.select(pl.coalesce(AUTHOR, "post_id", pl.col(ROW).cast(pl.String))).to_series()
        posts = posts.with_columns(_author=keys(writer))
        lowest = posts["_author"].append(sample.get_column("_author", default=posts["_author"].clear())).unique()
        if len(lowest) > authors:
            highest = lowest.bottom_k(authors).max()  # type: ignore[assignment]
        chosen = pl.col("_author") <= pl.lit(highest, pl.UInt64)
        posts = posts.filter(chosen)
        posts = posts.with_columns(_luck=keys(posts["text"])).sort("_luck", "post_id")
        posts = posts.filter(pl.int_range(pl.len()).over("_author") < _POSTS_EACH).drop("_luck")
        sample = pl.concat([sample, posts], how="diagonal").filter(chosen)
    return sample.drop("_author").sort(ROW)
