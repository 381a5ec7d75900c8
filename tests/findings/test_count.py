import json
from datetime import date

import numpy as np
import polars as pl
import pytest
import shapely
from polars.testing import assert_frame_equal

import locant
from locant.cli.app import app
from locant.jobs import count as count_job
from locant.posts import partition

CITIES = ["Chicago", "Houston", "São Paulo", "Tokyo", "Madrid", "Lagos", "Lisbon", "Suva"]
SHIFTED = {"Chicago": 100, "São Paulo": 200, "Tokyo": 100, "Madrid": 300, "Lagos": 800, "Lisbon": 500}


def by_name(table, column):
    return dict(table.select(column, "count").iter_rows())


def test_certain_subjects_are_counted_exactly(hearsay, residents):
    posts = residents({"Chicago": 30, "Houston": 20, "Tokyo": 10})
    countries = locant.count(posts, hearsay())
    assert countries.columns == ["country", "count", "low", "high", "per_100k"]
    assert by_name(countries, "country") == {"US": 50, "JP": 10}
    assert by_name(locant.count(posts, hearsay(), by="region"), "region") == {"Illinois": 30, "Texas": 20, "Tokyo": 10}
    chicago = locant.count(posts, hearsay(), by="city").row(0, named=True)
    assert (chicago["city"], chicago["geonameid"]) == ("Chicago", 4887398)
    assert chicago["per_100k"] == pytest.approx(30 / 27, rel=0.1)


@pytest.mark.parametrize("own_sites", [False, True])
def test_a_shifted_population_is_recovered(hearsay, residents, own_sites):
    posts, model = residents(SHIFTED, truthful=0.6), hearsay(0.6, own_sites)

    def error(**options):
        found = by_name(locant.count(posts, model, by="city", **options), "city")
        return sum(abs(found.get(city, 0) - SHIFTED.get(city, 0)) for city in {*found, *SHIFTED})

    assert error() < error(keep_prior=True) / 4


def test_without_a_known_prior_nothing_is_corrected(hearsay, residents, caplog):
    posts = residents(SHIFTED, truthful=0.6)
    assert_frame_equal(locant.count(posts, hearsay(0.6, prior={})), locant.count(posts, hearsay(0.6), keep_prior=True))
    assert "not corrected" in caplog.text


def test_one_country_is_not_forced_back_to_the_world(hearsay, residents):
    posts = residents({"Suva": 500}, truthful=0.8)
    assert by_name(locant.count(posts, hearsay(0.8), keep_prior=True), "country")["FJ"] < 150
    assert by_name(locant.count(posts, hearsay(0.8)), "country")["FJ"] > 450


def test_a_slight_lean_in_weak_evidence_is_not_blown_up(hearsay, residents):
    """The posts say nothing of where anyone is, but the model takes each for a faint clue. Its prior is 4%."""
    posts = residents(dict.fromkeys(CITIES, 400) | {"Lagos": 1200})
    assert by_name(locant.count(posts, hearsay(0.07)), "country")["NG"] < 0.07 * len(posts)


def test_intervals_hold_the_truth_even_for_a_model_that_is_too_sure(hearsay, residents):
    held, widths, truth = [], [], dict(zip(CITIES, [500, 400, 300, 300, 200, 150, 100, 50], strict=True))
    for seed in range(8):
        table = locant.count(residents(truth, truthful=0.85, seed=seed), hearsay(0.9), by="city")
        for row in table.filter(pl.col("city").is_in(CITIES)).iter_rows(named=True):
            held.append(row["low"] <= truth[row["city"]] <= row["high"])
            widths.append((row["high"] - row["low"]) / truth[row["city"]])
    assert np.mean(held) >= 0.85
    assert np.median(widths) < 0.6


def test_counts_agree_between_levels_of_detail(hearsay, residents):
    posts = residents(SHIFTED | {"Houston": 300}, truthful=0.6)
    countries, cities = (locant.count(posts, hearsay(0.6), by=by, min_count=0) for by in ("country", "city"))
    summed = cities.group_by("country").agg(pl.col("count").sum())
    assert by_name(summed, "country") == pytest.approx(by_name(countries, "country"), abs=0.2)
    assert countries["count"].sum() == pytest.approx(len(posts), abs=0.5)


@pytest.mark.parametrize("own_sites", [False, True])
def test_batches_order_and_sampling_change_little(hearsay, residents, monkeypatch, own_sites):
    posts, model = residents(SHIFTED, truthful=0.6), hearsay(0.6, own_sites)
    whole = locant.count(posts, model)
    monkeypatch.setattr(partition, "BATCH_POSTS", 300)
    assert_frame_equal(locant.count(posts.reverse(), model, workers=2), whole, abs_tol=0.11, rel_tol=0.01)
    monkeypatch.setattr(count_job, "_SAMPLE", 1000)
    assert by_name(locant.count(posts, model), "country")["NG"] == pytest.approx(whole["count"][0], rel=0.05)


