"""Embeddings, an encoder for each field, dropout, one linear layer and a head."""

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

    def predict(self, fields: Fields, informed: np.ndarray) -> list[np.ndarray]:
        """What the head gives, with a row for each subject. One that is not `informed` gets the head's own prior."""
        blocks = []
        for rows in np.split(np.arange(len(informed)), range(_BLOCK, len(informed), _BLOCK)):
            with torch.no_grad():
                # A product's rounding depends on its shape. With one shape, no answer depends on its batch's size.
                raw = self.linear(functional.pad(self.features(take(fields, rows)), (0, 0, 0, _BLOCK - len(rows))))
                raw[np.flatnonzero(~informed[rows])] = 0
                output = self.head(raw)
            blocks.append([part[: len(rows)].cpu().numpy() for part in ([raw] if output is raw else output)])
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
