import numpy as np
import pytest

from locant.geo.distance import Points, ellipsoid_km, km
from locant.geo.places import shipped_places
from locant.geo.tree import COUNTRY_DEPTH, Tree


def points(*pairs):
    return Points(*np.array(pairs, float).T)


def test_known_distances():
    a = points((51.5074, -0.1278), (0, 179.5), (90, 0), (10, 20), (0, 0))
    b = points((48.8566, 2.3522), (0, -179.5), (-90, 77), (10, 20), (0, 90))
    assert km(a, b) == pytest.approx([343.6, 111.2, 20015.1, 0, 10007.6], abs=0.1)
    assert ellipsoid_km(a, b) == pytest.approx([343.9, 111.3, 20003.9, 0, 10018.8], abs=0.1)


@pytest.mark.parametrize(
    ("lat", "lon", "city"),
    [
        (29.70, -95.52, "Houston"),  # nearer to the centre of Bellaire
        (40.65, -73.95, "New York City"),  # Brooklyn
        (51.54, -0.14, "London"),  # Camden
        (41.41, -92.92, "Pella"),
        (-18.14, 178.44, "Suva"),
    ],
)
def test_the_city_at_a_point(lat, lon, city):
    places = shipped_places()
    assert places.describe(places.at(points((lat, lon))))["city"].item() == city


def test_no_place_is_finer_than_a_hundredth_of_a_degree():
    located = shipped_places().points
    assert np.array_equal(located.vectors(), located.rounded().vectors())


def test_children_divide_their_parents_places_and_countries_are_nodes():
    tree = Tree(shipped_places())
    inner = np.arange(tree.first_leaf)
    assert np.array_equal(tree.first_place[inner], tree.first_place[tree.children[inner]])
    assert np.array_equal(tree.end_place[inner], tree.end_place[tree.children[inner + 1] - 1])
    assert np.bincount(tree.parent[1:], tree.users[1:]) == pytest.approx(tree.users[inner])
    country = tree.places.table["country"]
    assert np.array_equal(tree.first_place[tree.depth == COUNTRY_DEPTH], country.arg_unique().to_numpy())
