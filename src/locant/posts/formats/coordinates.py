"""Points and boxes that a table holds in one cell, as a list or as the text of one."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from locant.posts.cells import text_column
from locant.posts.formats.post import box_around

_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"


def pairs(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    numbers = text_column(cells).str.extract_all(_NUMBER)
    first, second = (numbers.list.get(at, null_on_oob=True).cast(pl.Float64, strict=False) for at in (0, 1))
    return first, second


def boxes(cells: pl.Series, corners: Callable[[list[str]], Iterable[Any]] | None = None) -> pl.Series:
    """`corners` arranges a cell's numbers as (lon, lat) pairs. By default they alternate."""
    arrange = corners or (lambda numbers: zip(numbers[::2], numbers[1::2], strict=True))
    texts = text_column(cells).to_list()
    found = {text: box_around(arrange(re.findall(_NUMBER, text or ""))) for text in set(texts)}
    return pl.Series([found[text] for text in texts], dtype=pl.List(pl.Float64))
