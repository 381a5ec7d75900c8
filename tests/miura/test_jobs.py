import json
import logging
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import locant
from locant.cli.app import app
from locant.progress import log

SMALL = {"rnn_units": 16, "attention_size": 16, "fc_units": 32, "word_size": 16, "word_epochs": 1, "epochs": 4}


@pytest.fixture(scope="module")
def unified(invented):
    return locant.train(invented, kind="unified", settings=SMALL)


@pytest.fixture(scope="module")
def madcel(invented):
    return locant.train(invented, kind="madcel-lr")


@contextmanager
def ctrl_c_at(start):
    """Interrupt at the first message that starts so."""

    def interrupt(record):
        if record.getMessage().startswith(start):
            raise KeyboardInterrupt
        return True

    level = log.level
    log.setLevel(logging.DEBUG)
    log.addFilter(interrupt)
    try:
        yield
    finally:
        log.removeFilter(interrupt)
        log.setLevel(level)


def test_the_network_learns_and_explains(unified, invented, newcomers):
    constant = locant.train(invented, kind="median", level="user")
    assert locant.evaluate(newcomers, unified)["acc161"] > locant.evaluate(newcomers, constant)["acc161"] + 15
    reasons = locant.predict(newcomers, unified, explain=True).select(pl.nth(-1)).to_series()
    assert {"text", "location", "network"} <= set(reasons.explode().struct["kind"])
    assert reasons.list.eval(pl.element().struct["weight"]).list.sum().max() <= 1.001


def test_labels_spread_through_the_input_to_users_with_no_link_to_a_training_user(madcel, invented):
    known = invented.filter(pl.col("lat").is_not_null() & ~pl.col("text").str.contains("@"))["handle"].unique().sort()
    friends = [f"@{handle}" for handle in known[:20]]
    posts = pl.DataFrame(
        {
            "handle": [f"{ring}{number}" for ring in ("near", "far") for number in range(20)],
            "text": friends + [f"@near{number}" for number in range(20)],
        }
    )
    rows = locant.predict(posts, madcel)
    assert rows["evidence"].str.contains("network").all()
    assert rows[20:]["lat"].n_unique() > 3
    assert locant.predict(posts[20:], madcel)["lat"].n_unique() == 1
    assert_frame_equal(rows.sort("id"), locant.predict(posts.reverse(), madcel).sort("id"))


def test_a_resumed_training_equals_an_unbroken_one(invented, tmp_path):
    options = {"kind": "unified", "settings": SMALL | {"epochs": 3, "batch": 40}}
    posts = invented.head(2000)
    with ctrl_c_at("Epoch 1:"):
        first = locant.train(posts, tmp_path / "model", **options)
    with pytest.raises(locant.LocantError, match="other data or settings"):
        locant.train(posts, tmp_path / "model", resume=True, seed=1, **options)
    with ctrl_c_at("Epoch 1:"):
        resumed = locant.train(posts, tmp_path / "model", resume=True, **options)
    arrays = [model.model.state().arrays for model in (first, resumed, locant.train(posts, **options))]
    same = [all(np.array_equal(one[name], arrays[2][name]) for name in one) for one in arrays[:2]]
    assert same == [False, True]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_own_labels_and_cities(invented, tmp_path):
    users = invented["user_id"].unique().sort()
    north = np.arange(len(users)) % 2 == 0
    pl.DataFrame({"id": users, "lat": np.where(north, 60.1, -33.9), "lon": 18.5}).write_csv(tmp_path / "gold.csv")
    pl.DataFrame({"lat": [60.0, -34.0, 0.0], "lon": 18.5}).write_csv(tmp_path / "cities.csv")
    own = {"labels": tmp_path / "gold.csv", "cities": tmp_path / "cities.csv"}
    posts = invented.head(500).drop("lat", "lon")
    model = locant.train(posts, kind="unified-text", settings=SMALL | {"epochs": 1}, **own)
    assert set(locant.predict(posts, model)["lat"]) <= {60, -34}
    figures = locant.evaluate(posts, model, oracle=True, **own)
    assert figures["city_accuracy"] == figures["acc161"] > 0
    assert figures["oracle_mean_km"] == pytest.approx(11.12, abs=0.01)  # a tenth of a degree


def test_a_comparison_and_its_report(unified, madcel, newcomers, tmp_path, capsys):
    newcomers.write_parquet(tmp_path / "test.parquet")
    unified.save(tmp_path / "a")
    madcel.save(tmp_path / "b")
    models = ["--model", tmp_path / "a", "--model", tmp_path / "b"]
    app(list(map(str, ["evaluate", tmp_path / "test.parquet", *models, "--json", "--report", tmp_path / "r.html"])))
    result = json.loads(capsys.readouterr().out)
    assert result["models"][str(tmp_path / "b")] == pytest.approx(locant.evaluate(newcomers, madcel))
    assert result["oracle"]["mean_km"] < result["models"][str(tmp_path / "a")]["mean_km"]
    assert len(result["significance"]) == 1
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("Attention weights of", "Attention patterns of", "most confident errors"))


def test_a_search_resumes_and_saves_its_best(invented, tmp_path):
    options = {"kind": "madcel-lr", "grid": {"bucket": [1000, 5], "mu2": [0.1, 1]}}
    with ctrl_c_at("Trial 4"), pytest.raises(KeyboardInterrupt):
        locant.tune(invented, tmp_path / "best", **options)
    with pytest.raises(locant.LocantError, match="another search"):
        locant.tune(invented, tmp_path / "best", resume=True, metric="mean_km", **options)
    with ctrl_c_at("Trial 3"):
        best, trials = locant.tune(invented, tmp_path / "best", resume=True, **options)
    assert trials["bucket"].to_list() == [5, 5, 1000, 1000]
    assert locant.load(tmp_path / "best").settings == best.settings
    assert locant.train(invented, kind="madcel-lr", settings=trials[0, :2].to_dicts()[0]).card.dev == best.card.dev
    assert_frame_equal(pl.read_csv(tmp_path / "best.trials.csv"), trials)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["best", "best.trials.csv"]


def test_anonymous_posts_do_not_inherit_the_links_of_the_same_row_in_training():
    posts = pl.DataFrame({"text": [f"hi @pair{row // 2}" for row in range(60)], "lat": np.arange(1.0, 61), "lon": 9.0})
    rows = locant.predict(["hi"] * 60, locant.train(posts, kind="madcel-lr"))
    assert set(rows["evidence"]) == {"text"}


@pytest.mark.parametrize("kind", ["unified", "madcel-lr-stack"])
def test_posts_with_nothing_but_one_geotag_still_give_a_model(kind):
    posts = pl.DataFrame({"user_id": (np.arange(60) // 2).astype(str), "text": "", "lat": 48.21, "lon": 16.37})
    model = locant.train(posts, kind=kind, level="post", settings={"epochs": 1})
    assert locant.predict(["hello @someone"], model).select("lat", "lon", "evidence").row(0) == (48.21, 16.37, "")
