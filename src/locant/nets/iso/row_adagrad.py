"""An optimiser for embeddings that touches only the rows in the batch."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn
from torch.optim import Optimizer


class RowAdagrad(Optimizer):
    """Adagrad with one accumulator for each row, for sparse gradients.

    The accumulators start at `damping`, so a rare word takes small steps, where Adam would give it full ones.
    """

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, damping: float) -> None:
        super().__init__(parameters, {"lr": lr, "damping": damping})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if not self.state[weight]:
                    self.state[weight]["squares"] = weight.new_full((len(weight),), group["damping"])
                # A row may come more than once. Adding each in turn is much quicker than merging them first.
                squares, rows, gradient = (
                    self.state[weight]["squares"],
                    weight.grad._indices()[0],
                    weight.grad._values(),
                )
                squares.index_add_(0, rows, torch.linalg.vector_norm(gradient, dim=1) ** 2)
                weight.index_add_(0, rows, gradient.mul_(-group["lr"] * squares[rows, None].rsqrt()))
