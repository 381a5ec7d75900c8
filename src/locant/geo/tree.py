"""The places as a tree: continent, country, clusters of about 1,400, 520, 190, 65 and 20 km, place."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from locant.geo.distance import EARTH_RADIUS_KM
from locant.geo.places import Places
from locant.ragged import row_numbers, starts_of, starts_of_rows, take_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DEPTH = 8  # of the places; the root is node 0, at depth 0
COUNTRY_DEPTH = 2


class Tree:
    """Nodes are numbered depth by depth, so a node's children are consecutive, and so are the places under it.

    It reads two columns of the places: `parts_at`, the depth of the highest node that a place is the first of, and
    `users`, an estimate of how many people post from there.

    Attributes:
        offsets: The first node of each depth, and the number of nodes.
        first_place, end_place: The places under each node.
        children: The starts of each node's children.
        users: Each node's share of all users.
    """

    def __init__(self, places: Places) -> None:
        self.places = places
        parts_at = places.table["parts_at"].to_numpy()
        firsts = [np.zeros(1, np.int64)] + [np.flatnonzero(parts_at <= depth) for depth in range(1, DEPTH + 1)]
        self.offsets = starts_of(np.array([len(first) for first in firsts]))
        self.depth = row_numbers(self.offsets).astype(np.uint8)
        self.first_place = np.concatenate(firsts)
        self.end_place = np.concatenate([np.append(first[1:], len(places)) for first in firsts])
        # A node is its parent's first child if its first place begins a higher node too.
        parents = [
            self.offsets[depth - 1] + np.cumsum(np.append(False, parts_at[firsts[depth][1:]] < depth))
            for depth in range(1, DEPTH + 1)
        ]
        self.parent = np.concatenate([[0], *parents]).astype(np.int32)
        self.children = 1 + starts_of_rows(self.parent[1:], len(self))
        users = places.table["users"].to_numpy().astype(np.float64)
        self.users = self.totals(users / users.sum())

    def __len__(self) -> int:
        return len(self.depth)

    @cached_property
    def first_leaf(self) -> int:
        """The node of place 0."""
        return int(self.offsets[DEPTH])

    def totals(self, by_place: np.ndarray) -> np.ndarray:
        """For each node, the sum over its places."""
        return self._reduce(np.add, by_place)

    def heads(self, weight: np.ndarray) -> np.ndarray:
        """For each node, its heaviest place."""
        # The bits of a positive float sort as it does, which leaves room to carry the row along.
        ranked = weight.astype(np.float32).view(np.int32).astype(np.int64) << 32 | np.arange(len(weight))
        return self._reduce(np.maximum, ranked) & 0xFFFFFFFF

    def spreads_km(self, weight: np.ndarray, vectors: np.ndarray, heads: np.ndarray) -> np.ndarray:
        """For each node, the root mean square distance from its head to its people."""
        total = self.totals(weight)
        mean = self.totals(vectors * weight[:, None]) / total[:, None]
        between = (2 - 2 * (mean * vectors[heads]).sum(axis=1)).clip(0) * EARTH_RADIUS_KM**2
        return np.sqrt(between + self.totals(weight * self.places.radius_km**2 / 3) / total)

    def shares(self, weight: np.ndarray) -> "csr_array":
        """Shape (nodes, places): each node divided among its places by weight."""
        from scipy.sparse import csr_array

        bounds = np.column_stack([self.first_place, self.end_place]).ravel()
        starts, place = take_rows(bounds, np.arange(0, len(bounds), 2))
        share = weight[place] / self.totals(weight)[row_numbers(starts)]
        return csr_array((share.astype(np.float32), place, starts), (len(self), len(weight)))

    def _reduce(self, operation: np.ufunc, by_place: np.ndarray) -> np.ndarray:
        levels = [by_place]
        for depth in reversed(range(DEPTH)):
            first_children = self.children[self.offsets[depth] : self.offsets[depth + 1]] - self.offsets[depth + 1]
            levels.append(operation.reduceat(levels[-1], first_children))
        return np.concatenate(levels[::-1])
