"""What every kind of model promises."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import locant
from locant.models.kinds import KINDS, model_type
from locant.posts.read import read_posts
from locant.posts.subjects import subjects_of

COLUMNS = ["id", "lat", "lon", "city", "region", "country", "geonameid", "p161", "radius90_km", "evidence"]


@pytest.fixture(scope="module", params=["built-in", *KINDS])
def model(request):
    if request.param == "built-in":
        return locant.load()
    has_epochs = "epochs" in model_type(request.param).settings_type.__struct_fields__
    return locant.train(locant.synth(120, posts=3), kind=request.param, settings={"epochs": 2} if has_epochs else {})


@pytest.fixture(scope="module")
def posts():
    return locant.synth(40, seed=5, posts=3)


@pytest.fixture(scope="module")
def rows(model, posts):
    return locant.predict(posts, model)


def test_every_subject_gets_a_whole_row(model, posts, rows):
    assert rows.columns[: len(COLUMNS)] == COLUMNS
    assert rows["id"].to_list() == posts[f"{model.level}_id"].unique(maintain_order=True).to_list()
    assert rows["p161"].is_between(0, 1).all()
    assert rows["radius90_km"].is_between(1, 21_000).all()
    assert rows["country"].str.contains("^[A-Z]{2}$").all(ignore_nulls=False)
    for name, limit in (("lat", 90), ("lon", 180)):
        assert rows[name].abs().max() <= limit
        assert np.array_equal(rows[name].to_numpy(), rows[name].to_numpy().round(2))


def test_a_belief_is_a_distribution_over_places(model, posts):
    weights, shares = model.model.believe(subjects_of(read_posts(posts), model.level)).factors()
    assert weights.min() >= 0
    assert weights @ shares.sum(axis=1) == pytest.approx(1, abs=0.01)


def test_a_subject_with_no_evidence_has_no_city(model):
    row = locant.predict([{"user_id": "a", "text": ""}], model).row(0, named=True)
    assert (row["city"], row["region"], row["evidence"]) == (None, None, "")


def test_geotags_change_no_prediction(model, posts, rows):
    for changed in (posts.drop("lat", "lon", "geotag"), posts.with_columns(pl.col("lat", "lon").shuffle(seed=0))):
        assert_frame_equal(locant.predict(changed, model), rows, check_exact=True)


def test_an_answer_does_not_depend_on_its_batch(model, posts):
    subjects = subjects_of(read_posts(posts), model.level)
    surveyed = model.survey([subjects])
    together, *apart = (surveyed.rows(part, surveyed.model.believe(part)) for part in [subjects, *subjects.batches(30)])
    assert_frame_equal(pl.concat(apart), together, rel_tol=1e-3, abs_tol=2e-4)


def test_the_order_of_rows_changes_nothing(model, posts, rows):
    shuffled = locant.predict(posts.sample(fraction=1, shuffle=True, seed=0), model)
    assert_frame_equal(shuffled.sort("id"), rows.sort("id"), rel_tol=1e-3, abs_tol=2e-4)


def test_a_saved_model_gives_the_same_answers_and_holds_no_handle(model, posts, rows, tmp_path):
    if model.kind == "built-in":
        with pytest.raises(locant.LocantError, match="comes with locant"):
            model.save(tmp_path)
        return
    model.save(tmp_path / "model")
    assert_frame_equal(locant.predict(posts, tmp_path / "model"), rows, check_exact=True)
    for path in (tmp_path / "model").iterdir():
        stored = (
            pl.read_parquet(path).select(pl.col(pl.String)).write_csv().encode()
            if path.suffix == ".parquet"
            else path.read_bytes()
        )
        assert b"user0_" not in stored
