"""Add beliefs up by area, batch by batch."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from locant.analysis.shift import Factors, Strata
from locant.belief.belief import Belief
from locant.belief.grouping import Grouping
from locant.geo.areas import Areas
from locant.ragged import row_numbers

_NEGLIGIBLE = 1e-4  # subjects in a batch; less goes to "other", which keeps days times towns sparse
_SMALL_SHARE = 0.02  # of a site; less adds nothing that matters to a sum of squares
_AUTHORS_AT_ONCE = 4000


@dataclass(frozen=True)
class Sums:
    """Matrices (slices, areas + 1). A slice is a day or the like, and the last column is outside every area.

    `variance` is what `count` would have if beliefs were exactly right and each author stayed in one place.
    `people` is `count` with no author giving an area more than 1.
    """

    count: sparse.csr_array
    variance: sparse.csr_array
    people: sparse.csr_array

    def __add__(self, other: Self) -> Self:
        return type(self)(self.count + other.count, self.variance + other.variance, self.people + other.people)


class Summing:
    """`ratios` has, for each slice, the factor by which each stratum's prior is corrected."""

    def __init__(self, areas: Areas, strata: Strata, ratios: list[np.ndarray]) -> None:
        outside = sparse.csr_array((areas.members.sum(axis=1) == 0)[:, None].astype(np.float32))
        members = sparse.hstack([areas.members, outside], "coo")
        # A piece is the part of an area that lies in one stratum.
        self._columns, self._ratios = len(areas) + 1, ratios
        pieces, piece = np.unique(strata.of_place[members.row] * self._columns + members.col, return_inverse=True)
        self._stratum, self._area = np.divmod(pieces, self._columns)
        self._pieces = Grouping(sparse.csr_array((members.data, (members.row, piece)), (members.shape[0], len(pieces))))

    def sums(self, belief: Belief, entries: pl.DataFrame) -> Sums:
        """`entries` has `subject`, `author` and `slice`: a row for each slice that a subject is counted in."""
        factors = Factors.of(belief, self._pieces)
        slices, areas, values = [], [], []
        for (number,), part in entries.partition_by("slice", as_dict=True).items():
            author = part["author"].rank("dense").to_numpy().astype(np.int64) - 1
            found = self._slice_sums(factors.take(part["subject"].to_numpy()), author, self._ratios[number])
            areas.append(np.flatnonzero(found[0] >= _NEGLIGIBLE))
            slices.append(np.full(len(areas[-1]), number))
            values.append(found[:, areas[-1]])
        where, shape = (np.concatenate(slices), np.concatenate(areas)), (len(self._ratios), self._columns)
        return Sums(*(sparse.csr_array((row, where), shape) for row in np.hstack(values)))

    def _slice_sums(self, factors: Factors, author: np.ndarray, ratio: np.ndarray) -> np.ndarray:
        pieces = factors.shares
        corrected = pieces.data * ratio[self._stratum[pieces.indices]]
        shape = (pieces.shape[0], self._columns)
        shares = sparse.csr_array((corrected, self._area[pieces.indices], pieces.indptr.copy()), shape)
        shares.sum_duplicates()
        of_site = shares.sum(axis=1)
        scale = 1 / (factors.weights @ of_site)
        size = np.bincount(author)
        count, variance = (shares.T @ (factors.weights.T @ (scale * times)) for times in (1, size[author]))

        # An author with m subjects and mass s in an area adds m² p (1 - p), with p = s / m, which is m s - s².
        shares.data[shares.data < _SMALL_SHARE * of_site[row_numbers(shares.indptr)]] = 0
        shares.eliminate_zeros()
        authors = sparse.csr_array((scale, (author, np.arange(len(author)))))
        people = count.copy()
        for first in range(0, len(size), _AUTHORS_AT_ONCE):
            mass = authors[first : first + _AUTHORS_AT_ONCE] @ factors.weights @ shares
            variance -= np.bincount(mass.indices, mass.data**2, self._columns)
            people -= np.bincount(mass.indices, np.maximum(mass.data - 1, 0), self._columns)
        return np.stack([count, np.maximum(variance, 0), people])
