"""Countries' outlines, from Natural Earth. They are for drawing: no answer depends on them."""

from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from locant.geo.distance import Points

Detail = Literal["coarse", "fine"]


class Ring(NamedTuple):
    """A closed line that never crosses the antimeridian. Holes follow their shell, and run clockwise."""

    country: str | None
    hole: bool
    corners: Points


@cache
def rings(detail: Detail) -> list[Ring]:
    table = pl.read_parquet(Path(__file__).parent / "data" / "basemap.parquet", glob=False)
    return [
        Ring(country, hole, Points(np.cumsum(lat) / 100, np.cumsum(lon) / 100))
        for country, hole, lon, lat in table.filter(detail=detail).drop("detail").iter_rows()
    ]
