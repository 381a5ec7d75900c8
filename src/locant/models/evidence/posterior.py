"""The posterior over the tree: a place's prior times the exponential of the scores on its path.

It is exact, and costs only as much as the evidence touches, because a subtree with no score keeps its prior shape.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from locant.geo.tree import DEPTH
from locant.models.evidence.prior import Homes, Prior, chance_without, mark
from locant.models.evidence.scratch import scratch
from locant.ragged import starts_of

# A node with less probability than this, by depth, is one site of the belief rather than many.
_OPENED = np.array([0, 1e-3, 3e-3, 4e-3, 6e-3, 1e-2, 1.5e-2, 2e-2, np.inf])
_NEGLIGIBLE = 1e-5
_ROUNDING = 1e-13
# What is kept of each touched node. The mean lift of the places under it is INNER * exp(SCALE).
_SCORE, _CHANCE, _TOUCHED, _INNER, _SCALE, _MASS, _TARGET = range(7)


class Scores(NamedTuple):
    """Values to add to nodes, by subject. A node may be listed many times."""

    starts: np.ndarray
    node: np.ndarray
    value: np.ndarray


class _Work(NamedTuple):
    slot: np.ndarray  # by node: its row in the two below, counted from 1
    node: np.ndarray
    figures: np.ndarray
    own: np.ndarray


@contextmanager
def _work_for(prior: Prior) -> Iterator[_Work]:
    nodes = len(prior.parent)
    with scratch(nodes) as (floats, slot):
        yield _Work(slot, np.empty(nodes + 1, np.int32), np.empty((nodes + 1, 7)), floats[0])


def no_scores(subjects: int) -> Scores:
    return Scores(np.zeros(subjects + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))


def spread_out(
    prior: Prior, named: Scores, counted: Scores, homes: Homes, mass: np.ndarray, coarseness: float = 1
) -> Scores:
    """Each subject's belief, as nodes with weights that sum to its `mass`. A small mass is told in less detail."""
    subjects, limits = len(mass), (_OPENED * coarseness, _NEGLIGIBLE * coarseness)
    lengths, nodes, weights, done = np.zeros(subjects, np.int64), [np.zeros(0, np.int32)], [np.zeros(0, np.float32)], 0
    while done < subjects:
        room = len(prior.parent) + 500 * (subjects - done)
        node, weight = np.empty(room, np.int32), np.empty(room, np.float32)
        with _work_for(prior) as work:
            done, used = _spread_out(prior, named, counted, homes, mass, work, limits, done, lengths, node, weight)
        nodes.append(node[:used])
        weights.append(weight[:used])
    return Scores(starts_of(lengths), np.concatenate(nodes), np.concatenate(weights))


def log_likelihoods(prior: Prior, scores: Scores, homes: Homes) -> np.ndarray:
    """How likely each subject's evidence is among people spread as `prior` says, up to a constant of its own."""
    with _work_for(prior) as work:
        return _likelihoods(prior, scores, no_scores(len(scores.starts) - 1), homes, work)


