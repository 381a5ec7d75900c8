"""Fit `pooled`: count, learn to weigh the counts, and rehearse on authors left out of them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch

from locant.geo.distance import Points
from locant.geo.tree import COUNTRY_DEPTH, DEPTH
from locant.models.builtin.model import Builtin, builtin_model
from locant.models.contract import Run
from locant.models.evidence.judgement import Judgement
from locant.models.evidence.learning import weighed
from locant.models.evidence.prior import Prior, prior_of
from locant.models.evidence.topics import without_topics
from locant.models.pooled import strangers
from locant.models.pooled.guesses import guessed
from locant.models.pooled.learning import Sheet, learn, sheets
from locant.models.pooled.lessons import author_numbers, count, lessons_of
from locant.models.pooled.lexicon import Lexicon
from locant.models.pooled.parts import Parts
from locant.models.pooled.settings import PooledSettings
from locant.models.pooled.shared_points import places_of
from locant.models.pooled.sharing import LEAST_AUTHORS
from locant.posts.labels import Examples
from locant.progress import log
from locant.text.keys import keys

# The networks are shown a fixed amount of evidence, so long timelines need fewer subjects than single posts.
_LESSONS, _LESSON_POSTS = (10_000, 100_000), 1_000_000
_CALIBRATION_SUBJECTS = 5000
_POSTS_EACH = 6  # lessons from one author, at most
_DEAF = 1e7  # a strength of the gazetteer that no count of authors moves
_AT_ONCE = 128  # subjects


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
    located = Examples(without_topics(located.subjects, _topics(builtin, labelled)), located.points)
    author = author_numbers(labelled.subjects.authors, helpers.subjects.authors, dev.subjects.authors)
    leaf = (tree.first_leaf + places_of(located.points, labelled, builtin)).astype(np.int32)
    train_rows, dev_rows = np.arange(len(labelled)), np.arange(len(located) - len(dev), len(located))

    # Leaving one out makes dev as good as unseen even if it is counted. But a dev file of the user's own stays out,
    # so that they can evaluate on it, and so does dev at post level, on which `--with-author` is fitted.
    counted = np.arange(len(located) - (0 if run.dev_is_spare and run.level == "user" else len(dev)))
    is_labelled = (counted < len(labelled)) | (counted >= len(labelled) + len(helpers))
    counts = count(located.subjects.take(counted), author[counted], leaf[counted], is_labelled, tree, settings)

    if train.guessed:
        # People in small towns rarely give a clear place, so within a country the gazetteer knows better.
        strength = np.where(np.arange(DEPTH + 1) > COUNTRY_DEPTH + 1, _DEAF, counts.prior.strength)
        counts = replace(counts, labelled_prior=prior_of(tree, counts.prior.authors[tree.first_leaf :], strength))

    most = np.clip(_LESSON_POSTS * len(located) / located.subjects.post_starts[-1], *_LESSONS)
    studied, tested = _split(train_rows, dev_rows, author, int(most), random)
    taught = np.concatenate([studied, tested])
    lessons = lessons_of(located.subjects.take(taught), author[taught], leaf[taught], counts, builtin, settings)
    train_lessons, dev_lessons = np.split(np.arange(len(taught)), [len(studied)])
    weights = learn(counts, lessons, train_lessons, dev_lessons, labelled, settings, run)

    centres = _centres(labelled.points, leaf[train_rows] - tree.first_leaf, author[train_rows])
    authors = counts.labelled_prior.authors[tree.first_leaf :]
    parts = Parts(
        weights, Lexicon.of(counts, weights, settings.coarseness), authors, counts.labelled_prior.strength, centres
    )
    judgements = [
        _rehearse(sheet, weights, builtin.prior, counts.labelled_prior, settings)
        for sheet in sheets(counts, lessons, np.array_split(dev_lessons, len(tested) // _AT_ONCE + 1))
    ]
    return Fitted(builtin, parts, judgements, located.points[tested])


def _topics(builtin: Builtin, train: Examples) -> tuple[str, ...]:
    key = keys(train.subjects.authors)
    sampled = np.flatnonzero(key <= np.unique(key)[: builtin.survey_authors][-1])
    return builtin.survey(train.subjects.take(sampled).batches(whole_authors=True)).topics


def _split(
    train: np.ndarray, dev: np.ndarray, author: np.ndarray, most: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The subjects that the networks learn from, and those that stop and calibrate them.

    Up to a third of the training authors join a small dev. They are still counted, which is what matters most.
    """

    def few_each(rows: np.ndarray) -> np.ndarray:
        rows = random.permutation(rows)
        turn = pl.DataFrame({"author": author[rows]}).select(pl.int_range(pl.len()).over("author")).to_series()
        return np.sort(rows[turn.to_numpy() < _POSTS_EACH][:most])

    train, dev = few_each(train), few_each(dev)
    authors = random.permutation(np.unique(author[train]))
    share = np.clip((_CALIBRATION_SUBJECTS - len(dev)) / len(train), 0, 1 / 3)
    reserved = np.isin(author[train], authors[: int(share * len(authors))])
    return train[~reserved], np.concatenate([dev, train[reserved]])


def _helpers(builtin: Builtin, train: Examples, settings: PooledSettings) -> Examples:
    """Authors with no geotag whose words and mentions are counted all the same. They are never in the loss."""
    authors = train.subjects.authors
    untagged = ~authors.is_in(authors.filter(train.points.known).implode()).to_numpy()
    helpers = guessed(builtin, train.subjects.take(np.flatnonzero(untagged & settings.unlabelled)))
    if len(helpers):
        log.info("Also counting %s unlabelled subjects whose profile gives a clear place.", f"{len(helpers):,}")
    return helpers


def _rehearse(
    sheet: Sheet, weights: dict[str, np.ndarray], world: Prior, trained: Prior, settings: PooledSettings
) -> Judgement:
    names, pieces = sheet.uses({name: torch.from_numpy(array) for name, array in weights.items()})
    plain, learnt = (sheet.named, sheet.builtin_dials), (weighed(names)[1], weighed(pieces)[1])
    return Judgement([], strangers.mixed(world, trained, plain, learnt, sheet.homes, settings))


def _centres(points: Points, place: np.ndarray, author: np.ndarray) -> pl.DataFrame:
    """The middle of the geotags in each place that has enough authors to hide any one of them."""
    middle = pl.col("lat", "lon").quantile(0.5, "nearest").round(2)
    tags = pl.DataFrame({"place": place, "author": author, "lat": points.lat, "lon": points.lon})
    middles = tags.group_by("place", "author").agg(middle).group_by("place").agg(middle, pl.len())
    return middles.filter(pl.col("len") >= LEAST_AUTHORS).drop("len").sort("place")
