import numpy as np
import pytest
from scipy import sparse

from locant import LocantError
from locant.belief.belief import Belief
from locant.belief.sites import Sites
from locant.belief.top import top_cities
from locant.geo.places import shipped_places


def belief_over(places, shares, weights):
    sites = Sites(places.points[: shares.shape[0]], np.ones(shares.shape[0]), places, lambda: shares)
    return Belief.from_dense(weights, sites, evidence={})


def test_they_match_the_full_product(places):
    random = np.random.default_rng(0)
    shares = random.random((30, len(places))) * (random.random((30, len(places))) < 0.05)
    shares /= shares.sum(axis=1, keepdims=True)
    weights = random.dirichlet(np.full(30, 0.3), 20)
    found = top_cities(belief_over(places, sparse.csr_array(shares), weights), 4)
    for cities, full in zip(found.to_list(), weights @ shares, strict=True):
        best = np.argsort(-full)[:4]
        assert [city["geonameid"] for city in cities] == places.table["geonameid"].gather(best).to_list()
        assert [city["probability"] for city in cities] == pytest.approx(full[best], abs=2e-5)


def test_a_borough_adds_to_its_city_and_impossible_cities_are_left_out():
    places = shipped_places()
    borough = np.flatnonzero(places.city != np.arange(len(places)))[0]
    shares = sparse.csr_array(([1.0, 1.0], ([0, 1], [borough, places.city[borough]])), (2, len(places)))
    belief = belief_over(places, shares, np.array([[0.25, 0.75]]))
    assert top_cities(belief, 3).to_list() == [
        [places.describe(np.array([borough])).row(0, named=True) | {"probability": 1}]
    ]
    with pytest.raises(LocantError, match="1 to 100"):
        top_cities(belief, 0)
