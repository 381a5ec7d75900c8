import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import locant
from locant.disk import rows_on_disk
from locant.models.pooled import lessons
from locant.posts.read import as_table
from locant.posts.sampling import sample_of
from locant.posts.shelf import Shelf
from locant.posts.shelved import Shelved, joined
from locant.posts.subjects import Subjects, subjects_of

QUICK = {"epochs": 1}


def test_shelved_subjects_equal_those_in_memory(posts):
    subjects, shelf = subjects_of(as_table(posts), "user"), Shelf()
    first, *others = subjects.batches(100)
    shelved = joined([first, *(Shelved.put(part, shelf) for part in others)])
    for rows in (np.random.default_rng(0).permutation(len(subjects))[:150], np.zeros(0, int)):
        expected = subjects.take(rows)
        for found in (shelved.take(rows), Subjects.join(list(shelved.take(rows).batches(70)))):
            assert_frame_equal(found.table, expected.table)
            assert_frame_equal(found.posts, expected.posts)


def test_batches_can_keep_an_authors_posts_together(posts):
    subjects = subjects_of(as_table(posts.sort("user_id")), "post")
    authors = [batch.authors.n_unique() for batch in subjects.batches(50, whole_authors=True)]
    assert len(authors) > 5
    assert sum(authors) == subjects.authors.n_unique()


def test_rows_on_disk_equal_their_parts():
    parts = [[(np.arange(6).reshape(3, 2), np.array([0, 1, 3]))], [(np.zeros((0, 2), int), np.array([0, 0]))]]
    [(items, starts)] = rows_on_disk(parts * 2)
    assert (items.ravel().tolist(), starts.tolist()) == ([*range(6)] * 2, [0, 1, 3, 3, 4, 6, 6])


@pytest.mark.parametrize("kind", ["pooled", "unified", "cmdn-sphere"])
def test_training_never_holds_all_the_posts_and_ignores_their_order(kind, monkeypatch):
    posts, held = locant.synth(400, seed=4, posts=3, geotagged=1), []
    batches, join = Shelved.batches, Subjects.join
    monkeypatch.setattr(Shelved, "batches", lambda self, posts=0, **options: batches(self, 200, **options))
    monkeypatch.setattr(Subjects, "join", lambda parts: held.append(sum(len(p.posts) for p in parts)) or join(parts))
    monkeypatch.setattr(locant.load().model.__class__, "survey_authors", 50)
    monkeypatch.setattr("locant.jobs.train.with_prior", lambda locator, *_: locator)  # it holds a bounded sample
    one, other = (locant.train(given, kind=kind, settings=QUICK) for given in (posts, posts.reverse()))
    assert 0 < max(held) < len(posts) / 3
    assert_frame_equal(locant.predict(posts.head(50), one), locant.predict(posts.head(50), other))


def test_counting_by_ranges_of_keys_changes_nothing(posts, monkeypatch):
    whole = locant.train(posts, settings=QUICK)
    monkeypatch.setattr(lessons, "_POSTS_PER_RANGE", 70)
    assert_frame_equal(locant.predict(posts, locant.train(posts, settings=QUICK)), locant.predict(posts, whole))


def test_a_kind_that_needs_everything_at_once_still_trains(posts):
    assert len(locant.predict(posts, locant.train(posts, kind="madcel-lr"))) == posts["user_id"].n_unique()


def test_a_sample_of_authors_depends_on_neither_order_nor_batches(posts):
    def sample(table, parts):
        batches = as_table(table).with_columns(part=pl.col("user_id").hash() % parts).partition_by("part")
        return set(sample_of(batches, 30).select("user_id", "post_id").iter_rows())

    chosen = sample(posts, 1)
    assert len({user for user, _ in chosen}) == 30
    assert sample(posts.reverse(), 9) == chosen