def loss_and_slopes(
    prior: Prior, named: Scores, counted: Scores, homes: Homes, leaf: np.ndarray, emphasis: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each subject's loss, and its gradient by the values of `named` and of `counted`.

    The loss is the sum over depths of `-emphasis[depth] * log P(the true node of that depth)`.
    """
    with _work_for(prior) as work:
        return _loss_and_slopes(prior, named, counted, homes, work, leaf, emphasis)


@njit(cache=True, inline="always")
def _touch(prior: Prior, work: _Work, node: Any, count: int) -> int:
    """Give the node and its ancestors rows, each after its parent's."""
    missing, above = 0, node
    while work.slot[above] == 0:
        missing, above = missing + 1, prior.parent[above]
    for row in range(count + missing, count, -1):
        work.slot[node], work.node[row] = row, node
        work.figures[row, _SCORE] = work.figures[row, _TOUCHED] = work.figures[row, _INNER] = 0
        node = prior.parent[node]
    return count + missing


@njit(cache=True, inline="always")
def _add(figures: np.ndarray, row: int, amount: float, scale: float) -> None:
    """Add `amount * exp(scale)` to a node's lift. Long timelines give scores whose exponential no float holds."""
    if figures[row, _INNER] == 0:
        figures[row, _INNER], figures[row, _SCALE] = amount, scale
    elif scale > figures[row, _SCALE]:
        figures[row, _INNER] = figures[row, _INNER] * np.exp(figures[row, _SCALE] - scale) + amount
        figures[row, _SCALE] = scale
    else:
        figures[row, _INNER] += amount * np.exp(scale - figures[row, _SCALE])


@njit(cache=True, nogil=True)
def _infer(
    prior: Prior, named: Scores, counted: Scores, homes: Homes, work: _Work, subject: int, leaf: np.int64
) -> int:
    """Fill in the mass of every node that the subject's scores, or `leaf`, touch. Returns how many there are."""
    figures, count = work.figures, 1
    mark(work.own, prior.parent, homes.leaf, homes.weight, homes.starts[subject], homes.starts[subject + 1], True)
    work.slot[0], work.node[1] = 1, 0
    figures[1] = 0
    for scores in (named, counted):
        for item in range(scores.starts[subject], scores.starts[subject + 1]):
            count = _touch(prior, work, scores.node[item], count)
            figures[work.slot[scores.node[item]], _SCORE] += scores.value[item]
    count = _touch(prior, work, leaf, count)

    for row in range(count, 0, -1):
        if 1 - figures[row, _TOUCHED] > _ROUNDING:
            _add(figures, row, 1 - figures[row, _TOUCHED], 0.0)
        if row > 1:
            above = work.slot[prior.parent[work.node[row]]]
            chance = chance_without(prior, work.own, work.node[row])
            figures[above, _TOUCHED] += chance
            figures[row, _CHANCE] = chance * figures[row, _INNER]
            _add(figures, above, figures[row, _CHANCE], figures[row, _SCORE] + figures[row, _SCALE])
    figures[1, _MASS] = 1
    for row in range(2, count + 1):
        above = work.slot[prior.parent[work.node[row]]]
        lift = np.exp(figures[row, _SCORE] + figures[row, _SCALE] - figures[above, _SCALE])
        figures[row, _CHANCE] *= lift / figures[above, _INNER]
        figures[row, _MASS] = figures[above, _MASS] * figures[row, _CHANCE]
    return count


@njit(cache=True, nogil=True)
def _wipe(prior: Prior, homes: Homes, work: _Work, subject: int, count: int) -> None:
    mark(work.own, prior.parent, homes.leaf, homes.weight, homes.starts[subject], homes.starts[subject + 1], False)
    for row in range(1, count + 1):
        work.slot[work.node[row]] = 0


@njit(cache=True, nogil=True)
def _likelihoods(prior: Prior, named: Scores, counted: Scores, homes: Homes, work: _Work) -> np.ndarray:
    found = np.empty(len(named.starts) - 1)
    for subject in range(len(found)):
        count = _infer(prior, named, counted, homes, work, subject, np.int64(0))
        found[subject] = np.log(work.figures[1, _INNER]) + work.figures[1, _SCALE] + work.figures[1, _SCORE]
        _wipe(prior, homes, work, subject, count)
    return found


@njit(cache=True, nogil=True)
def _spread_out(
    prior: Prior,
    named: Scores,
    counted: Scores,
    homes: Homes,
    masses: np.ndarray,
    work: _Work,
    limits: tuple[np.ndarray, float],
    subject: int,
    lengths: np.ndarray,
    site: np.ndarray,
    weight: np.ndarray,
) -> tuple[int, int]:
    """Go on from `subject` while there is room for the largest possible belief."""
    waiting, waiting_mass, used = np.empty(len(prior.parent), np.int32), np.empty(len(prior.parent)), 0
    opened, negligible = limits
    while subject < len(lengths) and used + len(prior.parent) <= len(site):
        if masses[subject] == 0:
            subject += 1
            continue
        count = _infer(prior, named, counted, homes, work, subject, np.int64(0))
        waiting[0], waiting_mass[0], pending, first, total = 0, 1.0, 1, used, 0.0
        while pending:
            pending -= 1
            node, mass = waiting[pending], waiting_mass[pending]
            untouched, row = mass, work.slot[node]
            if row:
                untouched *= np.exp(min(-work.figures[row, _SCALE], 0.0)) / work.figures[row, _INNER]
            for child in range(prior.children[node], prior.children[node + 1]):
                row = work.slot[child]
                share = work.figures[row, _MASS] if row else untouched * chance_without(prior, work.own, child)
                if share * masses[subject] >= opened[prior.depth[child]]:
                    waiting[pending], waiting_mass[pending], pending = child, share, pending + 1
                elif share * masses[subject] >= negligible:
                    site[used], weight[used], used, total = child, share, used + 1, total + share
        weight[first:used] *= np.float32(masses[subject] / total)
        _wipe(prior, homes, work, subject, count)
        lengths[subject], subject = used - first, subject + 1
    return subject, used


@njit(cache=True, nogil=True)
def _loss_and_slopes(
    prior: Prior, named: Scores, counted: Scores, homes: Homes, work: _Work, leaf: np.ndarray, emphasis: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    figures, loss = work.figures, np.zeros(len(leaf))
    slopes = np.empty_like(named.value), np.empty_like(counted.value)
    path = np.zeros(DEPTH + 1, np.int64)
    for subject in range(len(leaf)):
        count = _infer(prior, named, counted, homes, work, subject, np.int64(leaf[subject]))
        node = leaf[subject]
        for depth in range(DEPTH, 0, -1):
            path[depth], node = node, prior.parent[node]
            loss[subject] -= emphasis[depth] * np.log(max(figures[work.slot[path[depth]], _MASS], 1e-300))
        # The target is the posterior given the true node of each depth, mixed by emphasis.
        figures[1, _TARGET] = 0
        for row in range(2, count + 1):
            node = work.node[row]
            figures[row, _TARGET] = figures[work.slot[prior.parent[node]], _TARGET] * figures[row, _CHANCE]
            if path[prior.depth[node]] == node:
                figures[row, _TARGET] += emphasis[prior.depth[node]]
        deeper = 0.0
        for depth in range(DEPTH, -1, -1):
            figures[work.slot[path[depth]], _TARGET] += deeper
            deeper += emphasis[depth]
        for which, scores in enumerate((named, counted)):
            for item in range(scores.starts[subject], scores.starts[subject + 1]):
                row = work.slot[scores.node[item]]
                slopes[which][item] = deeper * figures[row, _MASS] - figures[row, _TARGET]
        _wipe(prior, homes, work, subject, count)
    return loss, slopes[0], slopes[1]
