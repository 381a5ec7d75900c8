"""Embeddings, an encoder for each field, dropout, one linear layer and a head."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from locant.nets.iso.encoders import Bag, Convolution, mean_of_subjects
from locant.nets.iso.heads import MixtureHead, PointHead
from locant.nets.iso.passages import Fields, take

_BLOCK = 256  # subjects


class TextNetwork(nn.Module):
    def __init__(
        self,
        tokens: int,
        dimensions: int,
        encoders: dict[str, Convolution | Bag],
        head: PointHead | MixtureHead,
        dropout: float,
    ) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.randn(tokens, dimensions) * 0.05)
        self.encoders, self.head, self.dropout = nn.ModuleDict(encoders), head, dropout
        self.linear = nn.Linear(sum(encoder.width for encoder in encoders.values()), head.outputs)

    def dense_parameters(self) -> list[nn.Parameter]:
        """All but the embedding, whose gradient is sparse."""
        return [parameter for parameter in self.parameters() if parameter is not self.embedding]

    def freeze(self) -> None:
        """End the training, and prepare for quick predictions."""
        self.eval().requires_grad_(False)
        for encoder in self.encoders.values():
            if isinstance(encoder, Convolution):
                encoder.freeze(self.embedding)

    def features(self, fields: Fields) -> Tensor:
        """Shape (subjects, features). A subject with several posts gets the mean of theirs."""
        parts = [mean_of_subjects(self.encoders[name](part, self.embedding), part) for name, part in fields.items()]
        return torch.cat(parts, dim=1)

    def loss(self, fields: Fields, truth: Tensor) -> Tensor:
        features = self.features(fields)
        # Three times as quick as torch's dropout on a CPU.
        features = features * (torch.rand_like(features) >= self.dropout) / (1 - self.dropout)
        return self.head.loss(self.linear(features).float(), truth)

    def predict(self, fields: Fields) -> list[np.ndarray]:
        """What the head gives, as arrays with a row for each subject."""
        with torch.no_grad():
            blocks = list(self._blocks(fields))
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]

    def _blocks(self, fields: Fields) -> Iterator[list[np.ndarray]]:
        count = len(fields["text"])
        for first in range(0, max(count, 1), _BLOCK):
            features = self.features(take(fields, np.arange(first, min(first + _BLOCK, count))))
            # A product's rounding depends on its shape. With one shape, no answer depends on the size of its batch.
            output = self.head(self.linear(functional.pad(features, (0, 0, 0, _BLOCK - len(features)))))
            yield [part[: len(features)].cpu().numpy() for part in ([output] if torch.is_tensor(output) else output)]
