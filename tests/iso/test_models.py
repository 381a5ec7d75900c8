from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import locant
from locant.geo.distance import Points, km
from locant.geo.places import shipped_places
from locant.models.contract import Run
from locant.models.iso.network import Network
from locant.models.iso.settings import NetworkSettings
from locant.posts.labels import examples_of
from locant.posts.read import read_posts

KINDS = ["cmdn", "cmdn-sphere", "mdn", "cnn-l1", "cnn-l2", "mlp-l1", "mlp-l2", "enet", "mean", "median"]
QUICK = {"epochs": 4, "components": 6}


def errors(rows, lat, lon):
    return km(Points(rows["lat"].to_numpy(), rows["lon"].to_numpy()), Points(np.array(lat), np.array(lon)))


def test_l2_lands_between_two_cities_and_cmdn_on_the_likelier(two_portlands, cmdn):
    regression = locant.train(two_portlands, kind="cnn-l2", settings=QUICK)
    assert -112 < locant.predict(["nice day here portland"], regression)["lon"].item() < -85
    rows = locant.predict(["nice day here portland", "nice day here oregon"], cmdn)
    assert errors(rows, 45.52, -122.68).max() < 30
    assert rows["likelihood"][0] < rows["likelihood"][1]


@pytest.mark.parametrize("kind", ["cmdn", "cmdn-sphere"])
def test_many_posts_on_one_exact_point_do_not_capture_every_answer(planted, kind):
    spike, north, south = (44.0, 20.0), (46.0, 15.0), (42.0, 16.0)
    posts = planted(("north", *north, 200, 0.4), ("south", *south, 200, 0.4), ("north south", *spike, 1, 0))
    posts = pl.concat([posts, planted(("north", *spike, 70, 0), ("south", *spike, 70, 0), seed=1)])
    posts = posts.with_columns(user_id=pl.format("u{}", pl.row_index()), post_id=None)
    texts = ["so very nice north", "so very nice south"]

    chosen = locant.train(posts, dev=posts[::5], kind=kind, settings=QUICK)
    assert errors(locant.predict(texts, chosen), *zip(north, south, strict=True)).max() < 80
    bare = locant.train(posts, dev=posts[::5], kind=kind, settings=QUICK | {"floor_km": 0})
    assert errors(locant.predict(texts, bare), *spike).max() < 20


def test_the_sphere_finds_a_place_across_the_antimeridian_and_a_pole(planted):
    posts = planted(("bula", -16.8, 180, 150, 0.2), ("hello", 51.5, 0, 150, 0.2))
    station = planted(("ice", -89.5, 0, 150, 0.1)).with_columns(lon=np.linspace(-179, 179, 150))
    posts = pl.concat([posts, station.with_columns(pl.col("user_id", "post_id") + "s")])
    model = locant.train(posts, kind="cmdn-sphere", settings={"epochs": 3, "components": 3})
    assert errors(locant.predict(["so nice bula", "so nice ice"], model), [-16.8, -90], [180, 0]).max() < 30


def test_only_the_sphere_reads_the_profile(planted, cmdn):
    posts = planted(("", 35.0, 135.8, 100, 0.1), ("", 48.9, 2.3, 100, 0.1), ("", -34.6, -58.4, 100, 0.1))
    east, south = pl.col("lon") > 100, pl.col("lat") < 0
    posts = posts.with_columns(location=pl.when(east).then(pl.lit("Kyoto")), lang=pl.when(south).then(pl.lit("es")))
    model = locant.train(posts, kind="cmdn-sphere", settings=QUICK)
    asked = pl.DataFrame({"text": ["so nice day"] * 2, "location": ["kyoto", None], "lang": [None, "es"]})
    rows = locant.predict(asked, model)

    assert errors(rows, [35.0, -34.6], [135.8, -58.4]).max() < 50
    assert rows["evidence"].to_list() == ["location,text", "text,language"]
    assert locant.predict(asked, cmdn)["evidence"].to_list() == ["text", "text"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_learns_and_keeps_its_answers_when_saved_or_asked_alone(two_portlands, kind, tmp_path):
    settings = {"epochs": 3, "components": 6} if kind in KINDS[:7] else {}
    model = locant.train(two_portlands, tmp_path / "model", dev=two_portlands[::4], kind=kind, settings=settings)
    posts = two_portlands.with_columns(text=pl.when(pl.row_index() > 0).then("text"))
    rows = locant.predict(posts, model)

    assert ("likelihood" in rows.columns) == kind.startswith(("cmdn", "mdn"))
    assert (rows["evidence"][0], rows["city"][0]) == ("", None)
    if kind in ("mean", "median"):
        assert rows["lon"].unique().item() == pytest.approx(getattr(posts["lon"], kind)(), abs=2)
    else:
        assert np.median(errors(rows.tail(150), 30.27, -97.74)) < 400
    assert (errors(rows, posts["lat"], posts["lon"]) <= rows["radius90_km"].to_numpy()).mean() > 0.8
    loaded = locant.load(tmp_path / "model")
    for some in (slice(0, 1), slice(300, 301), slice(7, 530, 3)):
        assert_frame_equal(locant.predict(posts[some], loaded), rows[some], check_exact=True)


@pytest.mark.parametrize("kind", ["cmdn-sphere", "mlp-l1", "enet"])
def test_users_with_no_text_on_one_point_still_train(kind):
    posts = pl.DataFrame({"user_id": [str(n // 2) for n in range(60)], "text": "", "lat": 10.0, "lon": 20.0})
    model = locant.train(posts, kind=kind, level="user", settings={} if kind == "enet" else {"epochs": 1})
    assert locant.predict(posts, model).select("lat", "lon").unique().rows() == [(10.0, 20.0)]


def test_a_resumed_training_ends_where_an_unbroken_one_does(two_portlands, tmp_path):
    posts = read_posts(two_portlands)
    train, dev = examples_of(posts[1::2], "post"), examples_of(posts[::4], "post")
    run = Run("cmdn", "post", shipped_places(), checkpoint=tmp_path / "checkpoint")

    def weights(epochs, run):
        return Network.fit(train, dev, NetworkSettings(epochs=epochs, components=6), run).state().arrays

    early = weights(1, run)
    resumed, unbroken = weights(3, replace(run, resume=True)), weights(3, replace(run, checkpoint=None))
    np.testing.assert_equal(resumed, unbroken)
    assert (early["network.embedding"] != resumed["network.embedding"]).any()
