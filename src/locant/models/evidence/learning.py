"""The loss of weighed evidence, as something torch can differentiate."""

from dataclasses import dataclass

import numpy as np
import torch

from locant.models.evidence.posterior import Scores, loss_and_slopes
from locant.models.evidence.prior import Homes, Prior
from locant.models.evidence.terms import Terms, dial_gradients, weigh

# By depth. The exact place is mostly luck, so the clusters around it count for more.
EMPHASIS = np.array([0, 0, 0, 0, 0, 0.3, 0.3, 0.25, 0.15])


@dataclass(frozen=True)
class Uses:
    """Subject i uses the `rows` of `terms` from `starts[i]` up to `starts[i + 1]`."""

    starts: np.ndarray
    terms: Terms
    rows: np.ndarray
    log_dials: torch.Tensor


def weighed(uses: Uses) -> tuple[np.ndarray, Scores]:
    dials = uses.log_dials.detach().exp().numpy()
    starts, node, value = weigh(uses.terms, uses.rows, dials)
    return dials, Scores(starts[uses.starts], node, value)


def mean_loss(prior: Prior, homes: Homes, leaf: np.ndarray, named: Uses, counted: Uses) -> torch.Tensor:
    """The value and gradient come from compiled loops, and are grafted onto the graph of the dials."""
    (named_dials, named_scores), (counted_dials, counted_scores) = weighed(named), weighed(counted)
    losses, *slopes = loss_and_slopes(prior, named_scores, counted_scores, homes, leaf, EMPHASIS)
    loss = torch.tensor(losses.sum())
    if torch.is_grad_enabled():
        parts = zip((named, counted), (named_dials, counted_dials), (named_scores, counted_scores), slopes, strict=True)
        for uses, dials, scores, slope in parts:
            gradient = torch.from_numpy(dial_gradients(uses.terms, uses.rows, dials, scores.value, slope))
            linear = (uses.log_dials * gradient).sum()
            loss = loss + (linear - linear.detach())
    return loss / len(leaf)
