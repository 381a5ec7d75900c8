"""What a piece of evidence adds to the log-probability of the tree's nodes.

A piece was seen `m` times under a parent, `n` of them under a child whose prior chance is `q`. The child's term is

    exponent * log((n / q + doubt) / (rest + doubt))

where `rest` is the same rate among the children that have no term of their own. The parent gets
`exponent * log((rest + doubt) / (m + doubt))`, so that the terms of one depth move nothing above it. The doubt is
`fixed + leak * m + noise * s`, where `s` is how often the piece would be seen under the parent if it meant nothing.
Those four numbers, the piece's dials, are set for each depth.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from locant.geo.tree import DEPTH
from locant.models.evidence.prior import Homes, Prior, chance_without, mark
from locant.models.evidence.scratch import scratch

EXPONENT, FIXED, LEAK, NOISE = range(4)
DIALS = 4
GAIN, PEAK, BREADTH = range(3)
SHAPES = 3


class Tally(NamedTuple):
    """For each piece, the nodes where it was seen, with siblings side by side."""

    starts: np.ndarray
    node: np.ndarray
    seen: np.ndarray
    seen_above: np.ndarray  # under the node's parent
    total: np.ndarray  # by piece


class Bar(NamedTuple):
    """How surprising a count must be to have a term."""

    least: float
    slope: float = 0.0
    lone: float = 0.0


class Own(NamedTuple):
    """What each use must leave out: its author's sightings of the piece, from `first` up to `end`."""

    subject: np.ndarray
    first: np.ndarray
    end: np.ndarray
    leaf: np.ndarray
    weight: np.ndarray


class Terms(NamedTuple):
    starts: np.ndarray
    node: np.ndarray
    level: np.ndarray  # the depth of the children, less 1
    rates: np.ndarray  # (terms, 4): numerator, denominator, m, s
    total: np.ndarray  # by row
    # (rows, levels, SHAPES): divergence from the prior, the largest child's share, and the number of children.
    shape: np.ndarray


def nothing_own(uses: int) -> Own:
    zeros = np.zeros(uses, np.int64)
    return Own(zeros, zeros, zeros, np.zeros(0, np.int32), np.zeros(0, np.float32))


def terms_of(tally: Tally, pieces: np.ndarray, prior: Prior, own: Own, homes: Homes, bar: Bar) -> Terms:
    """A row of terms for each of `pieces`. A child has one if its surprise reaches `needed`."""
    room = 2 * int((tally.starts[pieces + 1] - tally.starts[pieces]).sum())
    terms = Terms(
        np.zeros(len(pieces) + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.uint8),
        np.empty((room, 4), np.float32),
        np.empty(len(pieces), np.float32),
        np.zeros((len(pieces), DEPTH, SHAPES), np.float32),
    )
    with scratch(len(prior.parent)) as (zeros, _):
        _fill(terms, tally, pieces, prior, own, homes, bar, zeros)
    used = terms.starts[-1]
    return terms._replace(node=terms.node[:used], level=terms.level[:used], rates=terms.rates[:used])


@njit(cache=True, inline="always")
def surprise(seen: float, expected: float) -> float:
    """The Poisson log-likelihood ratio of a count against its expectation."""
    return seen * np.log(seen / expected) - seen + expected


@njit(cache=True, inline="always")
def needed(bar: Bar, log_total: float, seen: float) -> float:
    """A common piece turns up once or twice in many small places by chance, so those counts need more surprise."""
    return bar.least + bar.slope * log_total + bar.lone * max(log_total - 2, 0.0) / max(seen, 1.0) ** 1.5


@njit(cache=True, inline="always")
def _put(terms: Terms, at: int, node: int, level: int, rates: tuple[float, float, float, float]) -> None:
    terms.node[at], terms.level[at] = node, level
    terms.rates[at, 0], terms.rates[at, 1], terms.rates[at, 2], terms.rates[at, 3] = rates