def test_small_counts_appear_in_no_output(hearsay, residents, tmp_path):
    posts = residents({"Chicago": 30, "Tokyo": 5, "Lisbon": 4, "Suva": 2})
    layer, report = tmp_path / "counts.geojson", tmp_path / "counts.html"
    table = locant.count(posts, hearsay(), by="city", output=layer, report=report)
    assert by_name(table, "city") == {"Chicago": 30, "Tokyo": 5, "other": 6}
    other = json.loads(layer.read_bytes())["features"][-1]
    assert other["geometry"] is None
    assert other["properties"]["per_100k"] is other["properties"]["geonameid"] is None
    for text in (layer.read_text("utf-8"), report.read_text("utf-8")):
        assert "Tokyo" in text
        assert "Lisbon" not in text
    assert by_name(locant.count(posts, hearsay(), by="city", min_count=0), "city")["Suva"] == 2


def test_many_posts_by_one_person_are_still_a_small_count(hearsay, residents):
    posts = pl.concat([residents({"Chicago": 9}), residents({"Suva": 40}, user_id="prolific")])
    assert by_name(locant.count(posts, hearsay(), level="post"), "country") == {"US": 9, "other": 40}


def test_posts_by_few_authors_are_less_certain_but_not_useless(hearsay, residents):
    posts = residents({"Chicago": 2500, "Houston": 1500, "São Paulo": 1500, "Tokyo": 700, "Madrid": 600}, 0.8)
    authors = posts.with_columns(user_id=pl.int_range(pl.len()) // 10)
    apart, together = (locant.count(frame, hearsay(0.8), level="post").row(0, named=True) for frame in (posts, authors))
    assert apart["count"] == pytest.approx(together["count"], abs=0.2)
    assert apart["high"] - apart["low"] < together["high"] - together["low"] < 0.4 * together["count"]


def test_a_tiny_input_gives_only_other(hearsay, tmp_path):
    table = locant.count(["Suva"], hearsay(), output=tmp_path / "a.geojson", report=tmp_path / "a.html")
    assert table.select("country", "count", "high").rows() == [("other", 1, 1)]


def test_a_user_counts_once_in_each_period_they_posted_in(hearsay, residents):
    times = ["2024-03-04T10:00:00Z", "2024-03-04T23:59:00Z", "2024-03-10T01:00:00Z", "2024-03-11T00:00:00Z", None]
    posts = pl.concat([residents({"Tokyo": 6}, created_at=time) for time in times], how="vertical_relaxed")
    days = [date(2024, 3, day) for day in (4, 10, 11)]
    assert by_name(locant.count(posts, hearsay(), per="day"), "day") == dict.fromkeys([*days, None], 6)
    assert by_name(locant.count(posts, hearsay(), per="week", level="post"), "week") == {
        days[0]: 18,
        days[2]: 6,
        None: 6,
    }


def test_each_slice_gets_its_own_correction(hearsay, residents):
    before = residents({"Chicago": 900, "Lagos": 100}, 0.6, seed=1, count="before")
    after = residents({"Chicago": 100, "Lagos": 900}, 0.6, seed=2, count="after")
    table = locant.count(pl.concat([before, after]), hearsay(0.6), per="count").filter(country="NG")
    assert by_name(table, "input_count") == pytest.approx({"before": 100, "after": 900}, abs=120)


def test_countries_are_valid_polygons_on_both_sides_of_the_antimeridian(hearsay, residents, tmp_path):
    locant.count(residents({"Suva": 9, "Chicago": 8}), hearsay(), output=tmp_path / "counts.geojson")
    fiji, states = shapely.from_geojson((tmp_path / "counts.geojson").read_bytes()).geoms
    assert fiji.is_valid and states.is_valid
    assert fiji.contains(shapely.Point(178, -17.8)) and fiji.area < 3
    assert states.contains(shapely.Point(-98, 39))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"by": "county"}, "Choose from: country"),
        ({"by": "city", "areas": "a.geojson"}, "Give one of them"),
        ({"area_name": "NAME"}, "--areas"),
        ({"per": "day"}, "No post has a time"),
        ({"per": "topic"}, "no column 'topic'"),
        ({"per": "mentions"}, "holds lists"),
        ({"min_count": -1}, "0 or more"),
        ({"output": "counts.txt"}, "ending"),
        ({"report": "counts.pdf"}, ".html"),
    ],
)
def test_bad_options_name_the_cause(hearsay, residents, options, cause):
    with pytest.raises(locant.LocantError, match=cause):
        locant.count(residents({"Tokyo": 6}), hearsay(), **options)


@pytest.mark.parametrize("by", ["country", "city"])
def test_subjects_with_no_evidence_are_counted_but_not_placed(by):
    table = locant.count([{"text": ""}, {"text": "..."}], by=by)
    assert table.select("country", "count").rows() == [("other", 2)]


def test_the_command_reads_and_writes_files(tmp_path):
    (tmp_path / "posts.csv").write_text("user_id,text,location\n" + "".join(f"{n},hi,Nairobi\n" for n in range(40)))
    app(["count", str(tmp_path / "posts.csv"), "--by", "city", "-o", str(tmp_path / "counts.csv")])
    row = pl.read_csv(tmp_path / "counts.csv").row(0, named=True)
    assert (row["country"], row["city"]) == ("KE", "Nairobi")
    assert row["low"] < row["count"] <= row["high"] == 40
