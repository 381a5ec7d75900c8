"""How far the built-in model trusts each name: a linear function of its features, in a few dozen constants."""

from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from locant.geo.tree import DEPTH
from locant.models.evidence.findings import FEATURES
from locant.models.evidence.named import DESCRIPTION, FIELDS, TEXT, Named
from locant.models.evidence.terms import DIALS, EXPONENT, FIXED, LEAK, NOISE

CONSTANTS = Path(__file__).with_name("constants.json")

_DIAL = {"exponent": EXPONENT, "leak": LEAK, "noise": NOISE}
_GROUPS = {"prose": [DESCRIPTION, TEXT]} | {field: [number] for number, field in enumerate(FIELDS)}
_NO_FIXED_DOUBT = -18.0
# Geotags often fall in the big neighbour of the town that someone names. The answer should still be that town.
CEILING = np.where(np.arange(DIALS) == LEAK, -1.0, 30.0).astype(np.float32)


class Constants(msgspec.Struct):
    """Logarithms of dials. A key of `weights` is "DIAL FIELD" or "DIAL GROUP FEATURE"."""

    weights: dict[str, float]
    leak_by_level: list[float]
    calibration_weights: list[list[float]]
    calibration_level: float


@cache
def shipped_constants() -> Constants:
    return msgspec.json.decode(CONSTANTS.read_bytes(), type=Constants)


def inputs_of(named: Named) -> np.ndarray:
    """Shape (uses, fields * (1 + features)): a 1 and the features, in the block of each use's field."""
    inputs = np.zeros((len(named.field), len(FIELDS), 1 + len(FEATURES)), np.float32)
    inputs[np.arange(len(inputs)), named.field] = np.column_stack([np.ones(len(inputs)), named.features])
    return inputs.reshape(len(inputs), inputs.shape[1] * inputs.shape[2])


def placements(keys: list[str]) -> np.ndarray:
    """Shape (inputs, DIALS, keys): where each constant stands in the matrix that turns inputs into dials."""
    places = np.zeros((len(FIELDS), 1 + len(FEATURES), DIALS, len(keys)), np.float32)
    for position, key in enumerate(keys):
        dial, where, *feature = key.split()
        places[_GROUPS[where], 1 + FEATURES.index(feature[0]) if feature else 0, _DIAL[dial], position] = 1
    return places.reshape(-1, DIALS, len(keys))


def offsets_of(leak_by_level: list[float]) -> np.ndarray:
    offsets = np.zeros((DEPTH, DIALS), np.float32)
    offsets[:, FIXED], offsets[:, LEAK] = _NO_FIXED_DOUBT, leak_by_level
    return offsets


def log_dials(inputs: Any, matrix: Any, offsets: Any, ceiling: Any = CEILING) -> Any:
    """Shape (uses, levels, DIALS), from arrays or from tensors."""
    return ((inputs @ matrix)[:, None, :] + offsets).clip(max=ceiling)
