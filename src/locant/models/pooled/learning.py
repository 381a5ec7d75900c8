"""Train `pooled`'s networks. Each training subject is shown the counts without its own author's."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from locant.models.contract import Run
from locant.models.evidence.learning import Uses, mean_loss
from locant.models.evidence.named import FIELDS, Named
from locant.models.evidence.prior import Homes
from locant.models.evidence.terms import DIALS, EXPONENT, Terms, terms_of
from locant.models.pooled import weighing
from locant.models.pooled.counts import Counts
from locant.models.pooled.lessons import Lessons
from locant.models.pooled.pieces import KINDS, kind_of
from locant.models.pooled.settings import PooledSettings
from locant.models.training import train_network
from locant.nets.training import Task
from locant.posts.labels import Examples
from locant.ragged import row_numbers, take_rows
from locant.threads import in_threads

_ON_EXPONENT = (torch.arange(DIALS) == EXPONENT).float()
_LEAST_USES = 100  # of a field, to correct the built-in model's reading of it
_LEAST_DEV = 600  # subjects, if there are so many
_DEV_STEPS = 10  # batches of dev that are scored after each epoch


@dataclass(frozen=True)
class Sheet:
    """All that the networks need to judge some lessons, and that does not depend on their weights."""

    leaf: np.ndarray
    homes: Homes
    named: Named
    builtin_dials: np.ndarray
    starts: np.ndarray
    kind: np.ndarray
    terms: Terms
    inputs: dict[str, torch.Tensor]  # by network

    @classmethod
    def of(cls, counts: Counts, lessons: Lessons, rows: np.ndarray) -> Self:
        starts, items = take_rows(lessons.starts, rows)
        piece, subject, author = lessons.piece[items], row_numbers(starts), lessons.author[rows]
        homes, own = counts.residents.homes(author), counts.sightings.own(piece, subject, author[subject])
        terms = terms_of(counts.tally, piece, counts.prior, own, homes, counts.bar)
        kind = kind_of(counts.sightings.key[piece])
        named, builtin = lessons.named.take(rows), lessons.builtin_dials[take_rows(lessons.named.starts, rows)[1]]
        inputs = {
            "piece": weighing.piece_inputs(kind, terms),
            "name": weighing.name_inputs(named, builtin),
            "gate": weighing.context_of(named, builtin, starts, kind, weighing.piece_strength(terms)),
        }
        tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}
        return cls(lessons.leaf[rows], homes, named, builtin, starts, kind, terms, tensors)

    def uses(self, weights: weighing.Weights) -> tuple[Uses, Uses]:
        """The named and the counted evidence, with the dials that the networks give them."""
        named, gates = self.named, weighing.gates(weights, self.inputs["gate"])

        def gated(dials: torch.Tensor, starts: np.ndarray, source: np.ndarray) -> torch.Tensor:
            gate = gates.index_select(0, torch.from_numpy(weighing.gate_rows(starts, source)))
            return dials + gate[:, :, None] * _ON_EXPONENT

        name_dials = torch.from_numpy(self.builtin_dials) + weighing.name_corrections(weights, self.inputs["name"])
        piece_dials = gated(weighing.piece_dials(weights, self.inputs["piece"]), self.starts, self.kind)
        return (
            Uses(named.starts, named.terms, named.row, gated(name_dials, named.starts, len(KINDS) + named.field)),
            Uses(self.starts, self.terms, np.arange(len(self.kind)), piece_dials),
        )


def sheets(counts: Counts, lessons: Lessons, batches: Iterable[np.ndarray]) -> Iterator[Sheet]:
    """The next ones are made on another core while this one is in use."""
    return in_threads(lambda rows: Sheet.of(counts, lessons, rows), batches, workers=2)


def learn(
    counts: Counts,
    lessons: Lessons,
    train: np.ndarray,
    dev: np.ndarray,
    examples: Examples,
    settings: PooledSettings,
    run: Run,
) -> dict[str, np.ndarray]:
    taught = np.bincount(lessons.named.take(train).field, minlength=len(FIELDS)) >= _LEAST_USES
    initial = weighing.initial_weights(np.random.default_rng(run.seed), taught)
    network = torch.nn.ParameterDict({name: torch.from_numpy(array) for name, array in initial.items()})
    network["taught_fields"].requires_grad_(False)
    matrices = [weight for name, weight in network.items() if name[-1].isdigit()]
    others = [weight for name, weight in network.items() if not name[-1].isdigit()]
    optimiser = torch.optim.AdamW(matrices, weight_decay=settings.weight_decay)
    optimiser.add_param_group({"params": others, "weight_decay": 0})
    # An epoch is a fixed amount of work, whether subjects are single posts or long timelines.
    size = int(np.clip(settings.batch_pieces * len(lessons.leaf) / max(len(lessons.piece), 1), 16, 256))
    size = min(size, max(8, len(train) // 16))
    steps = min(settings.steps, math.ceil(2 * len(train) / size))

    def batches(random: np.random.Generator, epoch: int) -> Iterator[Sheet]:
        order = np.resize(random.permutation(train), steps * size)
        for step, sheet in enumerate(sheets(counts, lessons, order.reshape(steps, size))):
            done = (epoch * steps + step + 1) / (settings.epochs * steps + 1)
            for group in optimiser.param_groups:
                group["lr"] = settings.learning_rate * min(done * 20, 1 - done)
            yield sheet

    def loss(sheet: Sheet) -> torch.Tensor:
        return mean_loss(counts.labelled_prior, sheet.homes, sheet.leaf, *sheet.uses(dict(network.items())))

    scored = dev[:: len(dev) // max(_DEV_STEPS * size, _LEAST_DEV) + 1]
    dev_sheets = list(sheets(counts, lessons, np.array_split(scored, len(scored) // 64 + 1)))

    def dev_score() -> float:
        return -sum(float(loss(sheet)) * len(sheet.leaf) for sheet in dev_sheets) / len(scored)

    task = Task(
        network=network, optimisers=[optimiser], batches=batches, loss=loss, dev_score=dev_score, max_gradient=2.0
    )
    # The loops over the tree run on the CPU, and the networks are too small to gain from a GPU.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # which also gives the same model on any number of cores
    try:
        train_network(task, examples, settings, replace(run, device="cpu"), "loss {:.3f}")
    finally:
        torch.set_num_threads(threads)
    return {name: weight.detach().numpy() for name, weight in network.items()}
