"""The built-in model: the gazetteer's prior, times the names, time zone and language that a subject shows."""

from collections.abc import Iterable, Iterator
from copy import copy
from functools import cache
from typing import Any, Self

import numpy as np
import polars as pl

from locant.belief.belief import Belief
from locant.belief.calibration import Calibration
from locant.belief.sites import Sites
from locant.errors import LocantError
from locant.geo.places import Places
from locant.models.builtin import dials
from locant.models.card import Card
from locant.models.contract import Model, Run, Settings, State
from locant.models.evidence.judgement import Judgement, belief_from, reasons_for, weigh_named
from locant.models.evidence.named import Gazetteer, Named, shipped_gazetteer
from locant.models.evidence.posterior import no_scores, spread_out
from locant.models.evidence.prior import no_homes, sites_of
from locant.models.evidence.prose import Prose
from locant.models.evidence.topics import find_topics, without_topics
from locant.models.locator import Locator
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects

_POSTS_AT_ONCE = 4000  # bounds the memory that the terms take


class Builtin(Model):
    survey_authors = 3000

    def __init__(self, gazetteer: Gazetteer, matrix: np.ndarray, offsets: np.ndarray) -> None:
        self.gazetteer, self.matrix, self.offsets = gazetteer, matrix, offsets
        self.prior = gazetteer.prior
        self.topics: tuple[str, ...] = ()
        self._sites: list[Sites] = []  # shared with the copies that `survey` makes

    @property
    def sites(self) -> Sites:
        if not self._sites:
            self._sites.append(self._make_sites())
        return self._sites[0]

    @classmethod
    def fit(cls, train: Examples, dev: Examples, settings: Any, run: Run) -> Self:
        raise LocantError("The built-in model is not trained. Train `pooled`, which starts from it.")

    def survey(self, batches: Iterable[Subjects]) -> Self:
        surveyed = copy(self)
        surveyed.topics = find_topics(self.gazetteer, batches)
        return surveyed

    def believe(self, subjects: Subjects) -> Belief:
        return belief_from(self.sites, (self._judge(batch) for batch in self._batches(subjects)))

    def explain(self, subjects: Subjects) -> pl.Series:
        return pl.concat(
            reasons_for(self._judge(batch), self.sites, self.gazetteer.tree) for batch in self._batches(subjects)
        )

    def state(self) -> State:
        tables = {"names": self.gazetteer.names.table, "cues": self.gazetteer.cues.table}
        return State({"name_matrix": self.matrix, "name_offsets": self.offsets}, tables)

    @classmethod
    def restore(cls, state: State, kind: str, settings: Any, places: Places) -> Self:
        gazetteer = Gazetteer(places, state.tables["names"], state.tables["cues"])
        return cls(gazetteer, state.arrays["name_matrix"], state.arrays["name_offsets"])

    def log_dials(self, named: Named) -> np.ndarray:
        # In float64, because the last bits of a matrix product depend on the size of the batch.
        return dials.log_dials(dials.inputs_of(named), self.matrix.astype(float), self.offsets).astype(np.float32)

    def _batches(self, subjects: Subjects) -> Iterator[Subjects]:
        return without_topics(subjects, self.topics).batches(_POSTS_AT_ONCE)

    def _make_sites(self) -> Sites:
        return sites_of(self.gazetteer.tree, self.prior, self.gazetteer.tree.places.points)

    def _judge(self, subjects: Subjects) -> Judgement:
        named, count = self.gazetteer.read(Prose(subjects)), len(subjects)
        weighed = weigh_named(named, self.log_dials(named))
        return Judgement(
            [weighed], spread_out(self.prior, weighed.scores, no_scores(count), no_homes(count), np.ones(count))
        )


def builtin_model(constants: dials.Constants | None = None) -> Builtin:
    constants = constants or dials.shipped_constants()
    matrix = dials.placements(list(constants.weights)) @ np.array(list(constants.weights.values()), np.float32)
    return Builtin(shipped_gazetteer(), matrix, dials.offsets_of(constants.leak_by_level))


@cache
def builtin_locator() -> Locator:
    constants, model = dials.shipped_constants(), builtin_model()
    calibration = Calibration(np.array(constants.calibration_weights), constants.calibration_level)
    return Locator("built-in", "user", Settings(), model, model.gazetteer.tree.places, calibration, Card())
