"""Combine two beliefs of one model about the same subjects: first × second / prior."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array, diags_array

from locant.belief.belief import Belief
from locant.belief.mixture import SphereMixture
from locant.belief.mixture_belief import MixtureBelief
from locant.geo.distance import EARTH_RADIUS_KM

# A place that the prior all but rules out is not infinitely telling, so the prior gets a little of everywhere.
_EVERYWHERE = 0.01
_SLACK = (25 / EARTH_RADIUS_KM) ** 2  # squared; two components this far apart still agree

Evidence = dict[str, np.ndarray]


@dataclass(frozen=True)
class Product:
    """Weights (subjects, sites or components): `first`'s own, and the product's, which do not yet sum to 1.

    Each pair of sites adds to the narrower of the two: a country times a town is the town.
    """

    own: csr_array | np.ndarray
    product: csr_array | np.ndarray
    build: Callable[[csr_array | np.ndarray, Evidence], Belief]

    def belief(self, trust: float, evidence: Evidence) -> Belief:
        """first × (1 − trust + trust × second / prior): with probability `trust`, below 1, both are about one place."""
        weight = (1 - trust) * self.own + trust * self.product
        return self.build(diags_array(1 / weight.sum(axis=1)) @ weight, evidence)


def product_of(first: Belief, rows: np.ndarray, second: Belief, second_rows: np.ndarray, prior: Belief) -> Product:
    """Subject `rows[i]` of `first` with subject `second_rows[i]` of `second`. `prior` has one subject."""
    if isinstance(first, MixtureBelief) and isinstance(second, MixtureBelief) and isinstance(prior, MixtureBelief):
        return _of_mixtures(first, rows, second, second_rows, prior)
    if first.sites is not second.sites:
        raise ValueError("A model's beliefs must be mixtures, or share their sites.")
    return _of_sites(first, first.factors()[0][rows], second.factors()[0][second_rows], prior)


def _of_sites(like: Belief, first: csr_array, second: csr_array, prior: Belief) -> Product:
    """The exact product over the gazetteer's places, without spreading any subject over them."""
    sites, (weights, shares) = like.sites, prior.factors()
    usual = (weights @ shares).toarray()[0] + _EVERYWHERE / len(sites.places)
    rows, columns = np.unique(first.indices), np.unique(second.indices)
    pairs = (sites.shares[rows] @ diags_array(1 / usual) @ sites.shares[columns].T).tocoo()
    i, j, size = rows[pairs.row], columns[pairs.col], np.diff(sites.shares.indptr)

    def gains(weights: csr_array, others: csr_array, own: np.ndarray, other: np.ndarray, kept: np.ndarray) -> csr_array:
        overlap = csr_array((pairs.data[kept], (own[kept], other[kept])), (len(sites), len(sites)))
        sums = _sums(
            *((part.indptr, part.indices, part.data.astype(np.float64)) for part in (weights, others, overlap))
        )
        return csr_array((weights.data * sums, weights.indices, weights.indptr), weights.shape)

    def build(weight: csr_array, evidence: Evidence) -> Belief:
        weight.sort_indices()
        starts, site = weight.indptr.astype(np.int64), weight.indices.astype(np.int32)
        return Belief(sites=sites, starts=starts, site=site, weight=weight.data.astype(np.float32), evidence=evidence)

    narrower = size[i] <= size[j]
    return Product(first, gains(first, second, i, j, narrower) + gains(second, first, j, i, ~narrower), build)


def _of_mixtures(
    first: MixtureBelief, rows: np.ndarray, second: MixtureBelief, second_rows: np.ndarray, prior: MixtureBelief
) -> Product:
    """Each component counts as a round Gaussian, and keeps its place and size."""
    left, right, usual = _round(first, rows), _round(second, second_rows), _round(prior, np.zeros(len(rows), int))
    both = np.concatenate([left, right], axis=1)
    overlap = np.concatenate([_overlaps(left, right, True), _overlaps(right, left, True)], axis=1)
    product = both[..., 4] * overlap / (_overlaps(both, usual, False) + _EVERYWHERE / 4)  # 1 / 4: a uniform density

    def build(weight: np.ndarray, evidence: Evidence) -> Belief:
        mixture = SphereMixture(weight.astype(np.float32), both[..., :3], np.sqrt(both[..., 3] / 2))
        return MixtureBelief(mixture, first.floor_km, first.places, evidence, scored=False)

    return Product(np.concatenate([left[..., 4], 0 * right[..., 4]], axis=1), product, build)


def _round(belief: MixtureBelief, rows: np.ndarray) -> np.ndarray:
    """Shape (subjects, components, 5): the unit vector, the squared spread in the same unit, and the weight."""
    mixture = belief.mixture.take(rows)
    parts = [mixture.vectors(), (mixture.spread_km() / EARTH_RADIUS_KM) ** 2, mixture.weight]
    return np.ascontiguousarray(np.dstack(parts), np.float32)


@njit(cache=True, nogil=True)
def _overlaps(these: np.ndarray, others: np.ndarray, divided: bool) -> np.ndarray:
    """How much each of `these` overlaps the other mixture. If `divided`, the narrower of a pair takes more of it."""
    total = np.zeros(these.shape[:2])
    for subject in range(len(these)):
        for i in range(these.shape[1]):
            one = these[subject, i]
            for other in others[subject]:
                square = (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 + (one[2] - other[2]) ** 2
                variance = one[3] + other[3] + _SLACK
                if square < 12 * variance:
                    part = (other[3] + _SLACK / 2) / variance if divided else 1.0
                    total[subject, i] += other[4] * part * np.exp(-square / variance) / variance
    return total


Sparse = tuple[np.ndarray, np.ndarray, np.ndarray]  # a CSR matrix's starts, columns and values


@njit(cache=True, nogil=True)
def _sums(these: Sparse, others: Sparse, overlap: Sparse) -> np.ndarray:
    """The entries of `others @ overlap.T` where `these` has one. The whole of it would be nearly dense."""
    sums, dense = np.zeros(len(these[1])), np.zeros(len(overlap[0]))
    for subject in range(len(these[0]) - 1):
        for item in range(others[0][subject], others[0][subject + 1]):
            dense[others[1][item]] += others[2][item]
        for item in range(these[0][subject], these[0][subject + 1]):
            for pair in range(overlap[0][these[1][item]], overlap[0][these[1][item] + 1]):
                sums[item] += overlap[2][pair] * dense[overlap[1][pair]]
        dense[others[1][others[0][subject] : others[0][subject + 1]]] = 0
    return sums
