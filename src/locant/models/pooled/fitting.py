"""Fit `pooled`: count, learn to weigh the counts, and rehearse on authors left out of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch

from locant.geo.distance import Points
from locant.models.builtin.model import Builtin, builtin_model
from locant.models.contract import Run
from locant.models.evidence.judgement import Judgement, weigh_named
from locant.models.evidence.learning import weighed
from locant.models.evidence.topics import without_topics
from locant.models.pooled import strangers
from locant.models.pooled.counts import Counts
from locant.models.pooled.guesses import guessed
from locant.models.pooled.learning import learn, uses_of
from locant.models.pooled.lessons import Lessons, author_numbers, count, lessons_of
from locant.models.pooled.lexicon import Lexicon
from locant.models.pooled.parts import Parts
from locant.models.pooled.settings import PooledSettings
from locant.models.pooled.sharing import LEAST_AUTHORS
from locant.posts.labels import Examples
from locant.progress import log

_MOST_LESSONS = 100_000  # more than the networks will ever be shown
_CALIBRATION_SUBJECTS = 6000
_LEAST_TO_REHEARSE = 50  # training subjects
_AT_ONCE = 256  # subjects


@dataclass(frozen=True)
class Fitted:
    """`rehearsals` are judgements made without the subjects' own authors, and `truth` their labels."""

    builtin: Builtin
    parts: Parts
    rehearsals: list[Judgement]
    truth: Points


def fit(train: Examples, dev: Examples, settings: PooledSettings, run: Run) -> Fitted:
    builtin, random = builtin_model(), np.random.default_rng(run.seed)
    tree, labelled = builtin.gazetteer.tree, train.labelled()
    helpers = _helpers(builtin, train, settings)
    located = Examples.join([labelled, helpers, dev])
    located = Examples(without_topics(located.subjects, builtin.survey([labelled.subjects]).topics), located.points)
    author = np.concatenate(author_numbers(Examples.join([labelled, helpers]).subjects, dev.subjects))
    leaf = (tree.first_leaf + tree.places.at(located.points)).astype(np.int32)
    train_rows, dev_rows = np.arange(len(labelled)), np.arange(len(located) - len(dev), len(located))

    # Leaving one out makes dev as good as unseen even if it is counted. But a dev file of the user's own stays out,
    # so that they can evaluate on it, and so does dev at post level, on which `--with-author` is fitted.
    counted = np.arange(len(located) - (0 if run.dev_is_spare and run.level == "user" else len(dev)))
    counts = count(located.subjects.take(counted), author[counted], leaf[counted], author.max() + 1, builtin, settings)

    taught = np.concatenate([np.sort(random.permutation(train_rows)[:_MOST_LESSONS]), dev_rows])
    lessons = lessons_of(located.subjects.take(taught), author[taught], leaf[taught], counts, builtin, settings)
    train_lessons, dev_lessons = np.split(np.arange(len(taught)), [len(taught) - len(dev)])
    weights = learn(counts, lessons, train_lessons, dev_lessons, labelled, settings, run)

    centres = _centres(labelled.points, leaf[train_rows] - tree.first_leaf, author[train_rows])
    authors = counts.prior.authors[tree.first_leaf :]
    parts = Parts(weights, Lexicon.of(counts, weights), authors, counts.prior.strength, centres)
    # The networks are so small that they barely fit the training subjects better than new ones.
    spare = max(0, _CALIBRATION_SUBJECTS - len(dev)) if len(labelled) >= _LEAST_TO_REHEARSE else 0
    rehearsed = np.concatenate([dev_lessons, random.permutation(train_lessons)[:spare]])
    rehearse = _rehearser(builtin, weights, counts, lessons, settings)
    judgements = [rehearse(rows) for rows in np.array_split(rehearsed, len(rehearsed) // _AT_ONCE + 1)]
    return Fitted(builtin, parts, judgements, located.points[taught[rehearsed]])


def _helpers(builtin: Builtin, train: Examples, settings: PooledSettings) -> Examples:
    """Authors with no geotag whose words and mentions are counted all the same. They are never in the loss."""
    authors = train.subjects.table["author"]
    untagged = ~authors.is_in(authors.filter(train.points.known).implode()).to_numpy()
    helpers = guessed(builtin, train.subjects.take(np.flatnonzero(untagged & settings.unlabelled)))
    if len(helpers):
        log.info("Also counting %s unlabelled subjects whose profile gives a clear place.", f"{len(helpers):,}")
    return helpers


def _rehearser(
    builtin: Builtin, weights: dict[str, np.ndarray], counts: Counts, lessons: Lessons, settings: PooledSettings
) -> Callable[[np.ndarray], Judgement]:
    tensors = {name: torch.from_numpy(array) for name, array in weights.items()}

    def rehearse(rows: np.ndarray) -> Judgement:
        homes, names, pieces = uses_of(tensors, counts, lessons, rows)
        named = lessons.named.take(rows)
        plain, learnt = weigh_named(named, builtin.log_dials(named)).scores, (weighed(names)[1], weighed(pieces)[1])
        return Judgement([], strangers.mixed(builtin.prior, counts.prior, plain, learnt, homes, settings.strangers))

    return rehearse


def _centres(points: Points, place: np.ndarray, author: np.ndarray) -> pl.DataFrame:
    """The middle of the geotags in each place that has enough authors to hide any one of them."""
    middle = pl.col("lat", "lon").quantile(0.5, "nearest").round(2)
    tags = pl.DataFrame({"place": place, "author": author, "lat": points.lat, "lon": points.lon})
    middles = tags.group_by("place", "author").agg(middle).group_by("place").agg(middle, pl.len())
    return middles.filter(pl.col("len") >= LEAST_AUTHORS).drop("len").sort("place")
