"""Log densities of the two kinds of component. Leading dimensions broadcast."""

import math

import torch
from torch import Tensor

_LOG_TAU = math.log(math.tau)


def log_gaussian(point: Tensor, mean: Tensor, scale: Tensor, correlation: Tensor) -> Tensor:
    """The correlated bivariate Gaussian. `point`, `mean` and `scale` end in a dimension of 2.

    With z = (point − mean) / scale: −log(2π σ₁ σ₂ √(1 − ρ²)) − (z₁² + z₂² − 2ρ z₁ z₂) / (2 (1 − ρ²)).
    """
    first, second = ((point - mean) / scale).unbind(-1)
    free = 1 - correlation**2
    square = first**2 + (second - correlation * first) ** 2 / free
    return -(square + free.log()) / 2 - scale.log().sum(-1) - _LOG_TAU


def log_von_mises_fisher(point: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
    """The density on the unit sphere. `point` and `mean` are unit vectors, and the concentration κ is 1 / scale².

    log κ − log(2π (1 − exp(−2κ))) − κ |point − mean|² / 2. The usual form has 1 − cos in place of half the squared
    chord, and in float32 that is 0 at 1 km.
    """
    kappa = scale**-2
    return kappa.log() - torch.log(-torch.expm1(-2 * kappa)) - _LOG_TAU - kappa * ((point - mean) ** 2).sum(-1) / 2
