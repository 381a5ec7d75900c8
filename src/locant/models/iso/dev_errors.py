"""What a model's errors on dev are used for: choosing among candidates, and standing in for a density."""

import numpy as np

from locant.geo.distance import Points, km

# Errors below this are all about equally good. With less, exact hits on one much-used point would outweigh the rest.
_NEAR_KM = 50.0
_QUANTILES = (np.arange(8) + 0.5) / 8


def typical_error_km(answers: Points, truth: Points) -> float:
    """About the geometric mean. It moves with the median, and is far less noisy on a small dev set."""
    return float(np.exp(np.log(km(answers, truth) + _NEAR_KM).mean()) - _NEAR_KM)


def error_quantiles_km(answers: Points, truth: Points) -> np.ndarray:
    """The errors that `MixtureBelief.around` takes."""
    return np.maximum(np.quantile(km(answers, truth), _QUANTILES), 1.0)
