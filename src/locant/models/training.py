"""Joins the training loop to a `Run`, to the progress bar and to a model's stored arrays."""

import hashlib
from typing import Any

import msgspec
import numpy as np
import torch
from torch import nn

from locant.models.contract import Run
from locant.nets.checkpoints import History
from locant.nets.devices import choose_device
from locant.nets.training import Plan, Task, train
from locant.posts.labels import Examples
from locant.progress import log, progress


def train_network(task: Task[Any], examples: Examples, settings: Any, run: Run, figure: str) -> History:
    """Train for `settings.epochs` with `settings.patience`, and leave the best network on the CPU.

    `figure` words the size of the dev score for the progress bar, as in "median {:.0f} km".
    """
    checkpoint = run.checkpoint and run.checkpoint / "network.checkpoint.npz"
    if run.resume and not (checkpoint and checkpoint.exists()):
        log.warning("There is no checkpoint to resume from, so training starts from the beginning.")
    plan = Plan(
        epochs=settings.epochs,
        patience=settings.patience,
        seed=run.seed,
        device=choose_device(run.device),
        checkpoint=checkpoint,
        resume=run.resume,
        identity=identity(examples, settings, run),
    )
    with progress("Training", plan.epochs) as advance:
        shown = 0

        def report(history: History) -> None:
            nonlocal shown
            note = f"dev {figure.format(abs(history.scores[-1]))}"
            log.debug("Epoch %d: %s.", len(history.scores), note)
            advance(len(history.scores) - shown, note)
            shown = len(history.scores)

        history = train(task, plan, report)
    if history.interrupted:
        run.interrupted.set()
        log.warning("Interrupted. Keeping the best model so far, from epoch %d.", history.best_epoch)
    else:
        log.info("Keeping epoch %d of %d.", history.best_epoch, len(history.scores))
    task.network.cpu()
    return history


def identity(examples: Examples, settings: Any, run: Run) -> str:
    """A digest of what a resumed run must share with the first one. It may go on for longer."""
    fixed = {name: value for name, value in msgspec.to_builtins(settings).items() if name not in ("epochs", "patience")}
    digest = hashlib.sha256(msgspec.json.encode([run.kind, run.level, run.seed, fixed]))
    digest.update(examples.points.lat.tobytes() + examples.points.lon.tobytes())
    for batch in examples.subjects.batches():
        digest.update(batch.posts["text"].str.len_bytes().fill_null(0).to_numpy().tobytes())
    if run.cities:
        digest.update(run.cities.read_bytes())
    return digest.hexdigest()


def arrays_of(network: nn.Module, prefix: str = "network.") -> dict[str, np.ndarray]:
    """A network's weights, for `State.arrays`."""
    return {prefix + name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def load_arrays(network: nn.Module, arrays: dict[str, np.ndarray], prefix: str = "network.") -> None:
    """The inverse of `arrays_of`. The network may have been built under `torch.device("meta")`, which is quick."""
    weights = {name.removeprefix(prefix): torch.tensor(arrays[name]) for name in arrays if name.startswith(prefix)}
    network.load_state_dict(weights, assign=True)
    network.eval().requires_grad_(False)
