"""Areas: the cities or k-d tree regions that these models choose among, and the belief that a choice stands for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from locant.belief.belief import Belief
from locant.belief.sites import Sites
from locant.geo.cities import MERGE_KM, han_cities, nearest
from locant.geo.distance import Points, chord_of, km
from locant.geo.kd_regions import kd_regions
from locant.geo.places import Places
from locant.models.contract import Run, State
from locant.posts.gold import read_cities
from locant.ragged import joined_starts

_USUAL_SPREAD_KM = 15.0  # counts as one more user, so that an area of one user is not a point
_POPULATION_USERS = 5  # how many training users the population's own distribution is worth
_LEAST_PROBABILITY = 2e-5  # smaller ones are left out of a belief, which bounds its size


@dataclass(frozen=True)
class Areas:
    """`table` has each area's `lat`, `lon`, `spread_km` and training `users`; `shares` divides it among places."""

    table: pl.DataFrame
    shares: pl.DataFrame
    places: Places

    def __len__(self) -> int:
        return len(self.table)

    @classmethod
    def cities(cls, points: Points, run: Run) -> tuple[Self, np.ndarray]:
        """The cities that are nearest to some training point, and the city of each point."""
        centres = read_cities(run.cities) if run.cities else run.places.points[han_cities(run.places)]
        used, area = np.unique(nearest(centres, points), return_inverse=True)
        return cls._around(centres[used].rounded(), points, area, run.places), area

    @classmethod
    def regions(cls, points: Points, bucket: int, places: Places) -> tuple[Self, np.ndarray]:
        """The k-d tree's regions, and the region of each point."""
        area, medians = kd_regions(points, bucket)
        return cls._around(medians.rounded(), points, area, places), area

    @classmethod
    def _around(cls, centres: Points, points: Points, area: np.ndarray, places: Places) -> Self:
        users = np.bincount(area)
        log_distances = np.bincount(area, np.log1p(km(centres[area], points))) + np.log1p(_USUAL_SPREAD_KM)
        spread = np.expm1(log_distances / (users + 1)).round(1)
        table = pl.DataFrame({"lat": centres.lat, "lon": centres.lon, "spread_km": spread, "users": users})
        return cls(table, _share_out(points, area, places), places)

    @cached_property
    def sites(self) -> Sites:
        def share_out() -> csr_array:
            area, place, share = (self.shares[name].to_numpy() for name in ("area", "place", "share"))
            return csr_array((share, (area, place)), (len(self), len(self.places)))

        centres = Points(self.table["lat"].to_numpy(), self.table["lon"].to_numpy())
        return Sites(centres, self.table["spread_km"].to_numpy(), self.places, share_out)

    @cached_property
    def prior(self) -> np.ndarray:
        return (self.table["users"] / self.table["users"].sum()).to_numpy().astype(np.float32)

    def belief(self, blocks: Iterable[np.ndarray], evidence: dict[str, np.ndarray]) -> Belief:
        """From consecutive blocks of a matrix (subjects, areas). The point is the likeliest area's, as in the paper."""
        informed = np.any(list(evidence.values()), axis=0)
        parts, likeliest, done = [], [], 0
        for block in blocks:
            block = np.where(informed[done : done + len(block), None], block, self.prior)
            done += len(block)
            likeliest.append(block.argmax(axis=1))
            block *= block >= np.minimum(_LEAST_PROBABILITY, block.max(axis=1, keepdims=True))
            parts.append(Belief.from_dense(block, self.sites, evidence={}))
        return Belief(
            sites=self.sites,
            starts=joined_starts(part.starts for part in parts),
            site=np.concatenate([part.site for part in parts]),
            weight=np.concatenate([part.weight for part in parts]),
            evidence=evidence,
            chosen=self.sites.points[np.concatenate(likeliest)],
        )

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"areas": self.table, "shares": self.shares}

    @classmethod
    def restore(cls, state: State, places: Places) -> Self:
        return cls(state.tables["areas"], state.tables["shares"], places)


def _share_out(points: Points, area: np.ndarray, places: Places) -> pl.DataFrame:
    """Divide each area among its training users' places, and by population among the places near those users."""
    distinct, first = np.unique(points.vectors(), axis=0, return_index=True)
    _, neighbour = KDTree(distinct).query(places.points.vectors(), distance_upper_bound=chord_of(MERGE_KM))
    inside = np.flatnonzero(neighbour < len(distinct))
    people = pl.col("weight") + 1.0
    by_population = pl.DataFrame(
        {"area": area[first[neighbour[inside]]], "place": inside, "weight": places.population[inside]}
    ).with_columns(weight=_POPULATION_USERS * people / people.sum().over("area"))
    by_users = pl.DataFrame({"area": area, "place": places.at(points), "weight": 1.0})
    weights = pl.concat([by_population, by_users], how="vertical_relaxed").group_by("area", "place").sum()
    share = pl.col("weight") / pl.col("weight").sum().over("area")
    return weights.sort("area", "place").select(pl.col("area", "place").cast(pl.Int32), share=share.cast(pl.Float32))
