"""Where people are before any evidence: the gazetteer's guess, corrected by the training authors."""

from typing import NamedTuple

import numpy as np
from numba import njit

from locant.belief.sites import Sites
from locant.geo.distance import Points
from locant.geo.tree import DEPTH, Tree


class Prior(NamedTuple):
    """Arrays by node. A node's `chance`, given its parent, is its authors plus a share of `strength` imagined ones."""

    parent: np.ndarray
    children: np.ndarray
    depth: np.ndarray
    users: np.ndarray  # the gazetteer's share of all users
    authors: np.ndarray
    strength: np.ndarray  # by depth
    chance: np.ndarray


class Homes(NamedTuple):
    """Where each training subject's author counts in the prior, so that it can be left out. Empty for new subjects."""

    starts: np.ndarray
    leaf: np.ndarray
    weight: np.ndarray


def no_homes(subjects: int) -> Homes:
    return Homes(np.zeros(subjects + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))


def prior_of(tree: Tree, authors_by_place: np.ndarray | None = None, strength: np.ndarray | None = None) -> Prior:
    authors = np.zeros(len(tree)) if authors_by_place is None else tree.totals(authors_by_place.astype(np.float64))
    strength = np.ones(DEPTH + 1) if strength is None else strength
    imagined = strength[tree.depth]
    chance = (authors + imagined * tree.users / tree.users[tree.parent]) / (authors[tree.parent] + imagined)
    return Prior(tree.parent, tree.children, tree.depth, tree.users, authors, strength, chance)


def sites_of(tree: Tree, prior: Prior, points: Points) -> Sites:
    """The tree's nodes as sites, each at its likeliest place. `points` are those of the places."""
    share = prior.chance.copy()
    for first, end in zip(tree.offsets[1:], tree.offsets[2:], strict=False):
        share[first:end] *= share[tree.parent[first:end]]
    weight = share[tree.first_leaf :]
    heads = tree.heads(weight)
    spread = tree.spreads_km(weight, points.vectors(), heads)
    return Sites(points[heads], spread, tree.places, lambda: tree.shares(weight), heads)


@njit(cache=True, inline="always")
def chance_without(prior: Prior, own: np.ndarray, node: int) -> float:
    """A node's chance given its parent, had the author whose weights are in `own` never been seen."""
    parent = prior.parent[node]
    if own[parent] == 0:
        return prior.chance[node]
    imagined = prior.strength[prior.depth[node]]
    here = max(prior.authors[node] - own[node], 0.0) + imagined * prior.users[node] / prior.users[parent]
    return here / (max(prior.authors[parent] - own[parent], 0.0) + imagined)


@njit(cache=True, inline="always")
def mark(
    own: np.ndarray, parent: np.ndarray, leaf: np.ndarray, weight: np.ndarray, first: int, end: int, on: bool
) -> None:
    """Add the weights from `first` up to `end` to their leaves and all above them, or wipe them off again."""
    for item in range(first, end):
        node = leaf[item]
        for _ in range(DEPTH + 1):
            own[node] = own[node] + weight[item] if on else 0
            node = parent[node]
