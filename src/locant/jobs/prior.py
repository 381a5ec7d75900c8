"""Where a model expects subjects to be before it reads anything. `count` corrects from there."""

import numpy as np
import polars as pl

from locant.analysis.shift import Strata
from locant.models.locator import Locator
from locant.posts.read import as_table
from locant.posts.subjects import subjects_of

_FLOOR = 1e-3


def prior_of(locator: Locator, strata: Strata) -> np.ndarray:
    """The share of each stratum. None is 0."""
    nobody = subjects_of(as_table(pl.DataFrame({"text": [""]})), locator.level)
    return strata.total(locator.model.believe(nobody)) + _FLOOR * strata.population / strata.population.sum()
