"""Multinomial logistic regression on sparse rows, by stochastic gradient descent with an L1 or L2 penalty."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.special import softmax

_RATE = 3.0
_LEAST_STEPS = 5_000  # a few dozen examples need more passes than a corpus does


@dataclass(frozen=True)
class Logistic:
    weights: np.ndarray  # (features, classes), float32
    bias: np.ndarray

    @classmethod
    def fit(
        cls, rows: csr_array, labels: np.ndarray, classes: int, *, l1: float = 0, l2: float = 0, passes: int, seed: int
    ) -> Self:
        """Minimise the mean cross-entropy + `l1` Σ|w| + `l2` Σw² / 2. The bias has no penalty."""
        count, generator = len(labels), np.random.default_rng(seed)
        weights = np.zeros((rows.shape[1], classes), np.float32)
        bias = np.log((np.bincount(labels, minlength=classes) + 0.5) / count).astype(np.float32)
        # A weight is penalised only when its feature is met, by that much more the rarer the feature is.
        rarity = (count / np.maximum(np.bincount(rows.indices, minlength=rows.shape[1]), 1)).astype(np.float32)
        squares = np.full(rows.shape[1] + 1, 1e-2, np.float32)
        passes = max(passes, _LEAST_STEPS // count)
        for done in range(passes):
            order, rate = generator.permutation(count), _RATE * (1 - done / passes)
            matrix = rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data
            _descend(*matrix, labels, order, weights, bias, squares, rarity, rate, l1, l2)
        return cls(weights, bias)

    def probabilities(self, rows: csr_array) -> np.ndarray:
        return softmax(rows @ self.weights + self.bias, axis=1)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """For storage, without the zeros."""
        sparse = csr_array(self.weights)
        parts = {"values": sparse.data, "classes": sparse.indices, "starts": sparse.indptr, "bias": self.bias}
        return {f"{name}.{part}": array for part, array in parts.items()}

    @classmethod
    def restore(cls, arrays: dict[str, np.ndarray], name: str) -> Self:
        values, classes, starts, bias = (arrays[f"{name}.{part}"] for part in ("values", "classes", "starts", "bias"))
        return cls(csr_array((values, classes, starts), (len(starts) - 1, len(bias))).toarray(), bias)


@njit(cache=True, nogil=True, fastmath=True)
def _descend(
    starts: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    squares: np.ndarray,
    rarity: np.ndarray,
    rate: float,
    l1: float,
    l2: float,
) -> None:
    """One pass of proximal AdaGrad. `squares` sums the squared gradients of each feature, and lastly of the bias."""
    classes = len(bias)
    error = np.empty(classes, np.float32)
    for row in order:
        error[:] = bias
        for item in range(starts[row], starts[row + 1]):
            weight, value = weights[features[item]], values[item]
            for k in range(classes):
                error[k] += value * weight[k]
        _softmax(error)
        error[labels[row]] -= 1
        size = np.float32(0)
        for k in range(classes):
            size += error[k] * error[k]

        for item in range(starts[row], starts[row + 1]):
            feature = features[item]
            squares[feature] += values[item] ** 2 * size
            step = rate / np.sqrt(squares[feature])
            weight, pull = weights[feature], np.float32(step * values[item])
            cut, kept = np.float32(step * l1 * rarity[feature]), np.float32(1 / (1 + step * l2 * rarity[feature]))
            for k in range(classes):
                moved = weight[k] - pull * error[k]
                weight[k] = kept * (moved - min(max(moved, -cut), cut))
        squares[-1] += size
        pull = np.float32(rate / np.sqrt(squares[-1] + 100))
        for k in range(classes):
            bias[k] -= pull * error[k]


@njit(cache=True, fastmath=True, inline="always")
def _softmax(scores: np.ndarray) -> None:
    """In place, with exp(x) as (1 + x/n + x²/2n²)ⁿ for n = 256, which the compiler can vectorise."""
    top, total = scores[0], np.float32(0)
    for k in range(len(scores)):
        top = max(top, scores[k])
    for k in range(len(scores)):
        x = max(scores[k] - top, np.float32(-30)) * np.float32(1 / 256)
        power = np.float32(1) + x + np.float32(0.5) * x * x
        for _ in range(8):
            power *= power
        scores[k] = power
        total += power
    for k in range(len(scores)):
        scores[k] /= total
