"""locant as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from locant.errors import LocantError
from locant.geo.distance import HIT_KM, Points, km
from locant.jobs.predict import predict
from locant.jobs.train import train
from locant.posts.read import read_posts
from locant.posts.subjects import Level
from locant.posts.table import ROW


class Estimator(BaseEstimator):
    """`X` is a frame of posts or a list of texts, and `y` their latitudes and longitudes, with NaN for no geotag.

    At user level, each post gets its author's answer. Split by author, with `GroupKFold`, or the scores will be too
    good. The parameters are those of `locant.train`.
    """

    def __init__(
        self,
        kind: str = "pooled",
        level: Level | None = None,
        preset: str | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.kind = kind
        self.level = level
        self.preset = preset
        self.settings = settings
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        posts = _posts(X)
        truth = _points(y, len(posts))
        located = posts.with_columns(lat=truth.lat, lon=truth.lon).fill_nan(None)
        self.model_ = train(located, **self.get_params())
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Shape (posts, 2): latitude and longitude."""
        check_is_fitted(self)
        return predict(_posts(X), self.model_, attach=True).select("lat", "lon").to_numpy()

    def score(self, X: Any, y: Any) -> float:
        """The share of the geotagged posts that are placed within 161 km."""
        answers = Points(*self.predict(X).T)
        truth = _points(y, len(answers))
        return float((km(answers, truth) <= HIT_KM)[truth.known].mean())


def _posts(rows: Any) -> pl.DataFrame:
    posts = read_posts(rows.tolist() if isinstance(rows, np.ndarray) else rows)
    if len(posts) != len(rows):
        raise LocantError("X has repeated post ids or empty rows, so it would not line up with y. Remove them first.")
    return posts.drop(ROW, "geotag")


def _points(y: Any, rows: int) -> Points:
    degrees = np.asarray(y, dtype=float)
    if degrees.shape != (rows, 2):
        raise LocantError(f"y has the shape {degrees.shape}. Give a latitude and a longitude for each of {rows} posts.")
    return Points(*degrees.T)
