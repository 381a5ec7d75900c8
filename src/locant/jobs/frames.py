"""Frames come back in the kind that went in."""

from typing import Any

import polars as pl

from locant.posts.sources import PandasFrame, Source


def like_source(table: pl.DataFrame, source: Source) -> Any:
    if not isinstance(source, PandasFrame):
        return table
    import pandas as pd

    # Not `to_pandas`, which needs pyarrow, and turns integers into floats where some are missing.
    integers = {name: "Int64" for name, dtype in table.schema.items() if dtype.is_integer()}
    return pd.DataFrame(table.to_dict(as_series=False)).astype(integers)
