"""`--with-author`: a post's belief, combined with what its author's other posts and profile say."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from locant.belief.belief import Belief
from locant.belief.calibration import Calibration
from locant.belief.product import Product, product_of
from locant.belief.top import top_cities
from locant.geo.distance import km
from locant.models.contract import Model
from locant.models.iso.dev_errors import typical_error_km
from locant.models.locator import AuthorFit, Locator
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects

DEFAULT_WEIGHT = 0.5  # for a model that has not fitted its own

_WEIGHTS = (0.0, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)
_LEAST_DEV, _MOST_DEV = 30, 3000  # posts whose author has others
# An author's posts are dealt into folds, and each fold is judged by the newest posts of the others. So the cost is
# bounded for each author, and up to `_FOLDS` posts, every post is judged by all the rest.
_FOLDS, _MOST_OTHERS = 8, 32
_PROFILE = ("handle", "location", "description", "timezone")
_BLOCK = 4000  # posts


@dataclass(frozen=True)
class _Others:
    """Post `posts[i]` is judged by subject `judge[i]` of `subjects`."""

    posts: np.ndarray
    judge: np.ndarray
    subjects: Subjects


def rows_with_author(locator: Locator, subjects: Subjects, belief: Belief, top: int = 0) -> pl.DataFrame:
    """The prediction rows of post-level subjects, among which are all the posts of their authors.

    A post stays as it was unless its author's other posts hold some evidence. A column that the model adds, such as
    `likelihood`, stays the post's own. `top` adds that many likeliest cities.
    """

    def rows_of(locator: Locator, subjects: Subjects, belief: Belief) -> pl.DataFrame:
        rows = locator.rows(subjects, belief)
        return rows.with_columns(top_cities(belief, top)) if top else rows

    fit = locator.author or AuthorFit(DEFAULT_WEIGHT, locator.calibration)
    rows, combining = rows_of(locator, subjects, belief), replace(locator, calibration=fit.calibration)
    changed = []
    for posts, product in _products(locator.model, subjects, belief) if fit.weight else ():
        evidence = {kind: found[posts] for kind, found in belief.evidence.items()}
        combined = product.belief(fit.weight, evidence | {"author": np.ones(len(posts), bool)})
        changed.append(rows_of(combining, subjects.take(posts), combined))
    return rows.update(pl.concat(changed), on="id", include_nulls=True) if changed else rows


def fit_author(locator: Locator, dev: Examples) -> Locator:
    """The locator with a weight and a calibration for `rows_with_author`, if `dev` has enough posts to fit them."""
    if locator.level != "post":
        return locator
    dev = dev.take(_sample(dev.subjects))
    if len(dev) < _LEAST_DEV:
        return locator
    model = locator.model.survey([dev.subjects])
    found = list(_products(model, dev.subjects, model.believe(dev.subjects)))
    if not found or len(found[0][0]) < _LEAST_DEV:
        return locator
    [(posts, product)] = found
    beliefs, truth = [product.belief(weight, {}) for weight in _WEIGHTS], dev.points[posts]
    best = int(np.argmin([typical_error_km(belief.point, truth) for belief in beliefs]))
    calibration = Calibration.fit(beliefs[best].mass_within_rings(), km(beliefs[best].point, truth))
    return replace(locator, author=AuthorFit(_WEIGHTS[best], calibration))


def _sample(subjects: Subjects) -> np.ndarray:
    """Posts of authors who have several, with no author taking up much of the sample."""
    posts = subjects.table.with_row_index().filter(pl.len().over("author") > 1)
    posts = posts.filter(pl.int_range(pl.len()).over("author") < _MOST_OTHERS)
    return posts.sort("author", "index")["index"].head(_MOST_DEV).to_numpy().astype(np.int64)


def _products(model: Model, subjects: Subjects, belief: Belief) -> Iterator[tuple[np.ndarray, Product]]:
    """In blocks: the posts that their authors have something to say about, and the product of the two beliefs."""
    others = _others(subjects)
    if not len(others.posts):
        return
    prior = model.believe(_blank(subjects))
    for first in range(0, len(others.posts), _BLOCK):
        judges, judge = np.unique(others.judge[first : first + _BLOCK], return_inverse=True)
        authors = model.believe(others.subjects.take(judges))
        telling = np.any([np.zeros(len(authors), bool), *authors.evidence.values()], axis=0)[judge]
        if telling.any():
            posts = others.posts[first : first + _BLOCK][telling]
            yield posts, product_of(belief, posts, authors, judge[telling], prior)


def _others(subjects: Subjects) -> _Others:
    posts = (
        subjects.table.hstack(subjects.posts)
        .filter(pl.len().over("author") > 1)
        .sort("author", "created_at", "text", "id", descending=True, nulls_last=True)
        .with_columns(rank=pl.int_range(pl.len()).over("author"))
        .with_columns(fold=pl.col("rank") % _FOLDS)
        .with_columns(judge=pl.struct("author", "fold").rank("dense") - 1)
    )
    # The post's own belief has read the profile that it carries. Only what it lacks is news.
    lacking = [pl.col(name).is_null().any() for name in _PROFILE]
    profiles = posts.group_by("author").agg(pl.col(*_PROFILE).drop_nulls().first())
    folds = posts.group_by("judge", "author", "fold").agg(lacking).join(profiles, on="author", suffix=" newest")
    folds = folds.with_columns(pl.when(name).then(f"{name} newest").alias(name) for name in _PROFILE).sort("judge")

    newest = posts.filter(pl.col("rank") < _MOST_OTHERS).drop("judge", "subject")
    read = folds.select("author", subject="judge", judged="fold").join(newest, on="author")
    read = read.filter(pl.col("fold") != pl.col("judged")).sort("subject", "rank")
    table = folds.with_columns(id=read.unique("subject", keep="first", maintain_order=True)["id"])
    judges = Subjects(table.select(subjects.table.columns), read.select(subjects.posts.columns))
    return _Others(posts["subject"].to_numpy().astype(np.int64), posts["judge"].to_numpy().astype(np.int64), judges)


def _blank(subjects: Subjects) -> Subjects:
    """One subject with no evidence at all, whose belief is the model's prior."""
    table = subjects.table.clear(1).with_columns(id=pl.lit(""), author=pl.lit(""))
    mentions = pl.lit([], subjects.posts["mentions"].dtype)
    posts = subjects.posts.clear(1).with_columns(subject=pl.lit(0, pl.UInt32), mentions=mentions, is_repost=False)
    return Subjects(table, posts)
