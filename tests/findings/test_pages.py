"""The service's page and the reports, in a real browser."""

import json
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
import shapely

import locant
from locant.analysis.breakdown import breakdown, main_language
from locant.analysis.scoring import score
from locant.geo.distance import Points
from locant.jobs.batches import answer
from locant.posts.read import read_posts
from locant.posts.subjects import subjects_of
from locant.views.basemap import View
from locant.views.evaluation_report import evaluation_report

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script> $\\x$ 東京\x07"
PICTURES_DRAWN = "[...document.images].every((image) => image.naturalWidth > 0)"


def test_the_page_shows_a_belief_and_keeps_markup_as_text(page, service):
    page.goto(service[0])
    page.get_by_label("Post").fill(MARKUP[:50])
    page.get_by_label("Location field").fill("<b>Nairobi</b>")
    page.get_by_role("button").click()
    page.wait_for_selector("[aria-busy=false] #map")
    page.evaluate("document.getElementById('map').decode()")
    assert page.inner_text("#place").startswith("Nairobi")
    assert page.locator("#cities tr").count() == 6
    assert "nairobi" in page.inner_text("#evidence")

    # A trained model repeats the user's own words as evidence.
    def echo(route):
        answer = route.fetch().json()
        answer["predictions"][0]["explanation"][0]["piece"] = answer["predictions"][0]["city"] = MARKUP
        route.fulfill(json=answer)

    page.route("**/predict", echo)
    page.get_by_role("button").click()
    page.wait_for_selector("#evidence :text('onerror')")
    assert page.locator("img").count() == page.locator("script").count() == 1
    assert not page.faults
    assert all(url.removeprefix("blob:").startswith(service[0]) for url in page.requested)


def open_report(page, path, figures):
    page.goto(path.as_uri())
    assert page.locator("img").count() == figures
    assert page.evaluate(PICTURES_DRAWN)
    assert page.locator("script").count() == 0
    assert MARKUP[:50] in page.inner_text("body")
    assert not page.faults
    assert [url for url in page.requested if not url.startswith("data:")] == [path.as_uri()]


def test_the_count_report_works_offline_and_its_figures_can_be_saved(page, hearsay, residents, tmp_path):
    features = [
        {"geometry": shapely.geometry.mapping(shapely.box(west, 36, west + 5, 43)), "properties": properties}
        for west, properties in [(-12, {"name": MARKUP, "population": 900}), (-7, {"name": "B", "population": 100})]
    ]
    (tmp_path / "areas.geojson").write_text(json.dumps({"features": features}))
    posts = residents({"Lisbon": 20, "Madrid": 9})
    locant.count(posts, hearsay(), areas=tmp_path / "areas.geojson", report=tmp_path / "report.html")
    open_report(page, tmp_path / "report.html", figures=3)
    saved = {}
    for ending in ("PNG", "SVG"):
        with page.expect_download() as download:
            page.get_by_role("link", name=ending).nth(1).click()
        saved[ending] = download.value.path().read_bytes()
    assert saved["PNG"].startswith(b"\x89PNG")
    assert "<img src=x" in "".join(ElementTree.fromstring(saved["SVG"]).itertext())


@pytest.mark.parametrize("per", ["day", "topic"])
def test_a_report_of_slices(page, hearsay, residents, tmp_path, per):
    days = [residents({"Suva": 6 + day}, created_at=f"2024-03-0{day}T10:00:00Z", topic=MARKUP) for day in (1, 2, 3)]
    locant.count(pl.concat(days), hearsay(), per=per, report=tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate(PICTURES_DRAWN) and page.locator("img").count() == 2
    assert ("2024-03-02\tFiji\t8.0" if per == "day" else MARKUP[:50]) in page.inner_text("table")


def test_the_evaluation_report_shows_whom_a_model_fails(page, hearsay, residents, places, tmp_path):
    posts = pl.concat([residents({"Tokyo": 40}, lang="ja"), residents({"Lagos": 30}, seed=1, lang="en")])
    batch = answer(read_posts(posts), hearsay(0.9), "user")
    truth = Points(np.repeat([35.7, 38.7], [40, 30]), np.repeat([139.7, -9.1], [40, 30]))
    scored = score(batch.rows.with_columns(main_language(batch.subjects)), truth, places)
    evaluation_report({MARKUP: scored}, "user", comparison=pl.DataFrame({MARKUP: [0.01234]})).save(tmp_path / "a.html")
    open_report(page, tmp_path / "a.html", figures=5)
    for row in ("Japan\t40\t100.0", "Portugal\t30\t0.0", "en\t30\t0.0", "0.0123"):
        assert row in page.inner_text("body")


def test_small_groups_are_merged_and_intervals_are_wilsons():
    scored = pl.DataFrame({"error_km": [0.0] * 30 + [999.0] * 22, "p161": 0.5, "radius90_km": 10.0})
    table = breakdown(scored, pl.Series(["a"] * 50 + ["b", "c"]))
    assert table.select("group", "subjects", "acc161").rows() == [("a", 50, 60), ("other", 2, 0)]
    assert table.select("low", "high").row(0) == pytest.approx((48.4, 70.6), abs=0.05)


def test_the_main_language_is_that_of_most_posts():
    posts = read_posts(pl.DataFrame({"user_id": list("abbbb"), "text": "x", "lang": [None, "en", "pt", "pt", None]}))
    assert main_language(subjects_of(posts, "user")).to_list() == [None, "pt"]


def test_a_view_across_the_antimeridian_stays_narrow():
    fiji_and_samoa = Points(np.array([-18.1, -13.8]), np.array([178.4, -171.8]))
    view = View.around(fiji_and_samoa)
    x, _ = view.xy(fiji_and_samoa)
    assert view.west < x[0] < x[1] < view.east < view.west + 20
    assert view.layer("land").contains_point((x[0] - 0.4, -17.8))
