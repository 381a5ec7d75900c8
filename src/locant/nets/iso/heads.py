"""The heads. Each reads the output of one linear layer, `outputs` wide, as a point or as a mixture."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from locant.nets.iso.densities import log_gaussian, log_von_mises_fisher

_MOST_CORRELATION = 0.99  # at 1 a component is a line, and dodges the floor under its scales
_SOFTPLUS_OF_ONE = 0.5413


class Components(NamedTuple):
    """The parameters of a batch of mixtures. Shapes begin with (subjects, components)."""

    log_weight: Tensor
    mean: Tensor
    scale: Tensor
    correlation: Tensor


class PointHead(nn.Module):
    """Regression, with the l1 loss (`power` 1) or the l2 loss (`power` 2)."""

    outputs = 2

    def __init__(self, power: int) -> None:
        super().__init__()
        self.power = power

    def forward(self, raw: Tensor) -> Tensor:
        return raw

    def loss(self, raw: Tensor, truth: Tensor) -> Tensor:
        return ((raw - truth).abs() ** self.power).sum(dim=1).mean()


class MixtureHead(nn.Module):
    """What the two mixtures share: an output of 0 is a clustering of the training points.

    Each component moves and widens in units of its own cluster's size, so one learning rate suits a component on
    a town and one on a continent.
    """

    outputs: int
    share: Tensor
    centre: Tensor
    size: Tensor
    floor: Tensor

    def __init__(self, share: Tensor, centre: Tensor, size: Tensor, floor: Tensor) -> None:
        """Shapes (components), (components, axes), (components), and a scalar under every scale."""
        super().__init__()
        for name, value in {"share": share, "centre": centre, "size": size, "floor": floor}.items():
            self.register_buffer(name, value)

    def log_densities(self, parts: Components, point: Tensor) -> Tensor:
        raise NotImplementedError

    def loss(self, raw: Tensor, truth: Tensor) -> Tensor:
        """The negative log-likelihood."""
        parts = self(raw)
        return -torch.logsumexp(parts.log_weight + self.log_densities(parts, truth[:, None]), dim=1).mean()

    def _split(self, raw: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The log weights, the means, and the outputs that remain, with components before axes."""
        raw, axes = raw.view(len(raw), -1, len(self.share)), self.centre.shape[1]
        log_weight = torch.log_softmax(raw[:, 0] + self.share.log(), dim=1)
        mean = self.centre.T + raw[:, 1 : 1 + axes] * self.size
        return log_weight, mean.mT, raw[:, 1 + axes :]

    def _scale(self, raw: Tensor) -> Tensor:
        return self.floor + self.size * functional.softplus(raw + _SOFTPLUS_OF_ONE)


class PlaneHead(MixtureHead):
    """Correlated Gaussians: a weight (softmax), two means, two scales (softplus) and a correlation (softsign)."""

    @property
    def outputs(self) -> int:  # type: ignore[override]
        return 6 * len(self.share)

    def forward(self, raw: Tensor) -> Components:
        log_weight, mean, rest = self._split(raw)
        correlation = _MOST_CORRELATION * functional.softsign(rest[:, 2])
        return Components(log_weight, mean, self._scale(rest[:, :2]).mT, correlation)

    def log_densities(self, parts: Components, point: Tensor) -> Tensor:
        return log_gaussian(point, parts.mean, parts.scale, parts.correlation)


class SphereHead(MixtureHead):
    """Von Mises-Fisher densities: a weight, a direction and a scale in radians."""

    @property
    def outputs(self) -> int:  # type: ignore[override]
        return 5 * len(self.share)

    def forward(self, raw: Tensor) -> Components:
        log_weight, mean, rest = self._split(raw)
        scale = self._scale(rest[:, 0])
        return Components(log_weight, mean * (mean * mean).sum(dim=2, keepdim=True).rsqrt(), scale, 0 * scale)

    def log_densities(self, parts: Components, point: Tensor) -> Tensor:
        return log_von_mises_fisher(point, parts.mean, parts.scale)
