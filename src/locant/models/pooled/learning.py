"""Train `pooled`'s networks. Each training subject is shown the counts without its own author's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from locant.geo.tree import DEPTH
from locant.models.contract import Run
from locant.models.evidence.learning import Uses, mean_loss
from locant.models.evidence.named import FIELDS
from locant.models.evidence.prior import Homes
from locant.models.evidence.terms import DIALS, EXPONENT, terms_of
from locant.models.pooled import weighing
from locant.models.pooled.counts import Counts
from locant.models.pooled.lessons import Lessons
from locant.models.pooled.pieces import KINDS, kind_of
from locant.models.pooled.settings import PooledSettings
from locant.models.training import train_network
from locant.nets.training import Task
from locant.posts.labels import Examples
from locant.ragged import row_numbers, take_rows

_ON_EXPONENT = (torch.arange(DIALS) == EXPONENT).float()
_LEAST_USES = 100  # of a field, to correct the built-in model's reading of it
_DEV_STEPS = 15  # batches of dev that are scored after each epoch


def uses_of(weights: weighing.Weights, counts: Counts, lessons: Lessons, rows: np.ndarray) -> tuple[Homes, Uses, Uses]:
    """The named and the counted evidence of some lessons, weighed by the networks."""
    starts, items = take_rows(lessons.starts, rows)
    piece, subject, homes = lessons.piece[items], row_numbers(starts), counts.residents.homes(lessons.author[rows])
    own = counts.sightings.own(piece, subject, lessons.author[rows][subject])
    terms = terms_of(counts.tally, piece, counts.prior, own, homes, counts.bar)
    kind = kind_of(counts.sightings.key[piece])
    named, builtin = lessons.named.take(rows), lessons.builtin_dials[take_rows(lessons.named.starts, rows)[1]]
    context = weighing.context_of(named, builtin, starts, kind, weighing.piece_strength(terms))
    gates = weighing.gates(weights, torch.from_numpy(context)).transpose(1, 2).reshape(-1, DEPTH)

    def gated(dials: torch.Tensor, subjects: np.ndarray, source: np.ndarray) -> torch.Tensor:
        return (
            dials
            + gates.index_select(0, torch.from_numpy(subjects * weighing.SOURCES + source))[:, :, None] * _ON_EXPONENT
        )

    piece_dials = weighing.piece_dials(weights, torch.from_numpy(weighing.piece_inputs(kind, terms)))
    corrections = weighing.name_corrections(weights, torch.from_numpy(weighing.name_inputs(named, builtin)))
    name_dials = gated(torch.from_numpy(builtin) + corrections, row_numbers(named.starts), len(KINDS) + named.field)
    counted = Uses(starts, terms, np.arange(len(piece)), gated(piece_dials, subject, kind))
    return homes, Uses(named.starts, named.terms, named.row, name_dials), counted


def learn(
    counts: Counts,
    lessons: Lessons,
    train: np.ndarray,
    dev: np.ndarray,
    examples: Examples,
    settings: PooledSettings,
    run: Run,
) -> dict[str, np.ndarray]:
    taught = np.bincount(lessons.named.field, minlength=len(FIELDS)) >= _LEAST_USES
    initial = weighing.initial_weights(np.random.default_rng(run.seed), taught)
    network = torch.nn.ParameterDict({name: torch.from_numpy(array) for name, array in initial.items()})
    network["taught_fields"].requires_grad_(False)
    matrices = [weight for name, weight in network.items() if name[-1].isdigit()]
    others = [weight for name, weight in network.items() if not name[-1].isdigit()]
    optimiser = torch.optim.AdamW(
        [{"params": matrices}, {"params": others, "weight_decay": 0}], weight_decay=settings.weight_decay
    )
    # An epoch is a fixed amount of work, whether subjects are single posts or long timelines.
    size = int(np.clip(settings.batch_pieces * len(lessons.leaf) / max(len(lessons.piece), 1), 16, 256))
    steps = min(settings.steps, max(2, 3 * len(train) // size))

    def batches(random: np.random.Generator, epoch: int) -> Iterator[np.ndarray]:
        order = np.resize(random.permutation(train), steps * size)
        for step, rows in enumerate(order.reshape(steps, size)):
            done = (epoch * steps + step + 1) / (settings.epochs * steps + 1)
            for group in optimiser.param_groups:
                group["lr"] = settings.learning_rate * min(done * 20, 1 - done)
            yield rows

    def loss(rows: np.ndarray) -> torch.Tensor:
        homes, named, counted = uses_of(network, counts, lessons, rows)
        return mean_loss(counts.prior, homes, lessons.leaf[rows], named, counted)

    def dev_score() -> float:
        rows = dev[:: len(dev) // (_DEV_STEPS * size) + 1]
        return -sum(float(loss(part)) * len(part) for part in np.array_split(rows, len(rows) // size + 1)) / len(rows)

    task = Task(
        network=network, optimisers=[optimiser], batches=batches, loss=loss, dev_score=dev_score, max_gradient=2.0
    )
    # The loops over the tree run on the CPU, and the networks are too small to gain from a GPU.
    train_network(task, examples, settings, replace(run, device="cpu"), "log likelihood {:.3f}")
    return {name: weight.detach().numpy() for name, weight in network.items()}
