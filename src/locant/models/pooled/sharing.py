"""Take out of a model whatever rests on fewer than five authors."""

import numpy as np

from locant.geo.tree import DEPTH, Tree
from locant.models.pooled.lexicon import Lexicon
from locant.models.pooled.pieces import MENTION, kind_of

LEAST_AUTHORS = 5


def shareable_lexicon(lexicon: Lexicon, authors_by_node: np.ndarray) -> Lexicon:
    """No handle, no rare piece, and no term that says that somebody in a small place uses a common one."""
    common = (kind_of(lexicon.key) < MENTION) & (lexicon.authors[lexicon.row] >= LEAST_AUTHORS)
    return lexicon.only(np.flatnonzero(common), authors_by_node >= LEAST_AUTHORS)


def shareable_authors(tree: Tree, authors_by_place: np.ndarray) -> np.ndarray:
    """Small counts are gathered up the tree until there are enough, then spread over that node's places by size."""
    waiting, even = np.zeros((2, len(tree)))
    waiting[tree.first_leaf :] = authors_by_place
    for depth in range(DEPTH, 0, -1):
        nodes = np.arange(tree.offsets[depth], tree.offsets[depth + 1])
        enough = waiting[nodes] >= LEAST_AUTHORS
        even[nodes] = waiting[nodes] * enough / tree.users[nodes]
        np.add.at(waiting, tree.parent[nodes], waiting[nodes] * ~enough)
    for first, end in zip(tree.offsets[1:], tree.offsets[2:], strict=False):
        even[first:end] += even[tree.parent[first:end]]
    return (even * tree.users)[tree.first_leaf :]
