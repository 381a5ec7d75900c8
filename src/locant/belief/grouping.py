"""Beliefs over groups of places, such as cities or countries, without spreading them over every place first."""

from typing import TYPE_CHECKING

from locant.belief.sites import Sites

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Grouping:
    """`members` is a matrix (places, groups): the share of each place that belongs to each group."""

    def __init__(self, members: "csr_array") -> None:
        self._members = members
        self._last: tuple[csr_array, csr_array] | None = None

    def shares(self, sites: Sites) -> "csr_array":
        """A matrix (sites, groups). Most models use the same sites for every batch, and then get the same object."""
        last = self._last  # read once: another thread may replace it
        if last is None or last[0] is not sites.shares:
            last = self._last = sites.shares, self._regroup(sites.shares)
        return last[1]

    def _regroup(self, shares: "csr_array") -> "csr_array":
        return shares @ self._members
