"""Elastic net regression from tf-idf to latitude and longitude."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta
from scipy.sparse import csr_array

from locant.belief.mixture import on_earth
from locant.belief.mixture_belief import MixtureBelief
from locant.geo.distance import km
from locant.geo.places import Places
from locant.models.contract import Model, Run, Settings, State
from locant.models.iso.dev_errors import error_quantiles_km
from locant.models.iso.fields import TEXT, encode, known_words, vocabulary_of
from locant.models.iso.ground import Plane
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects
from locant.ragged import row_numbers
from locant.text.vocabulary import Vocabulary

_PENALTIES = 16 * 0.5 ** np.arange(10)  # on the sum of squared errors, strongest first


class ElasticNetSettings(Settings, frozen=True, kw_only=True):
    l1_ratio: Annotated[float, Meta(gt=0, le=1)] = 0.2
    vocabulary: Annotated[int, Meta(ge=1)] = 200_000


@dataclass(frozen=True)
class ElasticNet(Model):
    """The strength of the penalty is chosen on dev."""

    settings_type = ElasticNetSettings

    vocabulary: Vocabulary
    idf: np.ndarray
    weights: np.ndarray  # (tokens, 2), in degrees
    intercept: np.ndarray
    errors_km: np.ndarray
    places: Places

    @classmethod
    def grid(cls, kind: str) -> dict[str, list[Any]]:
        return {"l1_ratio": [0.05, 0.2, 0.5, 0.9]}

    @classmethod
    def fit(cls, train: Examples, dev: Examples, settings: ElasticNetSettings, run: Run) -> Self:
        vocabulary = vocabulary_of(train.subjects, TEXT, settings.vocabulary)
        counts = _counts(train.subjects, vocabulary)
        idf = 1 + np.log((1 + len(train)) / (1 + np.bincount(counts.indices, minlength=len(vocabulary))))
        dev_features = _tf_idf(_counts(dev.subjects, vocabulary), idf)
        plane, least = Plane.of(train.points), np.inf
        for weights, intercept in _path(_tf_idf(counts, idf), plane.coordinates(train.points), settings.l1_ratio):
            answers = plane.points(dev_features @ weights + intercept)
            if (error := km(answers, dev.points).mean()) > 1.001 * least:
                break
            if error < least:
                least, errors = error, error_quantiles_km(answers, dev.points)
                best = (weights * plane.unit, plane.origin + intercept * plane.unit, errors)
        return cls(vocabulary, idf, *best, run.places)

    def believe(self, subjects: Subjects) -> MixtureBelief:
        features = _tf_idf(_counts(subjects, self.vocabulary), self.idf)
        points = on_earth(features @ self.weights + self.intercept)
        return MixtureBelief.around(points, self.errors_km, self.places, {"text": np.diff(features.indptr) > 0})

    def state(self) -> State:
        arrays = {"idf": self.idf, "weights": self.weights, "intercept": self.intercept, "errors_km": self.errors_km}
        return State(arrays, {"vocabulary": self.vocabulary.table()})

    @classmethod
    def restore(cls, state: State, kind: str, settings: ElasticNetSettings, places: Places) -> Self:
        return cls(Vocabulary.from_table(state.tables["vocabulary"]), places=places, **state.arrays)


def _counts(subjects: Subjects, vocabulary: Vocabulary) -> csr_array:
    subject, word = known_words(encode(subjects, TEXT, vocabulary)["text"])
    return csr_array((np.ones(len(word)), (subject.astype(np.int32), word)), (len(subjects), len(vocabulary)))


def _tf_idf(counts: csr_array, idf: np.ndarray) -> csr_array:
    values, rows = (1 + np.log(counts.data)) * idf[counts.indices], row_numbers(counts.indptr)
    return csr_array(
        (values / np.sqrt(np.bincount(rows, values**2))[rows], counts.indices, counts.indptr), counts.shape
    )


def _path(features: csr_array, truth: np.ndarray, l1_ratio: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The weights and intercept at each penalty. Each fit starts from the one before."""
    from sklearn import linear_model
    from sklearn.exceptions import ConvergenceWarning

    regression = linear_model.ElasticNet(l1_ratio=l1_ratio, warm_start=True, max_iter=25, tol=1e-3)
    columns = features.tocsc()
    for penalty in _PENALTIES:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression.set_params(alpha=penalty / len(truth)).fit(columns, truth)
        yield regression.coef_.T.copy(), regression.intercept_.copy()
