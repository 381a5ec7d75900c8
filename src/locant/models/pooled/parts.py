"""What training gives `pooled`, and how that is stored."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from locant.models.contract import State
from locant.models.pooled.lexicon import Lexicon

_WEIGHTS = "weights."


@dataclass(frozen=True)
class Parts:
    weights: dict[str, np.ndarray]
    lexicon: Lexicon
    authors: np.ndarray  # by place
    strength: np.ndarray  # of the gazetteer's say in the prior, by depth
    centres: pl.DataFrame  # `place`, `lat`, `lon`: places whose point moves to the middle of their geotags

    def add_to(self, state: State) -> State:
        state.arrays |= {_WEIGHTS + name: array for name, array in self.weights.items()}
        state.arrays["prior_strength"] = self.strength
        state.tables |= self.lexicon.tables() | {"prior": pl.DataFrame({"authors": self.authors})}
        state.tables["centres"] = self.centres
        return state

    @classmethod
    def of(cls, state: State) -> Self:
        arrays, tables = state.arrays, state.tables
        weights = {name.removeprefix(_WEIGHTS): arrays[name] for name in arrays if name.startswith(_WEIGHTS)}
        authors = tables["prior"]["authors"].to_numpy()
        return cls(weights, Lexicon.from_tables(tables), authors, arrays["prior_strength"], tables["centres"])
