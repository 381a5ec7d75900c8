"""The network of Miura et al. 2017, Figure 1. The three sub-models leave parts of it out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import nn

from locant.nets.attention import Attention
from locant.nets.gru import BiGRU
from locant.nets.padding import linear
from locant.ragged import row_numbers, take_rows


class Lists(NamedTuple):
    """List i is `ids[starts[i]:starts[i + 1]]`."""

    ids: np.ndarray
    starts: np.ndarray

    def take(self, rows: np.ndarray) -> "Lists":
        starts, items = take_rows(self.starts, rows)
        return Lists(self.ids[items], starts)


@dataclass(frozen=True)
class Users:
    """The network's input. User i has the messages from `timeline_starts[i]` up to `timeline_starts[i + 1]`.

    Every user has a message, and every text a token. `links` may be empty: its ids are pairs (user, city).
    """

    messages: Lists
    timeline_starts: np.ndarray
    profile: tuple[Lists, ...] = ()  # location field and description
    timezone: np.ndarray | None = None
    links: Lists | None = None

    def __len__(self) -> int:
        return len(self.timeline_starts) - 1

    def take(self, rows: np.ndarray) -> Self:
        timeline_starts, messages = take_rows(self.timeline_starts, rows)
        return replace(
            self,
            messages=self.messages.take(messages),
            timeline_starts=timeline_starts,
            profile=tuple(field.take(rows) for field in self.profile),
            timezone=None if self.timezone is None else self.timezone[rows],
            links=None if self.links is None else self.links.take(rows),
        )


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """Table 5, and the numbers of embeddings. No time zones means no metadata, and no users means no network."""

    words: int
    cities: int
    timezones: int = 0
    users: int = 0
    word_size: int
    rnn_units: int
    attention_size: int
    fc_units: int


class Output(NamedTuple):
    """`attention` has a weight for each token of the `messages`, `location` and `description`; for each message of the
    `timeline`; for each of the `links`; and for each user, a row of Attention_U (`user`) and Attention_UN (`merged`).
    """

    logits: torch.Tensor
    attention: dict[str, torch.Tensor]


class _Reader(nn.Module):
    """RNN and attention: a vector for each text."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.rnn = BiGRU(sizes.word_size, sizes.rnn_units)
        self.attention = Attention(2 * sizes.rnn_units, sizes.attention_size)

    def forward(self, texts: Lists, words: Callable[[torch.Tensor], torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        distinct, ids = np.unique(texts.ids, return_inverse=True)
        vectors = words(torch.from_numpy(distinct).to(self.attention.hidden.weight.device))
        return self.attention(self.rnn(vectors, ids, texts.starts), row_numbers(texts.starts), len(texts.starts) - 1)


class UnifiedNetwork(nn.Module):
    def __init__(self, sizes: Sizes, dropout: float = 0.0) -> None:
        super().__init__()
        text_size = 2 * sizes.rnn_units
        self.dropout = nn.Dropout(dropout)
        self.words = _embedding(sizes.words, sizes.word_size)
        self.messages = _Reader(sizes)
        self.attention_tl = Attention(text_size, sizes.attention_size)
        if sizes.timezones:
            self.location, self.description = _Reader(sizes), _Reader(sizes)
            self.timezones = _embedding(sizes.timezones, text_size)
            self.attention_u = Attention(text_size, sizes.attention_size)
        self.fc_u = nn.Linear(text_size, sizes.fc_units)
        if sizes.users:
            self.users = _embedding(sizes.users, sizes.fc_units)
            self.cities = _embedding(sizes.cities + 1, sizes.fc_units)  # the last is for users with no known city
            self.attention_n = Attention(sizes.fc_units, sizes.attention_size)
            self.attention_un = Attention(sizes.fc_units, sizes.attention_size)
        self.fc_un = nn.Linear(sizes.fc_units, sizes.cities)

    def forward(self, users: Users) -> Output:
        weights: dict[str, torch.Tensor] = {}
        messages, weights["messages"] = self.messages(users.messages, self._words)
        user, weights["timeline"] = self.attention_tl(messages, row_numbers(users.timeline_starts), len(users))
        if users.timezone is not None:
            location, weights["location"] = self.location(users.profile[0], self._words)
            description, weights["description"] = self.description(users.profile[1], self._words)
            parts = torch.cat([user, location, description, self.timezones(self._tensor(users.timezone))])
            user, shares = self.attention_u(parts, np.tile(np.arange(len(users)), 4), len(users))
            weights["user"] = shares.view(4, -1).T
        user = linear(self.dropout(user), self.fc_u.weight, self.fc_u.bias).float()
        if users.links is not None:
            user = self._merge(user, users.links, weights)
        return Output(linear(self.dropout(user), self.fc_un.weight, self.fc_un.bias).float(), weights)

    def embeddings(self) -> list[torch.Tensor]:
        """The parameters with sparse gradients. L2 applies to all the others."""
        return [module.weight for module in self.children() if isinstance(module, nn.Embedding)]

    def layers(self) -> list[nn.Parameter]:
        others = (module for module in self.children() if not isinstance(module, nn.Embedding))
        return [parameter for module in others for parameter in module.parameters()]

    def _merge(self, user: torch.Tensor, links: Lists, weights: dict[str, torch.Tensor]) -> torch.Tensor:
        """Attention_N and Attention_UN. A user with no links has only their own vector to attend to."""
        count, pairs = len(user), self._tensor(links.ids)
        linked = self.users(pairs[:, 0]) + self.cities(pairs[:, 1])
        network, weights["links"] = self.attention_n(linked, row_numbers(links.starts), count)
        connected = np.flatnonzero(np.diff(links.starts))
        rows = self._tensor(connected)
        parts = torch.cat([user, network[rows]])
        merged, shares = self.attention_un(parts, np.concatenate([np.arange(count), connected]), count)
        weights["merged"] = torch.stack([shares[:count], shares.new_zeros(count).index_put((rows,), shares[count:])], 1)
        return merged

    def _words(self, ids: torch.Tensor) -> torch.Tensor:
        return self.dropout(self.words(ids))

    def _tensor(self, ids: np.ndarray) -> torch.Tensor:
        return torch.tensor(ids, device=self.fc_u.weight.device)


def _embedding(count: int, size: int) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.empty(count, size).uniform_(-0.1, 0.1), freeze=False, sparse=True)
