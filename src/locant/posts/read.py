"""Any input, read as the table of posts."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from locant.posts.options import DEFAULTS, Reading
from locant.posts.sources import Source, resolve
from locant.posts.table import ROW, SCHEMA, kept

__all__ = ["Reading", "Source", "as_table", "read_chunks", "read_posts"]


def as_table(frame: pl.DataFrame) -> pl.DataFrame:
    posts = frame.select(
        (pl.col(name) if name in frame.columns else pl.repeat(None, frame.height)).cast(dtype).alias(name)
        for name, dtype in SCHEMA.items()
    )
    found = pl.col("text").str.extract_all(r"\B@\w+").list.eval(pl.element().str.slice(1).str.to_lowercase())
    return posts.with_columns(
        pl.col("is_repost").fill_null(False),
        pl.coalesce("mentions", found.list.unique(maintain_order=True), pl.lit([], pl.List(pl.String))),
        pl.int_range(pl.len()).alias(ROW),
    )


def read_chunks(source: Source, reading: Reading = DEFAULTS) -> Iterator[pl.DataFrame]:
    start = 0
    for part in resolve(source):
        if isinstance(part, Path):
            readers = {".parquet": pl.read_parquet, ".csv": pl.read_csv}
            part = readers.get(part.suffix, pl.read_ndjson)(part)
        yield as_table(part).with_columns(pl.col(ROW) + start, *(part[n].alias(kept(n)) for n in reading.keep))
        start += part.height


def read_posts(source: Source, reading: Reading = DEFAULTS) -> pl.DataFrame:
    return pl.concat(read_chunks(source, reading))
