"""The belief: for each subject of a batch, a probability distribution over where it is."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from locant.belief import rings
from locant.belief.sites import Sites
from locant.geo.distance import Points
from locant.ragged import starts_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_NEGLIGIBLE = 1e-5


@dataclass(frozen=True, kw_only=True)
class Belief:
    """Sparse weights over sites.

    Subject i gives `weight[j]` to `site[j]` for j from `starts[i]` up to `starts[i + 1]`. Its weights sum to 1.
    `evidence` maps each kind that the model reads (location, description, text, timezone, language, network) to
    whether it was found for each subject. A model whose paper names its point gives `chosen`, and `columns` are
    added to the prediction rows.
    """

    sites: Sites
    starts: np.ndarray  # int64
    site: np.ndarray  # int32
    weight: np.ndarray  # float32
    evidence: dict[str, np.ndarray]
    chosen: Points | None = None
    columns: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def from_dense(cls, probabilities: np.ndarray, sites: Sites, **rest: Any) -> Self:
        """From a matrix (subjects, sites) whose rows sum to 1."""
        kept = probabilities >= _NEGLIGIBLE * probabilities.max(axis=1, keepdims=True)
        weight = (probabilities / (probabilities * kept).sum(axis=1, keepdims=True))[kept].astype(np.float32)
        site = kept.nonzero()[1].astype(np.int32)
        return cls(sites=sites, starts=starts_of(kept.sum(axis=1)), site=site, weight=weight, **rest)

    @cached_property
    def point(self) -> Points:
        """The answer, to 0.01 degree. Never the mean, which is often in the sea."""
        return (self.sites.points[self._best_site] if self.chosen is None else self.chosen).rounded()

    @property
    def place(self) -> np.ndarray:
        """The gazetteer's place at the point."""
        return self.sites.place_of(self._best_site) if self.chosen is None else self.sites.places.at(self.point)

    def mass_within_rings(self) -> np.ndarray:
        """Shape (subjects, rings): the probability within each of `RINGS_KM` of the point, before calibration."""
        return rings.mass_within_rings(self.starts, self.site, self.weight, self.sites.geometry, self.point.vectors())

    def factors(self) -> tuple["csr_array", "csr_array"]:
        """Matrices (subjects, sites) and (sites, places) whose product is the belief over the gazetteer's places.

        The product itself is nearly dense. Sum or group the factors first.
        """
        from scipy.sparse import csr_array

        return csr_array((self.weight, self.site, self.starts), (len(self), len(self.sites))), self.sites.shares

    @cached_property
    def _best_site(self) -> np.ndarray:
        return rings.best_sites(self.starts, self.site, self.weight, self.sites.geometry)
