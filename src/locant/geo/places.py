"""The gazetteer's places, and which of them a point lies in."""

from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from locant.geo.distance import Points, arc_km

if TYPE_CHECKING:
    from scipy.spatial import KDTree

DATA = Path(__file__).parent / "data"
_LARGE_POPULATION = 100_000
_NEIGHBOURS = 6


class Places:
    """A table of inhabited places. A place is known by its row number.

    Columns: `geonameid`, `name`, `region`, `country` (ISO code), `timezone` (IANA), `lat`, `lon`, `population`;
    `city`, the row of the city that the place is part of (its own, unless it is a borough or the like);
    and the columns that `locant.geo.tree` reads.
    """

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        self.points = Points(table["lat"].to_numpy(), table["lon"].to_numpy())
        self.population = table["population"].to_numpy()
        self.city = table["city"].to_numpy()

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def radius_km(self) -> np.ndarray:
        """A rough extent: 2 km for 10,000 people, 13 km for a million."""
        return 1 + 0.012 * np.sqrt(self.population)

    def at(self, points: Points) -> np.ndarray:
        """The place that each point lies most deeply in, or else the one whose edge is nearest.

        The nearest centre would not do: most of a large city is nearer to some suburb's centre than to its own.
        """
        vectors = points.vectors()
        found = [(rows, *index.query(vectors, k=_NEIGHBOURS)) for rows, index in self._indexes]
        candidates = np.hstack([rows[neighbours] for rows, _, neighbours in found])
        distance = arc_km(np.hstack([chords for _, chords, _ in found]))
        radius = self.radius_km[candidates]
        remoteness = np.where(distance < radius, distance / radius, 1 + distance - radius)
        return candidates[np.arange(len(points)), remoteness.argmin(axis=1)]

    def city_at(self, points: Points) -> np.ndarray:
        return self.city[self.at(points)]

    def describe(self, rows: np.ndarray) -> pl.DataFrame:
        """`city`, `region`, `country` and `geonameid` of the cities that these places are part of."""
        return self._descriptions[self.city[rows]]

    @cached_property
    def _descriptions(self) -> pl.DataFrame:
        return self.table.select(city="name", region="region", country="country", geonameid="geonameid").rechunk()

    @cached_property
    def _indexes(self) -> list[tuple[np.ndarray, "KDTree"]]:
        from scipy.spatial import KDTree

        vectors = self.points.vectors()
        groups = (np.arange(len(self)), np.flatnonzero(self.population >= _LARGE_POPULATION))
        return [(rows, KDTree(vectors[rows], balanced_tree=False)) for rows in groups if len(rows) >= _NEIGHBOURS]


@cache
def shipped_places() -> Places:
    return Places(pl.read_parquet(DATA / "places.parquet"))
