"""The three small networks of `pooled`. They read how evidence is shaped, never what it says.

Each is a function of a dictionary of weights that uses only operators, so torch trains it and numpy runs it.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numba import njit

from locant.geo.tree import DEPTH
from locant.models.evidence.findings import FEATURES
from locant.models.evidence.named import FIELDS, Named
from locant.models.evidence.terms import BREADTH, DIALS, GAIN, NOISE, PEAK, Terms
from locant.models.pooled.pieces import KINDS
from locant.ragged import row_numbers

Weights = Mapping[str, Any]

# Named evidence comes after the counted kinds.
SOURCES = len(KINDS) + len(FIELDS)
_PIECE_INPUTS = len(KINDS) + 3 + 4 * DEPTH
_NAME_INPUTS = len(FIELDS) + len(FEATURES) + 2 * DEPTH + 1
LAYERS = {
    "piece": (_PIECE_INPUTS, 48, 32, DEPTH * DIALS),
    "name": (_NAME_INPUTS, 32, DEPTH * DIALS),
    "gate": (2 * SOURCES + DEPTH, 24, SOURCES),
}
_PIECE_START = np.log(np.array([0.25, 2.0, 0.1, 1.0], np.float32))  # the dials of an untrained piece
_KIND_START = {"letters": 0.5, "location letters": 0.4, "word": 1.5, "mention": 2, "friend": 3, "self": 3, "close": 2}
_REACH = 8.0  # no network moves the logarithm of a dial further


def run(weights: Weights, name: str, values: Any) -> Any:
    for layer in range(len(LAYERS[name]) - 1):
        values = (values.clip(min=0) if layer else values) @ weights[f"{name}_{layer}"]
        values += weights[f"{name}_{layer}_bias"]
    return values / (1 + abs(values) / _REACH)


def piece_dials(weights: Weights, inputs: Any) -> Any:
    return run(weights, "piece", inputs).reshape(-1, DEPTH, DIALS) + weights["piece_start"]


def name_corrections(weights: Weights, inputs: Any) -> Any:
    """What to add to the built-in model's log dials: nothing, for a field that the training data lacked."""
    taught = inputs[:, : len(FIELDS)] @ weights["taught_fields"]
    return (run(weights, "name", inputs) * taught[:, None]).reshape(-1, DEPTH, DIALS)


def gates(weights: Weights, context: Any) -> Any:
    """Shape (subjects * sources, levels): log factors on exponents. They keep like evidence from counting twice."""
    by_level = run(weights, "gate", context).reshape(-1, DEPTH, SOURCES)
    by_level -= weights["damping"] * context[:, :SOURCES].reshape(-1, DEPTH, SOURCES)
    return by_level.swapaxes(1, 2).reshape(-1, DEPTH)


def gate_rows(starts: np.ndarray, source: np.ndarray) -> np.ndarray:
    """The row of `gates` for each use."""
    return row_numbers(starts) * SOURCES + source


def initial_weights(random: np.random.Generator, taught_fields: np.ndarray) -> dict[str, np.ndarray]:
    """Each network starts with an output of zero."""
    weights = {"piece_start": np.tile(_PIECE_START, (DEPTH, 1)), "taught_fields": taught_fields}
    weights["damping"] = np.tile(np.where(np.arange(SOURCES) < len(KINDS), 0.5, 0), (DEPTH, 1))
    for name, sizes in LAYERS.items():
        for layer, shape in enumerate(pairwise(sizes)):
            weights[f"{name}_{layer}"] = random.normal(0, shape[0] ** -0.5, shape) * (layer < len(sizes) - 2)
            weights[f"{name}_{layer}_bias"] = np.zeros(shape[1])
    for kind, factor in _KIND_START.items():
        weights["gate_1_bias"][list(KINDS).index(kind)] = np.log(factor)
    weights["gate_0"][: 2 * SOURCES] = 0  # and stays so for any source that the training data lacks
    return {name: array.astype(np.float32) for name, array in weights.items()}


def piece_inputs(kind: np.ndarray, terms: Terms) -> np.ndarray:
    inputs = np.zeros((len(kind), _PIECE_INPUTS), np.float32)
    inputs[np.arange(len(kind)), kind] = 1
    total, gain, peak = terms.total.clip(0.5)[:, None], terms.shape[:, :, GAIN], terms.shape[:, :, PEAK]
    counts = [np.log(total) / 3, 1 / total, 1 / np.sqrt(total)]
    np.concatenate(
        [*counts, np.log1p(gain), np.log1p(gain * total) / 2, peak, np.log1p(terms.shape[:, :, BREADTH])],
        axis=1,
        out=inputs[:, len(KINDS) :],
    )
    return inputs


def name_inputs(named: Named, builtin_dials: np.ndarray) -> np.ndarray:
    shape = named.terms.shape[named.row]
    field = np.eye(len(FIELDS), dtype=np.float32)[named.field]
    return np.hstack(
        [field, named.features, np.log1p(shape[:, :, GAIN]), shape[:, :, PEAK], builtin_dials[:, :1, NOISE] / 4]
    )


def piece_strength(terms: Terms) -> np.ndarray:
    """Shape (rows, levels): roughly how much each piece has to say."""
    total = terms.total.clip(0)[:, None]
    return terms.shape[:, :, GAIN] * total / (total + 3)


def context_of(
    named: Named, builtin_dials: np.ndarray, starts: np.ndarray, kind: np.ndarray, strength: np.ndarray
) -> np.ndarray:
    """Shape (subjects * levels, inputs): how much each source has to say at that level, and at all levels."""
    trust = 1 / (1 + np.exp(builtin_dials[:, :, NOISE].clip(max=30)))
    context = np.zeros((len(starts) - 1, DEPTH, LAYERS["gate"][0]), np.float32)
    _add_strength(context, starts, kind, strength)
    _add_strength(context, named.starts, len(KINDS) + named.field, named.terms.shape[named.row, :, GAIN] * trust)
    _compress(context)
    return context.reshape(-1, context.shape[2])


@njit(cache=True, nogil=True)
def _add_strength(context: np.ndarray, starts: np.ndarray, source: np.ndarray, strength: np.ndarray) -> None:
    for subject in range(len(context)):
        for use in range(starts[subject], starts[subject + 1]):
            for level in range(DEPTH):
                context[subject, level, source[use]] += strength[use, level]


@njit(cache=True, nogil=True)
def _compress(context: np.ndarray) -> None:
    """Replace the sums by logarithms. After them come those of the sums over all levels, and a mark of the level."""
    for subject in range(len(context)):
        for source in range(SOURCES):
            overall = context[subject, :, source].sum()
            if overall:
                context[subject, :, SOURCES + source] = np.log1p(overall) / 2
                for level in range(DEPTH):
                    context[subject, level, source] = np.log1p(context[subject, level, source])
        for level in range(DEPTH):
            context[subject, level, 2 * SOURCES + level] = 1
