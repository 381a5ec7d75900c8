"""LR and LR-STACK (sections 5.1.1 and 5.1.3): logistic regressions over k-d tree regions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from locant.belief.belief import Belief
from locant.geo.kd_regions import kd_regions
from locant.geo.places import Places
from locant.models.contract import Model, Run, State
from locant.models.miura import paper
from locant.models.miura.areas import Areas
from locant.models.miura.bags import Bag
from locant.models.miura.fields import FIELDS
from locant.models.miura.logistic import Logistic
from locant.models.miura.settings import RegressionSettings
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects
from locant.progress import progress

_BLOCK = 2_000  # subjects whose probabilities are in memory at once
_LEAST_VOTE = 0.01  # a first-stage probability below this is passed on as 0, which keeps the second stage sparse


@dataclass(frozen=True)
class Regression(Model):
    """`lr` has one bag and one classifier. `lr-stack` has four of each, and the `second` stage."""

    settings_type = RegressionSettings

    areas: Areas
    bags: list[Bag]
    classifiers: list[Logistic]
    second: Logistic | None

    @classmethod
    def presets(cls, kind: str) -> dict[str, dict[str, Any]]:
        return paper.PRESETS[kind]

    @classmethod
    def grid(cls, kind: str) -> dict[str, list[Any]]:
        return paper.REGRESSION_GRID

    @classmethod
    def fit(cls, train: Examples, dev: Examples, settings: RegressionSettings, run: Run) -> Self:
        train, stacked = train.labelled(), run.kind.endswith("stack")
        areas, area = Areas.regions(train.points, settings.final_bucket(run.kind, len(train)), run.places)
        # Whole authors are held out together, or a post's siblings would give its answer away.
        author = train.subjects.table["author"].rank("dense").to_numpy()
        fold = np.random.default_rng(run.seed).permutation(author.max() + 1)[author] % settings.folds
        bags, classifiers, votes = [], [], []
        with progress("Training", len(FIELDS) if stacked else 1) as advance:
            for field in FIELDS if stacked else FIELDS[:1]:
                bag, rows = Bag.fit(train.subjects, field, settings.least_authors, settings.vocabulary)
                region, medians = kd_regions(train.points, settings.bucket_for(field, len(train)))
                alpha = settings.alpha_for(field, len(train))
                learn = partial(Logistic.fit, classes=len(medians), l1=alpha, passes=settings.epochs, seed=run.seed)
                bags.append(bag)
                classifiers.append(learn(rows, region))
                if stacked:
                    votes.append(_held_out_votes(learn, rows, region, fold))
                advance()
        if not stacked:
            return cls(areas, bags, classifiers, None)
        alpha = settings.alpha_for("second", len(train))
        second = Logistic.fit(hstack(votes, "csr"), area, len(areas), l2=alpha, passes=settings.epochs, seed=run.seed)
        return cls(areas, bags, classifiers, second)

    def believe(self, subjects: Subjects) -> Belief:
        return self.areas.belief(*self.read(subjects))

    def read(self, subjects: Subjects) -> tuple[Iterator[np.ndarray], dict[str, np.ndarray]]:
        """Blocks of the matrix of probabilities (subjects, areas), and the evidence found."""
        rows = [bag.rows(subjects) for bag in self.bags]
        evidence = {bag.field: np.diff(part.indptr) > 0 for bag, part in zip(self.bags, rows, strict=True)}
        if self.second is None:
            return _blocks(self.classifiers[0], rows[0]), evidence
        return _blocks(self.second, hstack(list(map(_votes, self.classifiers, rows)), "csr")), evidence

    def state(self) -> State:
        state = State(self.second.arrays("second") if self.second else {}, self.areas.tables())
        for bag, classifier in zip(self.bags, self.classifiers, strict=True):
            bag.store(state)
            state.arrays |= classifier.arrays(bag.field)
        return state

    @classmethod
    def restore(cls, state: State, kind: str, settings: RegressionSettings, places: Places) -> Self:
        stacked = kind.endswith("stack")
        fields = FIELDS if stacked else FIELDS[:1]
        return cls(
            Areas.restore(state, places),
            [Bag.restore(state, field) for field in fields],
            [Logistic.restore(state.arrays, field) for field in fields],
            Logistic.restore(state.arrays, "second") if stacked else None,
        )


def _blocks(classifier: Logistic, rows: csr_array) -> Iterator[np.ndarray]:
    return (classifier.probabilities(rows[first : first + _BLOCK]) for first in range(0, rows.shape[0], _BLOCK))


def _votes(classifier: Logistic, rows: csr_array) -> csr_array:
    """What a first-stage classifier tells the second: the roots of its probabilities, or nothing for an empty field."""
    votes = vstack([csr_array(np.sqrt(block) * (block >= _LEAST_VOTE)) for block in _blocks(classifier, rows)], "csr")
    votes.data *= np.repeat(np.diff(rows.indptr) > 0, np.diff(votes.indptr))
    votes.eliminate_zeros()
    return votes


def _held_out_votes(
    learn: Callable[[csr_array, np.ndarray], Logistic], rows: csr_array, region: np.ndarray, fold: np.ndarray
) -> csr_array:
    """Each subject's votes, from a classifier that did not learn from its fold."""
    if not rows.nnz:
        return _votes(learn(rows, region), rows)
    parts = [_votes(learn(rows[fold != held], region[fold != held]), rows[fold == held]) for held in np.unique(fold)]
    return vstack(parts, "csr")[np.argsort(np.argsort(fold, kind="stable"))]
