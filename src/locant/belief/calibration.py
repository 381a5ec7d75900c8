"""Turn a belief's own idea of its error into `p161` and `radius90_km` that hold on subjects it has not seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from locant.belief.rings import HIT_RING, RINGS_KM

COVERAGE = 0.9
_CLIP = 1e-3
# Precision of the pull towards "the belief is right as it is", for the intercept and each slope.
_PULL = np.array([0.02, 4.0, 4.0, 10.0])
_IDENTITY = np.array([0.0, 1.0, 0.0, 0.0])


@dataclass(frozen=True)
class Calibration:
    """A logistic regression for each ring, of "the truth is inside" on the belief's mass there and within 161 km.

    Both figures are read off that one corrected curve, so they agree with each other. `level` is the height at
    which the curve gave radii that held the truth 90% of the time.
    """

    weights: np.ndarray  # (rings, 4)
    level: float

    @classmethod
    def identity(cls) -> Self:
        return cls(np.tile(_IDENTITY, (len(RINGS_KM), 1)), COVERAGE)

    @classmethod
    def fit(cls, mass: np.ndarray, error_km: np.ndarray) -> Self:
        """From `Belief.mass_within_rings` and the true errors of held-out subjects."""
        features = _features(mass)
        weights = np.stack([_logistic(features[:, :, ring].T, error_km <= edge) for ring, edge in enumerate(RINGS_KM)])
        curve = cls(weights, COVERAGE)._curve(mass)
        low, high = 0.5, 0.999
        for _ in range(20):
            level = (low + high) / 2
            held = (error_km <= _radius(curve, level)).sum()
            # One more than were seen, as in conformal prediction: a small sample must not promise too much.
            low, high = (low, level) if held >= COVERAGE * (len(error_km) + 1) else (level, high)
        return cls(weights, high)

    def apply(self, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`p161` and `radius90_km`."""
        curve = self._curve(mass)
        p161, radius = curve[:, HIT_RING], _radius(curve, self.level)
        edge = RINGS_KM[HIT_RING]
        return p161, np.where(p161 >= max(COVERAGE, self.level), np.minimum(radius, edge), radius)

    def _curve(self, mass: np.ndarray) -> np.ndarray:
        curve = _sigmoid(np.einsum("fsr,rf->sr", _features(mass), self.weights))
        curve[:, -1] = 1
        # The regressions know nothing of each other, so make the curve rise, outwards from the ring that matters most.
        curve[:, HIT_RING:] = np.maximum.accumulate(curve[:, HIT_RING:], axis=1)
        curve[:, HIT_RING::-1] = np.minimum.accumulate(curve[:, HIT_RING::-1], axis=1)
        return curve


def _features(mass: np.ndarray) -> np.ndarray:
    """Shape (4, subjects, rings)."""
    odds = np.log((mass + _CLIP) / (1 - mass + _CLIP))
    # The slope may change for very sure beliefs: however much the evidence agrees, some people are travelling.
    return np.stack([np.ones_like(odds), odds, odds[:, HIT_RING, None] - odds, np.maximum(odds - 1, 0)])


def _sigmoid(odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(odds / 2)) / 2


def _logistic(features: np.ndarray, inside: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, pull = features @ weights, _PULL * (weights - _IDENTITY)
        value = (np.logaddexp(0, odds) - inside * odds).sum() + pull @ (weights - _IDENTITY) / 2
        return value, features.T @ (_sigmoid(odds) - inside) + pull

    return minimize(loss, _IDENTITY, jac=True, method="BFGS").x


def _radius(curve: np.ndarray, level: float) -> np.ndarray:
    """Where each curve reaches `level`, interpolated in log distance."""
    rows, outer = np.arange(len(curve)), (curve >= level).argmax(axis=1)
    inner = np.maximum(outer - 1, 0)
    rise = np.maximum(curve[rows, outer] - curve[rows, inner], 1e-12)
    share = np.clip((level - curve[rows, inner]) / rise, 0, 1)
    return RINGS_KM[inner] * (RINGS_KM[outer] / RINGS_KM[inner]) ** share
