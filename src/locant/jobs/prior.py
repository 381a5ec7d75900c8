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
# In held-out subjects. A model answers otherwise about those it learnt from, so they only fill gaps in a small dev set.
_TRAINING_WEIGHT = 20


def with_prior(locator: Locator, train: Examples, dev: Examples) -> Locator:
    """The locator with its mean belief on its card, unless its belief about a blank subject is its prior.

    What a network says of a blank subject is an accident of its weights, and a correction from there runs wild.
    """
    if isinstance(locator.model, Builtin):
        return locator
    strata, random = Strata(locator.places), np.random.default_rng(0)

    def total(examples: Examples, most: int) -> np.ndarray:
        sample = examples.take(np.sort(random.permutation(np.flatnonzero(examples.points.known))[:most]))
        return np.sum([strata.total(belief) for belief, _ in locator.model.held_out(sample)], axis=0)

    unseen, seen = total(dev, 10_000), total(train, 1000)
    mean = (unseen + _TRAINING_WEIGHT * seen / seen.sum()) / (unseen.sum() + _TRAINING_WEIGHT)
    shares = zip(_keys(locator, strata), mean, strict=True)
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
