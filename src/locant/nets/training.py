"""The one training loop, for every network."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import nn
from torch.optim import Optimizer

from locant.errors import LocantError
from locant.nets import checkpoints
from locant.nets.checkpoints import History
from locant.nets.devices import has_bfloat16, seeded

Batch = TypeVar("Batch")

_CHECKPOINT_SHARE = 0.02  # of the running time, at most


@dataclass(frozen=True, kw_only=True)
class Task(Generic[Batch]):
    """What to learn. The network is already on its device, and its optimisers were made after it moved there.

    `batches(generator, epoch)` gives one epoch's batches, with epochs from 0. It takes all its randomness from the
    generator, and may set the optimisers' rates from the epoch. `dev_score` runs without gradients, dropout or mixed
    precision, and higher is better. `loss` runs under `torch.autocast` on CUDA, and on the CPU if `bfloat16` is set,
    wherever the hardware has bfloat16.
    """

    network: nn.Module
    optimisers: Sequence[Optimizer]
    batches: Callable[[np.random.Generator, int], Iterable[Batch]]
    loss: Callable[[Batch], torch.Tensor]
    dev_score: Callable[[], float]
    bfloat16: bool = False
    max_gradient: float | None = None  # a limit on the norm of the dense gradients


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Train for `epochs`, or until `patience` epochs in a row bring no better dev score."""

    epochs: int
    patience: int
    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    checkpoint: Path | None = None  # a file
    resume: bool = False
    identity: str = ""  # names the data and settings; a checkpoint with another is refused


def train(task: Task[Batch], plan: Plan, report: Callable[[History], None] = lambda history: None) -> History:
    """Leave the network in evaluation mode, with the weights of its best epoch. `report` follows each epoch.

    Ctrl-C ends the training in the same way, once there is a best epoch.
    """
    history = History()
    if plan.resume and plan.checkpoint and plan.checkpoint.exists():
        history = checkpoints.read(plan.checkpoint, plan.identity, task.network, task.optimisers)
    next_checkpoint = 0.0
    try:
        while (done := len(history.scores)) < plan.epochs and done - history.best_epoch < plan.patience:
            _run_epoch(task, plan, done)
            _record(task, history)
            if plan.checkpoint and (start := time.monotonic()) >= next_checkpoint:
                checkpoints.write(plan.checkpoint, plan.identity, task.network, task.optimisers, history)
                next_checkpoint = start + (time.monotonic() - start) / _CHECKPOINT_SHARE
            report(history)
    except KeyboardInterrupt:
        if not history.best_epoch:
            raise
        history.interrupted = True
    if not history.best_epoch:
        raise LocantError("The training diverged: no epoch gave a usable model. Set a lower learning rate.")
    task.network.load_state_dict(history.best_weights)
    task.network.zero_grad()
    task.network.eval()
    return history


def _run_epoch(task: Task[Batch], plan: Plan, epoch: int) -> None:
    # Each epoch has a random state of its own, so a checkpoint need not store one.
    generator = np.random.default_rng([plan.seed, epoch])
    mixed = (task.bfloat16 or plan.device.type == "cuda") and has_bfloat16(plan.device)
    parameters = list(task.network.parameters())
    task.network.train()
    with seeded(int(generator.integers(2**63)), plan.device), torch.enable_grad():
        for batch in task.batches(generator, epoch):
            with torch.autocast(plan.device.type, torch.bfloat16, enabled=mixed):
                loss = task.loss(batch)
            loss.backward()
            if task.max_gradient:
                dense = [weight for weight in parameters if weight.grad is not None and not weight.grad.is_sparse]
                nn.utils.clip_grad_norm_(dense, task.max_gradient)
            for optimiser in task.optimisers:
                optimiser.step()
                optimiser.zero_grad()


def _record(task: Task[Batch], history: History) -> None:
    task.network.eval()
    with torch.no_grad():
        score = float(task.dev_score())
    history.scores.append(score)
    if math.isfinite(score) and (not history.best_epoch or score > history.scores[history.best_epoch - 1]):
        history.best_weights = {name: tensor.to("cpu", copy=True) for name, tensor in task.network.state_dict().items()}
        history.best_epoch = len(history.scores)
