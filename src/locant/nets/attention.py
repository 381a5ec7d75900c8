"""Attention over groups of unequal size."""

import numpy as np
import torch
from torch import nn

from locant.nets.padding import pad_rows


class Attention(nn.Module):
    """Equations 5 to 7 of Miura et al.: m = Σ α g, where α is the softmax within each group of vᵀ tanh(W g + b).

    Takes rows g, shape (items, size), and the group of each. Gives m, shape (groups, size), and α, shape (items,).
    What is absent has no row, so nothing needs a mask. An empty group gives zeros.
    """

    def __init__(self, size: int, context: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(size, context)
        self.context = nn.Linear(context, 1, bias=False)

    def forward(self, items: torch.Tensor, group: np.ndarray, groups: int) -> tuple[torch.Tensor, torch.Tensor]:
        # tanh(x) = 2 σ(2 x) - 1, which is quicker, and the softmax ignores the constant.
        hidden = nn.functional.linear(pad_rows(items), 2 * self.hidden.weight, 2 * self.hidden.bias).sigmoid_()
        scores = 2 * self.context(hidden)[: len(items), 0].float()
        index = torch.from_numpy(group).to(items.device)
        top = scores.new_zeros(groups).scatter_reduce_(0, index, scores.detach(), "amax", include_self=False)
        odds = (scores - top[index]).exp()
        weights = odds / odds.new_zeros(groups).index_add(0, index, odds).index_select(0, index)
        if torch.is_grad_enabled():
            return weights.new_zeros(groups, items.shape[1]).index_add_(0, index, items * weights[:, None]), weights
        # The same sum with no large temporary. Its gradient would be the slower one.
        order = index.argsort(stable=True)
        starts, shares = torch.searchsorted(index[order], torch.arange(groups).to(index)), weights[order].to(items)
        return nn.functional.embedding_bag(order, items, starts, mode="sum", per_sample_weights=shares).float(), weights
