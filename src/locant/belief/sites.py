"""Sites: the patches of ground that a belief weighs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from locant.geo.distance import EARTH_RADIUS_KM, Points
from locant.geo.places import Places

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Sites:
    """Cells, cities, regions or samples of a density: each a point with a spread around it.

    `spread_km` is the typical distance from the point to someone in the site. `share_out` builds a matrix
    (sites, places) whose rows sum to 1: how each site's people are divided among the gazetteer's places. Without it,
    a site lies wholly in the place at its point, which is right only for small sites. `place` saves that look-up.
    """

    points: Points
    spread_km: np.ndarray
    places: Places
    share_out: Callable[[], "csr_array"] | None = None
    place: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def geometry(self) -> np.ndarray:
        """Shape (sites, 4): the unit vector, and the squared spread in the same unit."""
        return np.column_stack([self.points.vectors(), (self.spread_km / EARTH_RADIUS_KM) ** 2]).astype(np.float32)

    @cached_property
    def shares(self) -> "csr_array":
        from scipy.sparse import csr_array

        if self.share_out:
            return self.share_out()
        rows = np.arange(len(self))
        return csr_array((np.ones(len(self), np.float32), (rows, self.place_of(rows))), (len(self), len(self.places)))

    def place_of(self, rows: np.ndarray) -> np.ndarray:
        """The place at each of these sites' points."""
        return self.places.at(self.points[rows]) if self.place is None else self.place[rows]
