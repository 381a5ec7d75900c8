"""Build one of Iso's networks, and say how it learns."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from locant.models.iso.fields import LABELS
from locant.models.iso.settings import NetworkSettings, Parts
from locant.nets.iso.encoders import Bag, Convolution
from locant.nets.iso.heads import PlaneHead, PointHead, SphereHead
from locant.nets.iso.network import TextNetwork
from locant.nets.iso.passages import Fields, take
from locant.nets.iso.row_adagrad import RowAdagrad
from locant.nets.training import Task
from locant.text.vocabulary import UNKNOWN

_LEAST_STEPS, _LEAST_BATCH = 50, 8  # in an epoch; subjects
_DECAY = 0.8  # of the dense learning rate, from one epoch to the next
_DAMPING = 1e-4

Batch = tuple[Fields, Tensor]


def build(parts: Parts, settings: NetworkSettings, tokens: int, start: dict[str, np.ndarray]) -> TextNetwork:
    """`start` holds the arguments of a mixture's head."""
    encoders: dict[str, Convolution | Bag] = {
        name: Bag(settings.dimensions)
        if parts.encoder == "bag" or name in LABELS
        else Convolution(settings.dimensions, settings.windows, settings.filters)
        for name in parts.fields
    }
    buffers = {name: torch.tensor(value, dtype=torch.float32) for name, value in start.items()}
    mixture = {"plane": PlaneHead, "sphere": SphereHead}.get(parts.head)
    head = mixture(**buffers) if mixture else PointHead(power=int(parts.head[1]))
    return TextNetwork(tokens, settings.dimensions, encoders, head, settings.dropout)


def task(
    network: TextNetwork, fields: Fields, truth: np.ndarray, settings: NetworkSettings, dev_score: Callable[[], float]
) -> Task[Batch]:
    dense = torch.optim.Adam(network.dense_parameters(), settings.learning_rate, fused=True)
    sparse = RowAdagrad([network.embedding], settings.embedding_rate, _DAMPING)
    posts_each = fields["text"].owned[-1] / len(truth)
    size = max(min(int(settings.batch / posts_each), len(truth) // _LEAST_STEPS), min(settings.batch, _LEAST_BATCH))
    targets = torch.tensor(truth, dtype=torch.float32, device=network.embedding.device)

    def batches(generator: np.random.Generator, epoch: int) -> Iterator[Batch]:
        dense.param_groups[0]["lr"] = settings.learning_rate * _DECAY**epoch
        for rows in np.split(generator.permutation(len(truth)), range(size, len(truth), size)):
            yield _forget_words(take(fields, rows), settings.word_dropout, generator), targets[rows]

    return Task(
        network=network,
        optimisers=[dense, sparse],
        batches=batches,
        loss=lambda batch: network.loss(*batch),
        dev_score=dev_score,
        bfloat16=True,
    )


def _forget_words(fields: Fields, share: float, generator: np.random.Generator) -> Fields:
    return {
        name: replace(part, ids=np.where(generator.random(len(part.ids)) < share, UNKNOWN, part.ids))
        for name, part in fields.items()
    }
