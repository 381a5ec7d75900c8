"""The two encoders. Each turns a passage into a vector of `width` features."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from locant.nets.iso.passages import LONGEST, Passages
from locant.ragged import row_numbers

_ROW_STEP = 128  # oneDNN compiles a kernel for each shape of a product, so few shapes are faster


class Convolution(nn.Module):
    """Kim's encoder: filters over windows of word embeddings, the maximum over the windows, and ReLU.

        feature = relu(bias + max over t of Σₖ embedding[token[t + k]] · filter[k])

    A window starts at every token, and reads zeros past the end. The products `embedding · filter[k]` depend on the
    token alone, so each is computed once, as a row of a table, and a window is a sum of rows. A slot is one `k` of
    one window width; the table has a row for each token and slot, after a first token that is all zeros.
    """

    def __init__(self, dimensions: int, windows: tuple[int, ...], filters: int) -> None:
        super().__init__()
        self.windows, self.slots, self.width = windows, sum(windows), len(windows) * filters
        scale = torch.cat([torch.full((size, 1), (3 * size * dimensions) ** -0.5) for size in windows])
        self.filters = nn.Parameter(torch.randn(dimensions, self.slots, filters) * scale)
        self.bias = nn.Parameter(torch.zeros(self.width))
        self.table: Tensor | None = None

    def freeze(self, embedding: Tensor) -> None:
        """Make the table of the whole vocabulary, which leaves no product to do when predicting."""
        self.table = self._project(embedding, len(embedding) + 1)

    def forward(self, passages: Passages, embedding: Tensor) -> Tensor:
        if self.table is not None:
            table, tokens = self.table, passages.ids
        else:
            distinct, tokens = np.unique(passages.ids, return_inverse=True)
            vectors = functional.embedding(_on(embedding, distinct), embedding, sparse=True)
            table = self._project(vectors, (len(distinct) // _ROW_STEP + 1) * _ROW_STEP)
        owner = row_numbers(passages.starts)
        rows = [_on(table, part) for part in self._rows(tokens, passages.starts[owner + 1])]
        pool = _pool_winners if table.requires_grad else _pool
        return torch.relu(pool(table, rows, _on(table, owner), _on(table, passages.starts)) + self.bias)

    def _project(self, vectors: Tensor, tokens: int) -> Tensor:
        padded = functional.pad(vectors, (0, 0, 1, tokens - len(vectors) - 1))
        return (padded @ self.filters.flatten(1)).view(tokens * self.slots, -1)

    def _rows(self, tokens: np.ndarray, ends: np.ndarray) -> list[np.ndarray]:
        """For each width, shape (windows + 1, width): the rows of the table to add. The last window is all zeros."""
        ahead = np.zeros((len(tokens) + 1, max(self.windows)), np.int64)
        left = ends - np.arange(len(tokens))
        for k in range(min(ahead.shape[1], len(tokens))):
            count = len(tokens) - k
            ahead[:count, k] = (tokens[k:] + 1) * (left[:count] > k) * self.slots + k
        firsts = np.cumsum((0, *self.windows))
        return [ahead[:, :size] + first for size, first in zip(self.windows, firsts, strict=False)]


class Bag(nn.Module):
    """A bag of words through a hidden layer: relu(bias + Σ embedding[token] / √tokens)."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.width = dimensions
        self.bias = nn.Parameter(torch.zeros(dimensions))

    def forward(self, passages: Passages, embedding: Tensor) -> Tensor:
        ids, starts = _on(embedding, passages.ids), _on(embedding, passages.starts)
        sums = functional.embedding_bag(ids, embedding, starts, mode="sum", sparse=True, include_last_offset=True)
        return torch.relu(sums / starts.diff().clamp(min=1).sqrt()[:, None] + self.bias)


def mean_of_subjects(features: Tensor, passages: Passages) -> Tensor:
    """From a row for each passage to a row for each subject."""
    if len(features) == len(passages):
        return features
    rows, owned = torch.arange(len(features), device=features.device), _on(features, passages.owned)
    return functional.embedding_bag(rows, features, owned, mode="mean", include_last_offset=True)


def _pool(table: Tensor, rows: list[Tensor], owner: Tensor, starts: Tensor) -> Tensor:
    """Shape (passages, features): each filter's highest window, or 0 for an empty passage."""
    return torch.cat([_highest(_sums(table, part), owner, len(starts) - 1) for part in rows], dim=1)


def _pool_winners(table: Tensor, rows: list[Tensor], owner: Tensor, starts: Tensor) -> Tensor:
    """The same, but it finds the winning windows first, so that gradients pass through those alone."""
    winning = []
    position = (torch.arange(len(owner), device=owner.device) - starts[owner]).int()[:, None]
    empty = (starts.diff() == 0)[:, None]
    for part in rows:
        # A maximum that also gives its position is 20 times slower. So the position rides in the lowest bits.
        marked = _sums(table.detach(), part).view(torch.int32).bitwise_and_(-LONGEST).bitwise_or_(position)
        winner = _highest(marked.view(torch.float32), owner, len(empty)).view(torch.int32) & (LONGEST - 1)
        window = (winner + starts[:-1, None]).masked_fill_(empty, len(owner))
        winning += [slot.take(window) for slot in part.T.contiguous()]
    terms = table.gather(0, torch.cat(winning)).view(len(winning), len(empty), -1).float()
    return torch.cat([part.sum(0) for part in terms.split([part.shape[1] for part in rows])], dim=1)


def _sums(table: Tensor, rows: Tensor) -> Tensor:
    return functional.embedding_bag(rows[:-1], table, mode="sum").float()


def _highest(values: Tensor, owner: Tensor, count: int) -> Tensor:
    highest = values.new_zeros(count, values.shape[1])
    return highest.scatter_reduce_(0, owner[:, None].expand_as(values), values, "amax", include_self=False)


def _on(other: Tensor, numbers: np.ndarray) -> Tensor:
    return torch.as_tensor(numbers, dtype=torch.int64, device=other.device)
