import json

import pytest
import shapely
from shapely import box

import locant


def write(path, *features):
    listed = [
        {"type": "Feature", "geometry": shape and shapely.geometry.mapping(shape), "properties": properties}
        for shape, properties in features
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": listed}), encoding="utf-8-sig")
    return path


IBERIA = [(box(-10, 36, -7, 43), {"code": 1, "NAME": "West"}), (box(-7, 36, 3, 43), {"code": 2, "NAME": "East"})]


def test_people_outside_every_area_are_other(hearsay, residents, tmp_path):
    areas = write(tmp_path / "a.geojson", (IBERIA[0][0], {"NAME": "=West", "Population": "2000"}), IBERIA[1])
    posts = residents({"Lisbon": 10, "Madrid": 20, "Tokyo": 7})
    table = locant.count(posts, hearsay(), areas=areas, output=tmp_path / "counts.geojson")
    assert table.select("area", "count", "per_100k").rows() == [
        ("East", 20, None),
        ("=West", 10, 500),
        ("other", 7, None),
    ]
    east = json.loads((tmp_path / "counts.geojson").read_bytes())["features"][0]
    assert shapely.geometry.shape(east["geometry"]).equals(IBERIA[1][0])


def test_a_city_is_divided_among_its_districts_and_the_intervals_say_so(hearsay, residents, tmp_path):
    areas = write(tmp_path / "a.geojson", (box(-4, 40, -3.7, 41), None), (box(-3.7, 40, -3.4, 41), None))
    table = locant.count(residents({"Madrid": 200}), hearsay(), areas=areas).sort("area")
    assert table["area"].to_list() == ["1", "2"]
    assert table["count"].to_list() == pytest.approx([100, 100], abs=10)
    assert (table["high"] - table["low"]).min() > 40


def test_features_of_one_name_are_one_area(hearsay, residents, tmp_path):
    areas = write(tmp_path / "a.geojson", *((shape, names | {"zone": "Iberia"}) for shape, names in IBERIA))
    table = locant.count(residents({"Lisbon": 3, "Madrid": 3}), hearsay(), areas=areas, area_name="zone")
    assert table.select("area", "count").rows() == [("Iberia", 6)]


def test_longitudes_may_run_to_360(hearsay, residents, tmp_path):
    areas = write(tmp_path / "a.geojson", (box(170, -30, 300, 60), {"name": "Wide"}))
    table = locant.count(residents({"Suva": 5, "Chicago": 5, "Tokyo": 5}), hearsay(), areas=areas)
    assert table.select("area", "count").rows() == [("Wide", 10), ("other", 5)]


@pytest.mark.parametrize(
    ("features", "options", "cause"),
    [
        ([], {}, "no features"),
        ([(shapely.Point(0, 0), {})], {}, "feature 1: its geometry is not a closed polygon"),
        ([IBERIA[0], (None, {})], {}, "feature 2"),
        ([(box(400_000, 100_000, 500_000, 200_000), {})], {}, "EPSG:4326"),
        ([(box(36, -10, 43, -7), {})], {}, "longitude comes before latitude"),
        ([*IBERIA, (box(-5, 39, -2, 42), {"NAME": "Centre"})], {}, "'East' and 'Centre' overlap"),
        (IBERIA, {"area_name": "name"}, "Choose from: 'code', 'NAME'"),
    ],
)
def test_bad_areas_name_the_cause(hearsay, tmp_path, features, options, cause):
    with pytest.raises(locant.LocantError, match=cause):
        locant.count(["Madrid"], hearsay(), areas=write(tmp_path / "a.geojson", *features), **options)


def test_the_areas_file_is_never_overwritten(hearsay, tmp_path):
    areas = write(tmp_path / "a.geojson", *IBERIA)
    with pytest.raises(locant.LocantError, match="also an input"):
        locant.count(["Madrid"], hearsay(), areas=areas, output=areas)


def test_a_file_of_another_format_is_refused(hearsay, tmp_path):
    (tmp_path / "a.shp").write_bytes(b"\x00\x00\x27\x0a\xff\xfe")
    with pytest.raises(locant.LocantError, match="not GeoJSON"):
        locant.count(["Madrid"], hearsay(), areas=tmp_path / "a.shp")
