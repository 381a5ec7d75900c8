"""The two baselines that read nothing: the mean and the median of the training points."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from locant.belief.mixture_belief import MixtureBelief
from locant.geo.distance import Points
from locant.geo.places import Places
from locant.models.contract import Model, Run, Settings, State
from locant.models.iso.dev_errors import error_quantiles_km
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects


@dataclass(frozen=True)
class Constant(Model):
    """Latitude and longitude are averaged apart, as in the paper."""

    point: Points
    errors_km: np.ndarray
    places: Places

    @classmethod
    def fit(cls, train: Examples, dev: Examples, settings: Settings, run: Run) -> Self:
        average = np.mean if run.kind == "mean" else np.median
        point = Points(np.array([average(train.points.lat)]), np.array([average(train.points.lon)])).rounded()
        return cls(point, error_quantiles_km(point, dev.points), run.places)

    def believe(self, subjects: Subjects) -> MixtureBelief:
        return MixtureBelief.around(self.point[np.zeros(len(subjects), int)], self.errors_km, self.places, {})

    def state(self) -> State:
        return State({"lat": self.point.lat, "lon": self.point.lon, "errors_km": self.errors_km})

    @classmethod
    def restore(cls, state: State, kind: str, settings: Settings, places: Places) -> Self:
        return cls(Points(state.arrays["lat"], state.arrays["lon"]), state.arrays["errors_km"], places)
