"""Where a model expects subjects to be before it reads anything. `count` corrects from there."""

from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from locant.analysis.shift import Strata
from locant.models.builtin.model import Builtin
from locant.models.locator import Locator
from locant.posts.labels import Examples
from locant.posts.read import as_table
from locant.posts.subjects import subjects_of

# Beliefs drop weights not far below this, so a smaller share is mostly rounding, and dividing by it would magnify that.
_FLOOR = 1e-5
_LEAST_SUBJECTS, _MOST_SUBJECTS = 2000, 10_000


def with_prior(locator: Locator, train: Examples, dev: Examples) -> Locator:
    """The locator with its mean belief on its card, unless its belief about a blank subject is its prior.

    What a network says of a blank subject is an accident of its weights, and a correction from there runs wild.
    """
    if isinstance(locator.model, Builtin):
        return locator
    random, labelled = np.random.default_rng(0), np.flatnonzero(train.points.known)
    parts = [
        dev.take(np.sort(random.permutation(len(dev))[:_MOST_SUBJECTS])),
        train.take(np.sort(random.permutation(labelled)[: max(_LEAST_SUBJECTS - len(dev), 0)])),
    ]
    strata = Strata(locator.places)
    total = sum(strata.total(belief) for part in parts if len(part) for belief, _ in locator.model.held_out(part))
    shares = zip(_keys(locator, strata), total / np.sum(total), strict=True)
    prior = {key: float(f"{share:.3g}") for key, share in shares if share > _FLOOR}
    return replace(locator, card=msgspec.structs.replace(locator.card, prior=prior))


def prior_of(locator: Locator, strata: Strata) -> np.ndarray | None:
    """The share of each stratum, never 0, if the model's prior is known."""
    if stored := locator.card.prior:
        by_place = locator.places.table["geonameid"].replace_strict(stored, default=0.0, return_dtype=pl.Float64)
        shares = np.bincount(strata.of_place, by_place.to_numpy())
    elif isinstance(locator.model, Builtin):
        blank = subjects_of(as_table(pl.DataFrame({"text": [""]})), locator.level)
        shares = strata.total(locator.model.believe(blank))
    else:
        return None
    return np.maximum(shares, _FLOOR)


def _keys(locator: Locator, strata: Strata) -> list[int]:
    """A place in each stratum, which keeps its meaning if strata are ever drawn otherwise."""
    return locator.places.table["geonameid"].gather(np.unique(strata.of_place, return_index=True)[1]).to_list()
