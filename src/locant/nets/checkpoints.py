"""The state of a training between two epochs, as one NumPy archive with no pickle in it."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim import Optimizer

from locant.atomic import replacing
from locant.errors import LocantError


@dataclass
class History:
    """The dev score after each epoch so far, and the weights that got the best one."""

    scores: list[float] = field(default_factory=list)
    best_epoch: int = 0  # from 1
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict, repr=False)
    interrupted: bool = False


def write(path: Path, identity: str, network: nn.Module, optimisers: Sequence[Optimizer], history: History) -> None:
    values: dict[str, Any] = {f"now/{name}": tensor for name, tensor in network.state_dict().items()}
    values |= {f"best/{name}": tensor for name, tensor in history.best_weights.items()}
    for number, optimiser in enumerate(optimisers):
        for parameter, state in optimiser.state_dict()["state"].items():
            values |= {f"optimiser{number}/{parameter}/{name}": value for name, value in state.items()}
    arrays: dict[str, Any] = {name: value.cpu().numpy() for name, value in values.items() if torch.is_tensor(value)}
    numbers = {name: value for name, value in values.items() if name not in arrays}
    facts = {"identity": identity, "scores": history.scores, "best_epoch": history.best_epoch, "numbers": numbers}
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, facts=json.dumps(facts), **arrays)


def read(path: Path, identity: str, network: nn.Module, optimisers: Sequence[Optimizer]) -> History:
    """Put the network and its optimisers back as they were."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            facts = json.loads(archive["facts"].item())
            values = {name: torch.from_numpy(archive[name]) for name in archive.files if name != "facts"}
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise LocantError(f"{path}: the checkpoint is damaged. Train again without --resume.") from error
    if facts["identity"] != identity:
        raise LocantError(
            f"{path}: this checkpoint is from a run with other data or settings. "
            "Repeat that command, or train without --resume."
        )
    values |= facts["numbers"]
    network.load_state_dict(_under("now/", values))
    for number, optimiser in enumerate(optimisers):
        state: dict[int, dict[str, Any]] = {}
        for name, value in _under(f"optimiser{number}/", values).items():
            parameter, _, key = name.partition("/")
            state.setdefault(int(parameter), {})[key] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return History(facts["scores"], facts["best_epoch"], _under("best/", values))


def _under(prefix: str, values: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in values.items() if name.startswith(prefix)}
