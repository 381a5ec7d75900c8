"""Each subject's likeliest cities."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numba import njit

from locant.belief.belief import Belief
from locant.belief.grouping import Grouping
from locant.errors import LocantError
from locant.geo.areas import membership
from locant.geo.places import Places
from locant.ragged import row_numbers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_CITIES = 100
_CITIES_OF_A_SITE = 256
_NEGLIGIBLE = 1e-6


def top_cities(belief: Belief, k: int) -> pl.Series:
    """For each subject, up to `k` of `city`, `region`, `country`, `geonameid` and `probability`, likeliest first.

    The probabilities are the belief's own, before calibration. A site as wide as a country adds only to its
    `_CITIES_OF_A_SITE` largest cities, so a small town may be short of its tiny share of that site.
    """
    if not 1 <= k <= MOST_CITIES:
        raise LocantError(f"{k} is not a number of top cities. Give 1 to {MOST_CITIES}.")
    places = belief.sites.places
    shares = _cities(places).shares(belief.sites)
    city, probability = _likeliest(
        belief.starts, belief.site, belief.weight, shares.indptr, shares.indices, shares.data, len(places), k
    )
    entries = places.describe(city.ravel()).with_columns(probability=probability.ravel().round(6))
    lists = entries.to_struct("top").reshape((len(belief), k)).arr.to_list()
    return lists.list.filter(pl.element().struct.field("probability") > 0)


class _LargestFirst(Grouping):
    def _regroup(self, shares: "csr_array") -> "csr_array":
        grouped = super()._regroup(shares)
        order = np.lexsort((grouped.indices, -grouped.data, row_numbers(grouped.indptr)))
        grouped.indices, grouped.data = grouped.indices[order], grouped.data[order]
        return grouped


@lru_cache(maxsize=2)
def _cities(places: Places) -> Grouping:
    return _LargestFirst(membership(places.city, len(places)))


@njit(cache=True, nogil=True)
def _likeliest(
    starts: np.ndarray,
    site: np.ndarray,
    weight: np.ndarray,
    site_starts: np.ndarray,
    site_city: np.ndarray,
    site_share: np.ndarray,
    cities: int,
    k: int,
) -> tuple[np.ndarray, np.ndarray]:
    # The last column takes whichever city has just been pushed out.
    best, probability = np.zeros((len(starts) - 1, k + 1), np.int64), np.zeros((len(starts) - 1, k + 1))
    mass, touched = np.zeros(cities, np.float32), np.empty(cities, np.int32)
    for subject in range(len(best)):
        count = 0
        for item in range(starts[subject], starts[subject + 1]):
            first = site_starts[site[item]]
            for entry in range(first, min(site_starts[site[item] + 1], first + _CITIES_OF_A_SITE)):
                term, city = weight[item] * site_share[entry], site_city[entry]
                if term < _NEGLIGIBLE:
                    break
                if mass[city] == 0:
                    touched[count] = city
                    count += 1
                mass[city] += term
        for city in touched[:count]:
            at = k
            while at and probability[subject, at - 1] < mass[city]:
                best[subject, at], probability[subject, at] = best[subject, at - 1], probability[subject, at - 1]
                at -= 1
            best[subject, at], probability[subject, at] = city, min(mass[city], 1.0)
            mass[city] = 0
    return best[:, :k], probability[:, :k]