@njit(cache=True, nogil=True)
def _fill(
    terms: Terms,
    tally: Tally,
    pieces: np.ndarray,
    prior: Prior,
    own: Own,
    homes: Homes,
    bar: Bar,
    zeros: np.ndarray,
) -> None:
    own_seen, own_home, at = zeros[0], zeros[1], 0
    for row in range(len(pieces)):
        home_first, home_end = homes.starts[own.subject[row]], homes.starts[own.subject[row] + 1]
        mark(own_home, prior.parent, homes.leaf, homes.weight, home_first, home_end, True)
        mark(own_seen, prior.parent, own.leaf, own.weight, own.first[row], own.end[row], True)
        total = terms.total[row] = tally.total[pieces[row]] - own_seen[0]
        log_total = np.log(max(total, 1.0))
        item, end = tally.starts[pieces[row]], tally.starts[pieces[row] + 1]
        while item < end:
            parent, level = prior.parent[tally.node[item]], prior.depth[tally.node[item]] - 1
            above = tally.seen_above[item] - own_seen[parent]
            share = (prior.authors[parent] - own_home[parent] + prior.users[parent]) / (prior.authors[0] + 1)
            first, rest_seen, rest_chance = at, above, 1.0
            while item < end and prior.parent[tally.node[item]] == parent:
                node = tally.node[item]
                seen = tally.seen[item] - own_seen[node]
                item += 1
                if seen <= 1e-4 * own_seen[node]:
                    continue
                chance = chance_without(prior, own_home, node)
                gain = surprise(seen, max(above, seen) * chance)
                if gain >= needed(bar, log_total, seen):
                    _put(terms, at, node, level, (seen / chance, 0.0, above, total * share))
                    at, rest_seen, rest_chance = at + 1, rest_seen - seen, rest_chance - chance
                    terms.shape[row, level, GAIN] += gain / total
                    terms.shape[row, level, PEAK] = max(terms.shape[row, level, PEAK], seen / total)
                    terms.shape[row, level, BREADTH] += 1
            if at > first:
                rest = max(rest_seen, 0.0) / rest_chance if rest_chance > 1e-4 else above
                terms.rates[first:at, 1] = rest
                _put(terms, at, parent, level, (rest, above, above, total * share))
                at += 1
        terms.starts[row + 1] = at
        mark(own_seen, prior.parent, own.leaf, own.weight, own.first[row], own.end[row], False)
        mark(own_home, prior.parent, homes.leaf, homes.weight, home_first, home_end, False)


@njit(cache=True, inline="always")
def _doubt(rates: np.ndarray, at: int, dials: np.ndarray, use: int, level: int) -> float:
    return dials[use, level, FIXED] + dials[use, level, LEAK] * rates[at, 2] + dials[use, level, NOISE] * rates[at, 3]


@njit(cache=True, nogil=True)
def weigh(terms: Terms, rows: np.ndarray, dials: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The starts, nodes and values of the terms in `rows`, under `dials` of shape (rows, levels, DIALS)."""
    starts = np.zeros(len(rows) + 1, np.int64)
    for use in range(len(rows)):
        starts[use + 1] = starts[use] + terms.starts[rows[use] + 1] - terms.starts[rows[use]]
    node, value = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for use in range(len(rows)):
        for out in range(starts[use], starts[use + 1]):
            at = out - starts[use] + terms.starts[rows[use]]
            doubt = _doubt(terms.rates, at, dials, use, terms.level[at])
            ratio = (terms.rates[at, 0] + doubt) / (terms.rates[at, 1] + doubt)
            node[out], value[out] = terms.node[at], dials[use, terms.level[at], EXPONENT] * np.log(ratio)
    return starts, node, value


@njit(cache=True, nogil=True)
def dial_gradients(
    terms: Terms, rows: np.ndarray, dials: np.ndarray, value: np.ndarray, slope: np.ndarray
) -> np.ndarray:
    """The gradient by the logarithms of the dials, from `weigh`'s values and the gradient by those."""
    gradient, out = np.zeros_like(dials), 0
    for use in range(len(rows)):
        for at in range(terms.starts[rows[use]], terms.starts[rows[use] + 1]):
            level = terms.level[at]
            doubt = _doubt(terms.rates, at, dials, use, level)
            by_doubt = 1 / (terms.rates[at, 0] + doubt) - 1 / (terms.rates[at, 1] + doubt)
            by_doubt *= slope[out] * dials[use, level, EXPONENT]
            gradient[use, level, EXPONENT] += slope[out] * value[out]
            gradient[use, level, FIXED] += by_doubt * dials[use, level, FIXED]
            gradient[use, level, LEAK] += by_doubt * dials[use, level, LEAK] * terms.rates[at, 2]
            gradient[use, level, NOISE] += by_doubt * dials[use, level, NOISE] * terms.rates[at, 3]
            out += 1
    return gradient
