"""Correct beliefs for a population unlike the training one.

A belief is the model's prior times the evidence. If the input's people live elsewhere than the training data's did,
the prior is wrong, and expectation maximisation finds the one that fits the input (Saerens et al., 2002).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from locant.belief.belief import Belief
from locant.belief.grouping import Grouping
from locant.geo.areas import membership, numbered
from locant.geo.places import Places

_OWN_STRATUM = 100_000  # inhabitants
_IMAGINED = (0.3, 100.0)  # subjects, at least and at most
# The lean that a model's beliefs may have, in log odds, among a region's strata, a country's regions, and countries.
_DISTRUST = (0.3, 0.25, 0.12)
_STEPS = 12  # more would follow the model's errors rather than the population


class Strata:
    """The units whose shares are corrected: each large city, and the rest of each region.

    They do not depend on what is counted, so a country's count is the sum of its regions'.
    """

    def __init__(self, places: Places) -> None:
        large = pl.Series(places.population[places.city] >= _OWN_STRATUM)
        described = places.describe(np.arange(len(places)))
        self.names, self.of_place = numbered(described.select("country", "region", pl.when(large).then("geonameid")))
        regions, self._region = numbered(self.names.select("country", "region"))
        self._country = numbered(regions.select("country"))[1]
        self.grouping = Grouping(membership(self.of_place, len(self)))

    def __len__(self) -> int:
        return len(self.names)

    def total(self, belief: Belief) -> np.ndarray:
        """The sum of the subjects' beliefs in each stratum."""
        return np.bincount(belief.site, belief.weight, len(belief.sites)) @ self.grouping.shares(belief.sites)

    def shrunk(self, counts: np.ndarray, towards: np.ndarray) -> np.ndarray:
        """Shares from counts. Each split, of a region, a country or the world, is pulled towards that of `towards`."""
        shares, unit = np.ones(len(self)), np.arange(len(self))
        world = np.zeros(self._country.max() + 1, np.int64)
        for parent, distrust in zip((self._region, self._country, world), _DISTRUST, strict=True):
            shares *= _split(counts, towards, parent, distrust)[unit]
            counts, towards, unit = np.bincount(parent, counts), np.bincount(parent, towards), parent[unit]
        return shares


def _split(counts: np.ndarray, towards: np.ndarray, parent: np.ndarray, distrust: float) -> np.ndarray:
    """Each unit's share of its parent, guarded against chance and against the model's own bias."""
    expected, size = towards / np.bincount(parent, towards)[parent], np.bincount(parent, counts) + 1e-9

    # Chance: add imaginary subjects, split as expected. Their number is the concentration of a Dirichlet
    # distribution, from how far the counts stray. An input collected in a single country gets next to none.
    room = 1 - np.bincount(parent, expected**2)
    stray = np.bincount(parent, (counts / size[parent] - expected) ** 2) - room / size
    imagined = np.clip((room / np.maximum(stray, 1e-9) - 1) / 2, *_IMAGINED)[parent]
    shares = (counts + imagined * expected) / (size[parent] + imagined)

    # Bias: where evidence is weak, a slight lean in every belief would grow with each step until one unit had all.
    # So a modest change is resisted, however many subjects there are. The resistance fades for a change beyond doubt.
    change = np.log(shares / expected) / np.log(2)
    shares *= np.exp(-distrust * 2 * change / (1 + change**2))
    return shares / np.bincount(parent, shares)[parent]


@dataclass(frozen=True)
class Factors:
    """Beliefs as the product of (subjects, sites) and (sites, groups of places), which is too large to form."""

    weights: sparse.csr_array
    shares: sparse.csr_array

    @classmethod
    def of(cls, belief: Belief, grouping: Grouping) -> Self:
        return cls(belief.factors()[0], grouping.shares(belief.sites))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if all(part.shares is parts[0].shares for part in parts):
            return cls(sparse.vstack([part.weights for part in parts], "csr"), parts[0].shares)
        weights = sparse.block_diag([part.weights for part in parts], "csr")
        return cls(weights, sparse.vstack([part.shares for part in parts], "csr"))

    def take(self, rows: np.ndarray) -> Self:
        """These subjects, with only the sites that they use."""
        weights = self.weights[rows]
        used = np.zeros(weights.shape[1], bool)
        used[weights.indices] = True
        renumbered = (np.cumsum(used, dtype=weights.indices.dtype) - 1)[weights.indices]
        narrow = sparse.csr_array((weights.data, renumbered, weights.indptr), (len(rows), used.sum()))
        return type(self)(narrow, self.shares[np.flatnonzero(used)])


def fitted_shares(sample: Factors, strata: Strata, prior: np.ndarray, towards: np.ndarray) -> np.ndarray:
    """The strata's shares in the population behind a sample of beliefs that were formed under `prior`."""
    weights, shares = sample.weights, sample.shares
    fitted = towards
    for _ in range(_STEPS):
        ratio = (fitted / prior).astype(np.float32)
        counts = ratio * (shares.T @ (weights.T @ (1 / (weights @ (shares @ ratio)))))
        fitted = strata.shrunk(counts, towards)
    return fitted
