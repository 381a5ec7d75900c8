import json
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
import shapely
from matplotlib.image import imread
from pyproj import Geod

import locant
from locant.belief.belief import Belief
from locant.belief.mixture import SphereMixture
from locant.belief.mixture_belief import MixtureBelief
from locant.belief.shapes import Grid
from locant.belief.sites import Sites
from locant.cli.app import app
from locant.geo.distance import EARTH_RADIUS_KM, Points
from locant.geo.places import shipped_places
from locant.views.figures import figure_bytes
from locant.views.heatmap import heatmap
from locant.views.reliability import (
    error_by_threshold,
    error_distributions,
    errors_above_thresholds,
    reliability_figures,
    threshold_curve,
)


def blobs(form, weights, lat, lon, scale_km):
    """Round Gaussians, as a mixture or as weights over sites."""
    points, scale_km = Points(np.array(lat, float), np.array(lon, float)), np.array(scale_km, float)
    if form == "sites":
        return Belief.from_dense(np.array([weights]), Sites(points, scale_km * 2**0.5, shipped_places()), evidence={})
    parts = (np.array([part], np.float32) for part in (weights, points.vectors(), scale_km / EARTH_RADIUS_KM))
    return MixtureBelief(SphereMixture(*parts), 0, shipped_places(), {})


def area_km2(region):
    return Geod(ellps="WGS84").geometry_area_perimeter(region.segmentize(1))[0] / 1e6


@pytest.mark.parametrize("form", ["mixture", "sites"])
@pytest.mark.parametrize(("lon", "scale_km", "probability", "parts"), [(10, 8, 0.5, 1), (180, 300, 0.9, 2)])
def test_the_region_of_a_gaussian_is_the_disc_that_theory_gives(form, lon, scale_km, probability, parts):
    region = Grid.of(blobs(form, [1.0], [40], [lon], [scale_km])).region(probability)
    assert region.is_valid and len(region.geoms) == parts
    assert area_km2(region) == pytest.approx(-2 * np.pi * scale_km**2 * np.log(1 - probability), rel=0.05)


@pytest.mark.parametrize("form", ["mixture", "sites"])
def test_a_region_takes_the_densest_ground_first(form):
    grid = Grid.of(blobs(form, [0.4, 0.6], [35, -20], [139, -50], [5, 500]))
    town, country = shapely.Point(139, 35), shapely.Point(-50, -20)
    assert grid.region(0.3).contains(town) and area_km2(grid.region(0.3)) < 300
    assert grid.region(0.9).contains(town) and grid.region(0.9).contains(country)
    assert not grid.region(1e-6).is_empty


def test_a_region_and_a_picture_can_hold_a_pole():
    belief = blobs("mixture", [1.0], [90], [0], [300])
    assert Grid.of(belief).region(0.9).bounds == pytest.approx((-180, 84.2, 180, 90), abs=0.2)
    assert figure_bytes(heatmap(belief), ".png").startswith(b"\x89PNG")


def test_a_word_planted_in_two_cities_gives_two_peaks(cmdn, tmp_path):
    locant.map(["nice day here portland"], cmdn, output=tmp_path / "region.geojson", probability=0.8)
    [feature] = json.loads((tmp_path / "region.geojson").read_text(encoding="utf-8"))["features"]
    region = shapely.geometry.shape(feature["geometry"])

    assert len(region.geoms) == 2 and all(part.exterior.is_ccw for part in region.geoms)
    assert region.contains(shapely.MultiPoint([(-122.68, 45.52), (-70.26, 43.66)]))
    assert feature["properties"]["area_km2"] == pytest.approx(area_km2(region), rel=0.1)
    corners = shapely.get_coordinates(region)
    assert (corners == corners.round(2)).all()


def test_the_command_draws_the_subject_that_was_asked_for(tmp_path):
    users = {"user_id": ["1", "<b>$x$"], "text": ["hi", "hi"], "location": ["Lima, Peru", "Nairobi, Kenya"]}
    pl.DataFrame(users).write_parquet(source := tmp_path / "posts.parquet")
    for name in ("map.svg", "map.png"):
        app(["map", str(source), "--id", "<b>$x$", "-o", str(tmp_path / name)])

    assert "User <b>$x$: Nairobi, KE" in "".join(ElementTree.parse(tmp_path / "map.svg").getroot().itertext())
    red, green, _, _ = imread(tmp_path / "map.png")[:-200].T  # above the key
    assert ((red > 0.5) & (green < 0.2)).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "several posts"),
        ({"id": "u1"}, "no post with the id 'u1'.*--level user"),
        ({"id": "p1", "probability": 90}, "between 0 and 1"),
        ({"id": "p1", "output": "map.pdf"}, "ending"),
    ],
)
def test_a_bad_request_is_named(cmdn, two_portlands, options, message):
    with pytest.raises(locant.LocantError, match=message):
        locant.map(two_portlands, cmdn, **options)


def test_the_threshold_curve_is_the_error_of_the_rows_kept():
    error = np.arange(1.0, 1001)
    curve = threshold_curve(pl.DataFrame({"error_km": error, "likelihood": 1 / error}), "likelihood")
    assert curve["kept"].to_list() == pytest.approx(np.linspace(1, 0.05, 20), abs=0.002)
    assert curve["median"].to_list() == pytest.approx(500 * curve["kept"] + 0.5)
    width = curve["mean_high"][0] - curve["mean_low"][0]
    assert width == pytest.approx(2 * 1.96 * error.std() / 1000**0.5, rel=0.2)


@pytest.mark.parametrize("rows", [1, 300])
def test_the_figures_draw_even_when_all_scores_tie(rows):
    scored = pl.DataFrame({"error_km": np.linspace(0, 900, rows), "p161": 0.3, "likelihood": 0.02})
    figures = {
        "Least likelihood": error_by_threshold(scored, "likelihood"),
        "All rows": errors_above_thresholds(scored),
        "_mine": error_distributions({"_mine": scored}),
    }
    for text, figure in figures.items():
        assert text.encode() in figure_bytes(figure, ".svg")


def test_a_report_ranks_each_model_by_its_own_score():
    plain = pl.DataFrame({"error_km": [5.0, 50, 500], "p161": [0.9, 0.5, 0.1]})
    models = {"a": plain, "b": plain.with_columns(likelihood="p161"), "c": plain.with_columns(p161=0.5)}
    assert [title.split()[-2:] for title in reliability_figures(models)][::2] == [
        ["p161:", "a"],
        ["likelihood:", "b"],
        ["of", "errors"],
    ]
