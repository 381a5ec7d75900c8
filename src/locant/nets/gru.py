"""A bidirectional GRU over texts of unequal length, with no padding to the longest."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import PackedSequence

from locant.nets.padding import linear, padded
from locant.ragged import row_numbers, starts_of


class BiGRU(nn.Module):
    """Equations 1 to 4 of Miura et al., in the form of `torch.nn.GRU`: the reset gate follows the matrix product.

    Text i is `words[ids[starts[i]:starts[i + 1]]]`, and has at least one token. The result has a row for each of
    `ids`: the forward state and then the backward one.
    """

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, units, bidirectional=True)

    def forward(self, words: torch.Tensor, ids: np.ndarray, starts: np.ndarray) -> torch.Tensor:
        if words.is_cuda:
            return self.by_torch(words, ids, starts)
        # Each distinct word goes through the input weights once. Row 2 w + d is for word w in direction d.
        table = linear(words, self._both("weight_ih").flatten(0, 1), self._both("bias_ih").flatten())
        table = table.float().view(2 * len(words), -1)
        dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        recurrent = self._both("weight_hh").to(dtype), self._both("bias_hh").to(dtype)
        return _Recurrence.apply(table, *recurrent, _Steps(ids, starts), torch.is_grad_enabled())

    def by_torch(self, words: torch.Tensor, ids: np.ndarray, starts: np.ndarray) -> torch.Tensor:
        """The same through `torch.nn.GRU`, which on a GPU is one call to cuDNN."""
        active, rank, position = _by_length(starts)
        slot = starts_of(active)[position] + rank
        packed = words[torch.from_numpy(ids[np.argsort(slot)]).to(words.device)]
        states = self.gru(PackedSequence(packed, torch.from_numpy(active)))[0].data
        return states[torch.from_numpy(slot).to(words.device)]

    def _both(self, name: str) -> torch.Tensor:
        return torch.stack([getattr(self.gru, f"{name}_l0"), getattr(self.gru, f"{name}_l0_reverse")])


def _by_length(starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How many texts are running at each step; and for each token, its text's rank by length, and its position."""
    lengths, text = np.diff(starts), row_numbers(starts)
    rank = np.empty(len(lengths), np.int64)
    rank[np.argsort(-lengths, kind="stable")] = np.arange(len(lengths))
    position = np.arange(len(text)) - starts[text]
    return np.bincount(position), rank[text], position


class _Steps:
    """Lays tokens out in slots: step by step, within a step by direction, and then longest text first."""

    def __init__(self, ids: np.ndarray, starts: np.ndarray) -> None:
        active, rank, position = _by_length(starts)
        rows = np.array([padded(count) for count in active.tolist()])
        first = starts_of(2 * rows)
        from_end = np.repeat(np.diff(starts), np.diff(starts)) - 1 - position
        slot = np.column_stack([first[position] + rank, first[from_end] + rows[from_end] + rank]).ravel()
        table_row, token = np.zeros(first[-1], np.int64), np.full(first[-1], len(slot))
        table_row[slot] = (2 * ids[:, None] + np.arange(2)).ravel()
        token[slot] = np.arange(len(slot))

        self.sizes: list[int] = (2 * rows).tolist()
        self.slot = torch.from_numpy(slot)  # of each token and direction
        self.tokens = torch.from_numpy(token).split(self.sizes)  # its inverse; padding points one past the end
        self.table_rows = torch.from_numpy(table_row).split(self.sizes)


class _Recurrence(torch.autograd.Function):
    """Both directions in one batched product. Only the products are in the weights' type; the gates are float32."""

    @staticmethod
    def forward(
        ctx: Any, table: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, steps: _Steps, learning: bool
    ) -> torch.Tensor:
        units = weight.shape[2]
        transposed, bias = weight.mT.contiguous(), bias[:, None].float()
        states = weight.new_empty(sum(steps.sizes), units)
        state = table.new_zeros(2, steps.sizes[0] // 2, units)
        rounded = state.to(weight.dtype)
        ctx.steps, ctx.weight, ctx.table_shape, ctx.kept = steps, weight, table.shape, []
        for table_rows, output in zip(steps.table_rows, states.split(steps.sizes), strict=True):
            rows = len(output) // 2
            state, rounded = state[:, :rows], rounded[:, :rows].contiguous()
            inputs = table.index_select(0, table_rows).view(2, rows, -1)
            recurrent = torch.bmm(rounded, transposed).float().add_(bias)
            gates = torch.add(inputs[..., :-units], recurrent[..., :-units]).sigmoid_()
            candidate = torch.addcmul(inputs[..., -units:], gates[..., :units], recurrent[..., -units:])
            candidate.mul_(2).sigmoid_().mul_(2).sub_(1)  # tanh; torch's own is several times slower on some CPUs
            if learning:
                ctx.kept.append((state, rounded, recurrent[..., -units:], gates, candidate))
            state = torch.lerp(candidate, state, gates[..., units:])
            rounded = output.view(2, rows, units).copy_(state)
        return states.index_select(0, steps.slot).view(-1, 2 * units)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        weight, units = ctx.weight, ctx.weight.shape[2]
        gradient = torch.cat([gradient.reshape(-1, units), gradient.new_zeros(1, units)])
        d_table, d_weight, d_bias = torch.zeros(ctx.table_shape), torch.zeros(weight.shape), torch.zeros(2, 3 * units)
        carried = torch.zeros(2, 0, units)
        for table_rows, tokens in zip(ctx.steps.table_rows[::-1], ctx.steps.tokens[::-1], strict=True):
            before, rounded, recurrent, gates, candidate = ctx.kept.pop()
            d_state = gradient.index_select(0, tokens).view(2, -1, units).float()
            d_state[:, : carried.shape[1]] += carried
            carried = d_state * gates[..., units:]

            # Gradients of the three sums: first as the inputs see them, then as the recurrent product does.
            d_sums = torch.empty(2, d_state.shape[1], 3 * units)
            d_reset, d_update, d_candidate = d_sums.split(units, dim=2)
            torch.ops.aten.tanh_backward(d_state - carried, candidate, grad_input=d_candidate)
            torch.mul(d_candidate, recurrent, out=d_reset)
            torch.mul(d_state, before - candidate, out=d_update)
            torch.ops.aten.sigmoid_backward(d_sums[..., :-units], gates, grad_input=d_sums[..., :-units])
            d_table.index_add_(0, table_rows, d_sums.flatten(0, 1))
            d_candidate.mul_(gates[..., :units])
            d_bias += d_sums.sum(dim=1)
            d_product = d_sums.to(weight.dtype)
            d_weight += torch.bmm(d_product.mT, rounded)
            carried += torch.bmm(d_product, weight)
        return d_table, d_weight, d_bias, None, None
