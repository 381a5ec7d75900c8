"""Second-order LINE (Tang et al., WWW 2015): users with the same neighbours get like vectors."""

import numpy as np
from numba import njit

_RATE = 0.025
_NEGATIVES = 5
_SAMPLES_AT_ONCE = 500_000


def line_vectors(edges: np.ndarray, nodes: int, size: int, samples: int, seed: int) -> np.ndarray:
    """Unit vectors (nodes, size), from undirected edges (edges, 2) and the settings of the paper's appendix A.1."""
    generator = np.random.default_rng(seed)
    vectors = (generator.random((nodes, size), np.float32) - 0.5) / np.float32(size)
    contexts = np.zeros_like(vectors)
    both_ways = np.concatenate([edges, edges[:, ::-1]]).astype(np.int64)
    # Negatives are drawn from a table that lists each node in proportion to its degree to the power 3/4.
    noise = np.repeat(np.arange(nodes), np.rint(4 * np.bincount(edges.ravel(), minlength=nodes) ** 0.75).astype(int))
    for done in range(0, samples if len(edges) else 0, _SAMPLES_AT_ONCE):
        count = min(_SAMPLES_AT_ONCE, samples - done)
        drawn = np.column_stack([generator.choice(both_ways, count), generator.choice(noise, (count, _NEGATIVES))])
        _descend(vectors, contexts, drawn, _RATE * np.maximum(1 - (done + np.arange(count)) / samples, 1e-4))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@njit(cache=True, nogil=True, fastmath=True)
def _descend(vectors: np.ndarray, contexts: np.ndarray, drawn: np.ndarray, rates: np.ndarray) -> None:
    """Each row of `drawn` is a node, one of its neighbours, and the negatives."""
    size = vectors.shape[1]
    change = np.zeros(size, np.float32)
    for sample in range(len(drawn)):
        vector = vectors[drawn[sample, 0]]
        for column in range(1, drawn.shape[1]):
            context, product = contexts[drawn[sample, column]], np.float32(0)
            for k in range(size):
                product += vector[k] * context[k]
            step = np.float32(rates[sample] * ((column == 1) - 1 / (1 + np.exp(min(-float(product), 20.0)))))
            for k in range(size):
                change[k] += step * context[k]
            for k in range(size):
                context[k] += step * vector[k]
        for k in range(size):
            vector[k] += change[k]
            change[k] = 0
