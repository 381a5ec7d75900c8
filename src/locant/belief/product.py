"""Combine two beliefs about the same subjects, whatever sites each of them uses."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numba import njit

from locant.belief.belief import Belief
from locant.belief.mixture import SphereMixture
from locant.belief.mixture_belief import MixtureBelief, unrounded
from locant.belief.sites import Sites
from locant.geo.distance import EARTH_RADIUS_KM, Points
from locant.ragged import row_numbers, starts_of_rows, take_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SLACK = np.float32((25 / EARTH_RADIUS_KM) ** 2)  # squared; two beliefs this far apart still agree
_LEAST_DENSITY = 0.005  # of the prior, where a quarter is uniform: a place it never saw is not infinitely telling


@dataclass(frozen=True)
class Product:
    """`first` × `second` / `prior`, on the sites of both.

    Each site counts as a round Gaussian. A pair of sites gets their weights times their overlap, and that goes to the
    narrower of the two: a country times a town is the town. `own` is `first` on the same sites.
    """

    sites: Sites
    starts: np.ndarray
    site: np.ndarray
    own: np.ndarray
    product: np.ndarray
    like: MixtureBelief | None  # `first`, if both are mixtures

    @classmethod
    def of(cls, first: Belief, rows: np.ndarray, second: Belief, second_rows: np.ndarray, prior: Belief) -> Self:
        """Subject `rows[i]` of `first` with subject `second_rows[i]` of `second`. `prior` has one subject."""
        like = first if isinstance(first, MixtureBelief) and isinstance(second, MixtureBelief) else None
        first, second, prior = unrounded(first), unrounded(second), unrounded(prior)
        sites = _joined(first.sites, second.sites)
        (starts, items), (other_starts, others) = take_rows(first.starts, rows), take_rows(second.starts, second_rows)
        subject = np.concatenate([row_numbers(starts), row_numbers(other_starts)])
        order = np.argsort(subject, kind="stable")
        site = np.concatenate([first.site[items], second.site[others] + len(first.sites)]).astype(np.int32)[order]
        weight = np.concatenate([first.weight[items], second.weight[others]])[order]
        is_first, joined_starts = order < len(items), starts_of_rows(subject, len(rows))

        used, usual = np.unique(site), np.zeros(len(sites))
        usual[used] = _density(sites.geometry[used], prior.sites.geometry[prior.site], prior.weight)
        overlap = _overlaps(joined_starts, joined_starts[:-1] + np.diff(starts), site, weight, sites.geometry)
        product = weight * overlap / (usual[site] + _LEAST_DENSITY)
        return cls(sites, joined_starts, site, weight * is_first, product, like)

    def belief(self, trust: float, evidence: dict[str, np.ndarray]) -> Belief:
        """first × (1 − trust + trust × second / prior): with probability `trust`, below 1, both are about one place."""
        weight, subject = (1 - trust) * self.own + trust * self.product, row_numbers(self.starts)
        weight = (weight / np.bincount(subject, weight)[subject]).astype(np.float32)
        if self.like is None:
            return Belief(sites=self.sites, starts=self.starts, site=self.site, weight=weight, evidence=evidence)
        geometry = self.sites.geometry[self.site].reshape(len(self.starts) - 1, -1, 4)
        mixture = SphereMixture(weight.reshape(len(geometry), -1), geometry[..., :3], np.sqrt(geometry[..., 3] / 2))
        return MixtureBelief(mixture, self.like.floor_km, self.like.places, evidence, scored=False)


def _joined(first: Sites, second: Sites) -> Sites:
    def share_out() -> "csr_array":
        from scipy.sparse import vstack

        return vstack([first.shares, second.shares], format="csr")

    place = None if first.place is None or second.place is None else np.concatenate([first.place, second.place])
    spread_km = np.concatenate([first.spread_km, second.spread_km])
    return Sites(Points.join([first.points, second.points]), spread_km, first.places, share_out, place)


@njit(cache=True, inline="always")
def _overlap(geometry: np.ndarray, i: int, others: np.ndarray, j: int) -> tuple[float, float]:
    """How much two sites overlap, and the part of it that goes to the first."""
    square = (geometry[i, 0] - others[j, 0]) ** 2 + (geometry[i, 1] - others[j, 1]) ** 2
    square += (geometry[i, 2] - others[j, 2]) ** 2
    variance = geometry[i, 3] + others[j, 3] + _SLACK
    if square > 12 * variance:
        return 0.0, 0.0
    return np.exp(-square / variance) / variance, (others[j, 3] + _SLACK / 2) / variance


@njit(cache=True, nogil=True)
def _density(geometry: np.ndarray, others: np.ndarray, weight: np.ndarray) -> np.ndarray:
    density = np.zeros(len(geometry))
    for i in range(len(geometry)):
        for j in range(len(others)):
            density[i] += weight[j] * _overlap(geometry, i, others, j)[0]
    return density


@njit(cache=True, nogil=True)
def _overlaps(
    starts: np.ndarray, middles: np.ndarray, site: np.ndarray, weight: np.ndarray, geometry: np.ndarray
) -> np.ndarray:
    """For each item, its part of its overlaps with the other belief's items. Those of `second` begin at `middles`."""
    total = np.zeros(len(site))
    for subject in range(len(middles)):
        for i in range(starts[subject], middles[subject]):
            for j in range(middles[subject], starts[subject + 1]):
                overlap, part = _overlap(geometry, site[i], geometry, site[j])
                total[i] += weight[j] * overlap * part
                total[j] += weight[i] * overlap * (1 - part)
    return total
