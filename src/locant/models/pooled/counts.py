"""Count the distinct training authors that show each piece, at each node of the tree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from locant.disk import joined_on_disk
from locant.geo.tree import DEPTH, Tree
from locant.models.evidence.meanings import add_upwards, empty_tally
from locant.models.evidence.prior import Homes, Prior, prior_of
from locant.models.evidence.terms import Bar, Own, Tally, needed, surprise
from locant.ragged import row_numbers, starts_of, starts_of_rows, take_rows

_SLACK = 0.85  # for authors whose weight is split among places
_STRENGTHS = np.geomspace(0.03, 3000, 41)


@dataclass(frozen=True)
class Sightings:
    """Who showed each piece, and where: sorted by piece and author. One author's weights for a piece sum to 1."""

    key: np.ndarray  # by piece, ascending
    starts: np.ndarray
    author: np.ndarray
    leaf: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, key: np.ndarray, author: np.ndarray, leaf: np.ndarray) -> Self:
        """From one row for each time that a subject shows a piece, in order of author."""
        order = np.argsort(key, kind="stable")
        key, author, leaf = key[order], author[order], leaf[order]
        del order
        new_piece = np.append(True, key[1:] != key[:-1])[: len(key)]
        repeats = np.diff(np.flatnonzero(new_piece | (author != np.roll(author, 1))), append=len(key))
        weight = np.repeat((1 / repeats).astype(np.float32), repeats)
        return cls(key[new_piece], np.append(np.flatnonzero(new_piece), len(key)), author, leaf, weight)

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        """From consecutive ranges of keys. The result is on disk."""
        columns = ((part.key, np.diff(part.starts), part.author, part.leaf, part.weight) for part in parts)
        key, lengths, *by_sighting = joined_on_disk(columns)
        return cls(key, starts_of(lengths), *by_sighting)

    def own(self, piece: np.ndarray, subject: np.ndarray, author: np.ndarray) -> Own:
        """What must be left out when these authors use these pieces."""
        first, end = _ranges(self.starts, self.author, piece, author)
        return Own(subject, first, end, self.leaf, self.weight)

    def tally(self, prior: Prior, bar: Bar) -> Tally:
        """Only the counts that could clear `bar`, with or without one author. That drops most of a common word's."""
        pieces = len(self.key)
        lengths, total = np.zeros(pieces, np.int64), np.zeros(pieces, np.float32)
        room = empty_tally(0, 20 * len(prior.parent))._replace(starts=lengths, total=total)

        def parts() -> Iterator[list[np.ndarray]]:
            done = -1
            while done < pieces:
                done, used = _tally(room, max(done, 0), self.starts, self.leaf, self.weight, prior, bar)
                yield [column[:used] for column in room[1:4]]

        node, seen, seen_above = joined_on_disk(parts())
        return Tally(starts_of(lengths), node, seen, seen_above, total)


@dataclass(frozen=True)
class Residents:
    """Where each author's subjects are, with weights that sum to 1: the counts behind the prior."""

    starts: np.ndarray
    leaf: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, author: np.ndarray, leaf: np.ndarray) -> Self:
        pairs, repeats = np.unique(author.astype(np.int64) << 32 | leaf, return_counts=True)
        weight = repeats / np.bincount(author)[pairs >> 32]
        return cls(starts_of_rows(pairs >> 32, author.max() + 2), pairs.astype(np.int32), weight.astype(np.float32))

    def homes(self, author: np.ndarray) -> Homes:
        # The last row is empty, and stands for all later authors, who were not counted.
        starts, items = take_rows(self.starts, np.minimum(author, len(self.starts) - 2))
        return Homes(starts, self.leaf[items], self.weight[items])

    def prior(self, tree: Tree) -> Prior:
        """The strength of the gazetteer's say at each depth is the one that best predicts an author left out."""
        by_place = np.bincount(self.leaf - tree.first_leaf, self.weight, len(tree.places))
        authors, strength = tree.totals(by_place), np.ones(DEPTH + 1)
        author, node = row_numbers(self.starts), self.leaf.astype(np.int64)

        def others(nodes: np.ndarray) -> np.ndarray:
            _, group = np.unique(author << 32 | nodes, return_inverse=True)
            return (authors[nodes] - np.bincount(group, self.weight)[group]).clip(0)

        for depth in range(DEPTH, 0, -1):
            parent = tree.parent[node].astype(np.int64)
            here, above, guess = others(node), others(parent), tree.users[node] / tree.users[parent]
            fit = [self.weight @ np.log((here + value * guess) / (above + value)) for value in _STRENGTHS]
            # Where the authors cannot tell, as when all are in one country, a weak pull decides.
            strength[depth] = _STRENGTHS[np.argmax(fit - 0.5 * np.log(_STRENGTHS / 3) ** 2)]
            node = parent
        return prior_of(tree, by_place, strength)


