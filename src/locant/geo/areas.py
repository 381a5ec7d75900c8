"""Areas to count in: the gazetteer's countries, regions or cities, or a user's polygons."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from locant.errors import LocantError
from locant.geo.distance import Points
from locant.geo.places import DATA, Places

if TYPE_CHECKING:
    from scipy.sparse import csr_array

By = Literal["country", "region", "city"]

_COLUMNS = {"country": ["country"], "region": ["country", "region"], "city": ["country", "region", "city", "geonameid"]}


@dataclass(frozen=True)
class Areas:
    """Areas that do not overlap. An area is known by its row number."""

    names: pl.DataFrame  # the columns that name an area in a table of counts
    members: "csr_array"  # (places, areas): the share of each place that lies in each area
    centres: Points
    population: np.ndarray  # NaN or 0 where it is not known
    shapes: np.ndarray | None = None  # shapely geometries

    def __len__(self) -> int:
        return len(self.names)


def membership(group: np.ndarray, groups: int) -> "csr_array":
    """A matrix (items, groups) with a 1 at each item's group."""
    from scipy.sparse import csr_array

    ones, starts = np.ones(len(group), np.float32), np.arange(len(group) + 1, dtype=np.int32)
    return csr_array((ones, group.astype(np.int32), starts), (len(group), groups))


def numbered(names: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """The distinct rows, in order of first appearance, and each row's number among them."""
    distinct = names.unique(maintain_order=True)
    found = names.join(distinct.with_row_index("_number"), on=names.columns, nulls_equal=True, maintain_order="left")
    return distinct, found["_number"].to_numpy().astype(np.int64)


def gazetteer_areas(places: Places, by: By) -> Areas:
    if by not in _COLUMNS:
        raise LocantError(f"Cannot count by {by!r}. Choose from: {', '.join(_COLUMNS)}.")
    names, area = numbered(places.describe(np.arange(len(places))).select(_COLUMNS[by]))
    members = membership(area, len(names))
    if by == "city":
        city = places.city[np.unique(area, return_index=True)[1]]
        return Areas(names, members, places.points[city], places.population[city].astype(np.float64))
    centres = Points.from_vectors(members.T @ (places.points.vectors() * (places.population[:, None] + 1.0)))
    if by == "region":
        # A region's towns leave out its countryside, so their sum would inflate every rate.
        return Areas(names, members, centres, np.full(len(names), np.nan))
    facts = names.join(_countries(), on="country", how="left", maintain_order="left")
    return Areas(names, members, centres, facts["population"].cast(pl.Float64).to_numpy())


def country_names(codes: pl.Series) -> pl.Series:
    """English names for ISO codes. Anything else stays as it is."""
    return codes.replace(_countries()["country"], _countries()["name"])


@cache
def _countries() -> pl.DataFrame:
    return pl.read_parquet(DATA / "countries.parquet", glob=False)
