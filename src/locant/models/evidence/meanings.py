"""Spread the meanings of a name over the tree, as a tally like that of a counted piece."""

from typing import NamedTuple

import numpy as np
from numba import njit

from locant.geo.tree import DEPTH, Tree
from locant.models.evidence.scratch import scratch
from locant.models.evidence.terms import Tally
from locant.ragged import starts_of_rows

_LEAST_SHARE = 0.004  # of an area; smaller nodes are left to their parents
_WHOLE = 0.98  # a node this much inside an area needs no detail below it


class Areas(NamedTuple):
    """For each area (numbered after the places), the nodes that outline it and the share of the area in each."""

    starts: np.ndarray
    node: np.ndarray
    share: np.ndarray
    whole: np.ndarray  # whether the node is wholly inside the area


def outline_areas(tree: Tree, areas_of_places: np.ndarray) -> Areas:
    """`areas_of_places` has a row for each kind of area, and a column for each place."""
    places = areas_of_places.shape[1]
    area = areas_of_places.ravel() - places
    order = np.argsort(area.astype(np.uint16), kind="stable")
    leaf = (tree.first_leaf + order % places).astype(np.int32)
    return Areas(*_outline(starts_of_rows(area, area.max() + 1), leaf, tree.parent, tree.users))


def tally_meanings(tree: Tree, areas: Areas, starts: np.ndarray, meaning: np.ndarray, mass: np.ndarray) -> Tally:
    """A row for each list of meanings, with a total of 1."""
    area = np.maximum(meaning - len(tree.places), -1)
    room = int(np.where(area < 0, DEPTH, areas.starts[area + 1] - areas.starts[area]).sum())
    tally = empty_tally(len(starts) - 1, room)
    with scratch(len(tree)) as (zeros, _):
        _tally(tally, tree.parent, tree.users, tree.first_leaf, areas, starts, meaning, area, mass, zeros)
    return tally


def empty_tally(pieces: int, room: int) -> Tally:
    seen, seen_above = np.empty((2, room), np.float32)
    return Tally(
        np.zeros(pieces + 1, np.int64), np.empty(room, np.int32), seen, seen_above, np.ones(pieces, np.float32)
    )


@njit(cache=True, inline="always")
def add_upwards(sums: np.ndarray, parent: np.ndarray, node: int, weight: float, listed: np.ndarray, end: int) -> int:
    """Add a positive weight to a node and all above it. Nodes that were empty, but for the root, join `listed`."""
    while node:
        if sums[node] == 0:
            listed[end], end = node, end + 1
        sums[node] += weight
        node = parent[node]
    sums[0] += weight
    return end


@njit(cache=True, nogil=True)
def _outline(starts: np.ndarray, leaf: np.ndarray, parent: np.ndarray, users: np.ndarray) -> tuple:
    sums, listed = np.zeros(len(parent)), np.empty(len(parent), np.int32)
    room = DEPTH * len(leaf)
    node, share, whole = np.empty(room, np.int32), np.empty(room), np.empty(room, np.bool_)
    outline_starts, used = np.zeros_like(starts), 0
    for area in range(len(starts) - 1):
        count = 0
        for item in range(starts[area], starts[area + 1]):
            count = add_upwards(sums, parent, leaf[item], users[leaf[item]], listed, count)
        for each in listed[:count]:
            above = parent[each]
            while above and sums[above] < _WHOLE * users[above]:
                above = parent[above]
            if sums[each] >= _LEAST_SHARE * sums[0] and not above:
                node[used], share[used], whole[used] = each, sums[each] / sums[0], sums[each] >= _WHOLE * users[each]
                used += 1
        for each in listed[:count]:
            sums[each] = 0
        sums[0], outline_starts[area + 1] = 0, used
    return outline_starts, node[:used].copy(), share[:used].copy(), whole[:used].copy()


@njit(cache=True, nogil=True)
def _tally(
    tally: Tally,
    parent: np.ndarray,
    users: np.ndarray,
    first_leaf: int,
    areas: Areas,
    starts: np.ndarray,
    meaning: np.ndarray,
    area: np.ndarray,
    mass: np.ndarray,
    zeros: np.ndarray,
) -> None:
    # `even` is the part of a node's sum that areas spread over all of it.
    sums, even, end = zeros[0], zeros[1], 0
    for row in range(len(starts) - 1):
        first = end
        for item in range(starts[row], starts[row + 1]):
            if area[item] < 0:
                end = add_upwards(sums, parent, first_leaf + meaning[item], mass[item], tally.node, end)
                continue
            sums[0] += mass[item]
            for part in range(areas.starts[area[item]], areas.starts[area[item] + 1]):
                if sums[areas.node[part]] == 0:
                    tally.node[end], end = areas.node[part], end + 1
                sums[areas.node[part]] += mass[item] * areas.share[part]
                even[areas.node[part]] += mass[item] * areas.share[part] * areas.whole[part]
        tally.node[first:end].sort()
        for at in range(first, end):
            node = tally.node[at]
            inherited = even[parent[node]] * users[node] / users[parent[node]]
            sums[node] += inherited
            even[node] += inherited
            tally.seen[at], tally.seen_above[at] = sums[node] / sums[0], sums[parent[node]] / sums[0]
        for at in range(first, end):
            sums[tally.node[at]] = even[tally.node[at]] = 0
        sums[0], tally.starts[row + 1] = 0, end
