"""Fit `pooled`, from examples to a model and the beliefs that calibrate it."""

import numpy as np
import torch

from locant.geo.distance import Points
from locant.models.builtin.model import builtin_model
from locant.models.contract import Run
from locant.models.evidence.judgement import Judgement, belief_from
from locant.models.evidence.learning import weighed
from locant.models.pooled.learning import learn, uses_of
from locant.models.pooled.lessons import author_numbers, count, lessons_of
from locant.models.pooled.lexicon import Lexicon
from locant.models.pooled.settings import PooledSettings
from locant.posts.labels import Examples
from locant.ragged import take_rows

_MOST_LESSONS = 100_000  # more than the networks will ever be shown
_CALIBRATION_SUBJECTS = 6000


def fit(model_type, train: Examples, dev: Examples, settings: PooledSettings, run: Run):
    builtin = builtin_model()
    tree, random = builtin.gazetteer.tree, np.random.default_rng(run.seed)
    train = train.labelled()
    located = Examples.join([train, dev])
    author = np.concatenate(author_numbers(train.subjects, dev.subjects))
    leaf = (tree.first_leaf + tree.places.at(located.points)).astype(np.int32)
    counted = np.arange(len(train))
    counts = count(located.subjects.take(counted), author[counted], leaf[counted], author.max() + 1, builtin, settings)

    taught = np.concatenate([np.sort(random.permutation(len(train))[:_MOST_LESSONS]), len(train) + np.arange(len(dev))])
    lessons = lessons_of(located.subjects.take(taught), author[taught], leaf[taught], counts, builtin, settings)
    train_rows, dev_rows = np.flatnonzero(taught < len(train)), np.flatnonzero(taught >= len(train))
    weights = learn(counts, lessons, train_rows, dev_rows, train, settings, run)
    places = _centres(located.points[counted], leaf[counted] - tree.first_leaf, author[counted])
    authors = counts.prior.authors[tree.first_leaf :]
    model = model_type(builtin, settings, weights, Lexicon.of(counts, weights), authors, counts.prior.strength, places)

    tensors = {name: torch.from_numpy(array) for name, array in weights.items()}
    extra = random.permutation(train_rows)[: max(0, _CALIBRATION_SUBJECTS - len(dev_rows))]
    for group in (dev_rows, extra):
        judgements = []
        for rows in np.array_split(group, len(group) // 256 + 1):
            homes, named, pieces = uses_of(tensors, counts, lessons, rows)
            builtin_dials = lessons.builtin_dials[take_rows(lessons.named.starts, rows)[1]]
            judgements.append(
                Judgement(
                    [],
                    model.with_strangers(
                        weighed(named)[1], weighed(pieces)[1], lessons.named.take(rows), builtin_dials, homes
                    ),
                )
            )
        if len(group):
            model.rehearsals.append((belief_from(model.sites, judgements), located.points[taught[group]]))
    return model


def _centres(points: Points, place: np.ndarray, author: np.ndarray):
    """The middle of the geotags in each place that has enough authors to hide any one of them."""
    import polars as pl

    tags = pl.DataFrame({"place": place, "author": author, "lat": points.lat, "lon": points.lon})
    by_author = tags.group_by("place", "author").agg(pl.col("lat", "lon").quantile(0.5, "nearest"))
    middles = by_author.group_by("place").agg(pl.col("lat", "lon").quantile(0.5, "nearest").round(2), pl.len())
    return middles.filter(pl.col("len") >= 5).drop("len").sort("place")
