"""Modified Adsorption (Talukdar and Crammer, ECML 2009): labels spread over a graph from its seeds."""

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from locant.ragged import row_numbers

_LABELS_AT_ONCE = 64  # labels spread independently, so memory need hold only a few for every node
_MOST_ROUNDS = 200
_TOLERANCE = 1e-5
_NEGLIGIBLE = 1e-3  # of a node's best score


def walk_probabilities(edges: csr_array, seeded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities that a random walk continues from each node, and that it stops there with the seed's label."""
    row = row_numbers(edges.indptr)
    step = edges.data / np.bincount(row, edges.data, len(seeded))[row]
    entropy = np.maximum(np.bincount(row, -step * np.log(step), len(seeded)), 0)
    carry_on = np.log(2) / np.log(2 + np.exp(entropy))
    inject = seeded * (1 - carry_on) * np.sqrt(entropy)
    # A seed with one neighbour, as every dongle is, has no entropy and would never inject its label.
    lone = seeded & (np.diff(edges.indptr) <= 1)
    carry_on[lone], inject[lone] = 0.01, 0.99
    total = np.maximum(carry_on + inject, 1)
    return carry_on / total, inject / total


def adsorb(edges: csr_array, seeds: csr_array, mu1: float, mu2: float, mu3: float, wanted: np.ndarray) -> csr_array:
    """The label scores of the `wanted` nodes, from symmetric edge weights and seed labels (nodes, labels).

    Solves (μ1 S + μ2 L + μ3 I) Y = μ1 S seeds by Jacobi's method, where S holds the injection probabilities and L is
    the Laplacian of the edges, each scaled by its two ends' probabilities of continuing. The dummy label has a column
    of its own that changes no other, and is left out.
    """
    carry_on, inject = walk_probabilities(edges, np.diff(seeds.indptr) > 0)
    pull = mu2 * (diags_array(carry_on) @ edges + edges @ diags_array(carry_on))
    inverse = diags_array(1 / np.maximum(mu1 * inject + pull.sum(axis=1) + mu3, 1e-12))
    spread = csr_array(inverse @ pull, dtype=np.float32)
    injected = (inverse @ diags_array(mu1 * inject) @ seeds).astype(np.float32).tocsc()
    blocks, best = [], np.zeros((len(wanted), 1), np.float32)
    for first in range(0, seeds.shape[1], _LABELS_AT_ONCE):
        scores = source = injected[:, first : first + _LABELS_AT_ONCE].toarray(order="C")
        for _ in range(_MOST_ROUNDS):
            scores, before = source + spread @ scores, scores
            if (scores - before).max() < _TOLERANCE:  # scores only ever rise
                break
        scores = scores[wanted]
        best = np.maximum(best, scores.max(axis=1, keepdims=True))
        blocks.append(csr_array(scores * (scores >= _NEGLIGIBLE * best)))
    return hstack(blocks, "csr")
