"""Add beliefs up by area, batch by batch."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from locant.analysis.shift import Factors, Strata
from locant.analysis.slices import Slices
from locant.belief.belief import Belief
from locant.belief.grouping import Grouping
from locant.geo.areas import Areas
from locant.ragged import row_numbers

_NEGLIGIBLE = 0.02  # subjects: the most that an area may lose to "other", which keeps days times towns sparse
_SMALL_SHARE = 0.15  # of a site; less adds nothing that matters to a sum of squares
_AUTHORS_AT_ONCE = 2000


@dataclass(frozen=True)
class Sums:
    """Matrices (slices, areas + 1). A slice is a day or the like, and the last column is outside every area.

    `variance` is what `count` would have if beliefs were exactly right and each author stayed in one place.
    `unsure` is the same with an author's posts taken as independent: the part of `count` that is in doubt.
    `people` is `count` with no author giving an area more than 1, and `uncorrected` is `count` under the model's prior.
    """

    count: sparse.csr_array
    variance: sparse.csr_array
    unsure: sparse.csr_array
    people: sparse.csr_array
    uncorrected: sparse.csr_array

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: matrix + getattr(other, name) for name, matrix in vars(self).items()})


class Summing:
    """`ratios` has, for each slice, the factor by which each stratum's prior is corrected."""

    def __init__(self, areas: Areas, strata: Strata, slices: Slices, ratios: list[np.ndarray]) -> None:
        self._columns, self._ratios, self._sizes = len(areas) + 1, ratios, slices.table["subjects"].to_numpy()
        outside = sparse.csr_array((areas.members.sum(axis=1) == 0)[:, None].astype(np.float32))
        members = sparse.hstack([areas.members, outside], "coo")
        # A piece is the part of an area that lies in one stratum.
        pieces, piece = np.unique(strata.of_place[members.row] * self._columns + members.col, return_inverse=True)
        self._stratum, self._area = np.divmod(pieces, self._columns)
        self._pieces = Grouping(sparse.csr_array((members.data, (members.row, piece)), (members.shape[0], len(pieces))))

    def sums(self, belief: Belief, entries: pl.DataFrame) -> Sums:
        """`entries` has `subject`, `author` and `slice`: a row for each slice that a subject is counted in."""
        factors = Factors.of(belief, self._pieces)
        author = pl.col("author").rank("dense").over("slice").cast(pl.Int64) - 1
        entries = entries.with_columns(block=author // _AUTHORS_AT_ONCE, author=author % _AUTHORS_AT_ONCE)
        slices, areas, values = [], [], []
        for (number, _), part in entries.partition_by("slice", "block", as_dict=True).items():
            beliefs = factors.take(part["subject"].to_numpy())
            found = self._block_sums(beliefs, part["author"].to_numpy(), self._ratios[number])
            areas.append(np.flatnonzero(found.max(axis=0) >= _NEGLIGIBLE * len(part) / self._sizes[number]))
            slices.append(np.full(len(areas[-1]), number))
            values.append(found[:, areas[-1]])
        where, shape = (np.concatenate(slices), np.concatenate(areas)), (len(self._ratios), self._columns)
        return Sums(*(sparse.csr_array((row, where), shape) for row in np.hstack(values)))

    def _block_sums(self, beliefs: Factors, author: np.ndarray, ratio: np.ndarray) -> np.ndarray:
        """Shape (the fields of `Sums`, columns)."""
        weights, pieces = beliefs.weights.astype(np.float64), beliefs.shares
        uncorrected = np.bincount(self._area, weights.sum(axis=0) @ pieces, self._columns)
        corrected = pieces.data * ratio[self._stratum[pieces.indices]]
        shape = (pieces.shape[0], self._columns)
        shares = sparse.csr_array((corrected, self._area[pieces.indices], pieces.indptr.copy()), shape)
        shares.sum_duplicates()
        of_site = shares.sum(axis=1)
        scale, size = 1 / (weights @ of_site), np.bincount(author)
        count, variance = ((scale * times) @ weights @ shares for times in (1, size[author]))

        # An author with m subjects and mass s in an area adds m² p (1 - p), with p = s / m, which is m s - s².
        shares.data[shares.data < _SMALL_SHARE * of_site[row_numbers(shares.indptr)]] = 0
        shares.eliminate_zeros()
        mass = sparse.csr_array((scale, (author, np.arange(len(author))))) @ (weights @ shares)
        variance -= np.bincount(mass.indices, mass.data**2, self._columns)
        unsure = count - np.bincount(mass.indices, mass.data**2 / size[row_numbers(mass.indptr)], self._columns)
        people = count - np.bincount(mass.indices, np.maximum(mass.data - 1, 0), self._columns)
        return np.maximum([count, variance, unsure, people, uncorrected], 0)