@dataclass(frozen=True)
class Counts:
    sightings: Sightings
    residents: Residents
    prior: Prior  # of all who are counted: what a piece's counts are compared with
    labelled_prior: Prior  # what beliefs start from; those who give a clear place are no fair sample
    tally: Tally
    bar: Bar


@njit(cache=True, nogil=True)
def _ranges(starts: np.ndarray, authors: np.ndarray, piece: np.ndarray, author: np.ndarray) -> tuple:
    first, end = np.empty(len(piece), np.int64), np.empty(len(piece), np.int64)
    for use in range(len(piece)):
        low, stop = starts[piece[use]], starts[piece[use] + 1]
        first[use] = end[use] = low + np.searchsorted(authors[low:stop], author[use])
        while end[use] < stop and authors[end[use]] == author[use]:
            end[use] += 1
    return first, end


@njit(cache=True, inline="always")
def _could_matter(prior: Prior, node: int, seen: float, above: float, bar: Bar, log_total: float) -> bool:
    """Whether a count clears the bar with everyone, without an author beside the node, or without one in it.

    A count that only some of these keep would betray where the author left out is, and the networks would learn that.
    """
    parent, imagined = prior.parent[node], prior.strength[prior.depth[node]]
    here = prior.authors[node] + imagined * prior.users[node] / prior.users[parent]
    everyone, others = prior.authors[parent] + imagined, max(prior.authors[parent] - 1, 0.0) + imagined
    silent = min(max(prior.authors[node] - seen, 0.0), 1.0)  # an author in the node who did not show the piece there
    most = surprise(seen, max(above - 1, seen) * (here - silent) / everyone)
    most = max(most, surprise(seen, above * min(here / others, 1.0)))
    if most >= _SLACK * needed(bar, log_total, seen):
        return True
    if seen < 1.001:
        return False
    return surprise(seen - 1, (above - 1) * max(here - 1, 1e-9) / others) >= _SLACK * needed(bar, log_total, seen - 1)


@njit(cache=True, nogil=True)
def _tally(
    tally: Tally,
    piece: int,
    starts: np.ndarray,
    leaf: np.ndarray,
    weight: np.ndarray,
    prior: Prior,
    bar: Bar,
) -> tuple[int, int]:
    """Go on from `piece` while there is room. `tally.starts` receives lengths."""
    sums, listed, used = np.zeros(len(prior.parent)), np.empty(len(prior.parent), np.int32), 0
    while piece < len(starts) - 1 and used + len(listed) <= len(tally.node):
        count, first = 0, used
        for item in range(starts[piece], starts[piece + 1]):
            count = add_upwards(sums, prior.parent, leaf[item], weight[item], listed, count)
        log_total = np.log(max(sums[0] - 1, 1.0))
        if starts[piece + 1] - starts[piece] > 1:
            listed[:count].sort()
        for node in listed[:count]:
            seen, above = sums[node], sums[prior.parent[node]]
            if _could_matter(prior, node, seen, above, bar, log_total):
                tally.node[used], tally.seen[used], tally.seen_above[used], used = node, seen, above, used + 1
        tally.starts[piece], tally.total[piece], piece = used - first, sums[0], piece + 1
        for node in listed[:count]:
            sums[node] = 0
        sums[0] = 0
    return piece, used
