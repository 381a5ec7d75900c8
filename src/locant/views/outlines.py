"""Outlines of countries, lakes and a few countries' states, from Natural Earth. No answer depends on them."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from locant.geo.distance import Points

Detail = Literal["coarse", "fine"]
Layer = Literal["land", "lakes", "states"]


class Ring(NamedTuple):
    """A line that never crosses the antimeridian, closed unless between states. Holes follow their shell."""

    country: str | None
    hole: bool
    corners: Points


@cache
def rings(detail: Detail, layer: Layer = "land") -> list[Ring]:
    table = pl.read_parquet(Path(__file__).parent / "data" / "basemap.parquet", glob=False)
    return [
        Ring(country, hole, Points(np.cumsum(lat) / 100, np.cumsum(lon) / 100))
        for country, hole, lon, lat in table.filter(detail=detail, layer=layer).drop("detail", "layer").iter_rows()
    ]
