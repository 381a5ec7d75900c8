"""The two families, as the networks learn them (torch) and as beliefs use them (NumPy)."""

import numpy as np
import pytest
import torch
from scipy import stats

from locant.belief.mixture import PlaneMixture, SphereMixture
from locant.belief.mixture_belief import MixtureBelief
from locant.belief.rings import RINGS_KM
from locant.geo.distance import EARTH_RADIUS_KM, Points, km
from locant.geo.places import shipped_places
from locant.nets.iso.densities import log_gaussian, log_von_mises_fisher

MEANS, SCALES, CORRELATIONS, WEIGHTS = [[10, 20], [14, 17]], [[1.5, 3], [2, 0.7]], [0.8, -0.5], [0.3, 0.7]


def one(values):
    return np.array([values], np.float32)


def point(lat, lon):
    return Points(np.array(lat, float), np.array(lon, float))


def on_sphere(weights, lat, lon, scales_km):
    return SphereMixture(one(weights), one(point(lat, lon).vectors()), one(scales_km) / np.float32(EARTH_RADIUS_KM))


def world(step):
    return Points(*np.meshgrid(np.arange(step / 2 - 90, 90, step), np.arange(step / 2 - 180, 180, step)))


def flat(points):
    return Points(points.lat.reshape(1, -1), points.lon.reshape(1, -1))


def scipy_gaussian(component, blur=(0, 0)):
    (north, east), correlation = SCALES[component], CORRELATIONS[component]
    covariance = np.array([[north**2, correlation * north * east], [correlation * north * east, east**2]])
    return stats.multivariate_normal(MEANS[component], covariance + np.diag(blur) ** 2)


def test_gaussians_agree_with_scipy_and_integrate_to_one():
    grid = flat(world(0.5))
    pairs = np.column_stack([grid.lat[0], grid.lon[0]])
    expected = np.column_stack([scipy_gaussian(component).logpdf(pairs) for component in (0, 1)])
    learnt = log_gaussian(*map(torch.tensor, (pairs[:, None], MEANS, SCALES, CORRELATIONS))).numpy()
    believed = PlaneMixture(one(WEIGHTS), one(MEANS), one(SCALES), one(CORRELATIONS)).density(grid)[0]

    np.testing.assert_allclose(learnt, expected, rtol=1e-5)
    np.testing.assert_allclose(believed, np.exp(expected) @ WEIGHTS, rtol=1e-3, atol=1e-9)
    assert np.exp(learnt).sum(axis=0) * 0.25 == pytest.approx([1, 1], abs=1e-4)
    assert believed.sum() * 0.25 == pytest.approx(1, abs=1e-4)


def test_the_floor_adds_to_the_covariance():
    wide = PlaneMixture(one([1]), one(MEANS[:1]), one(SCALES[:1]), one(CORRELATIONS[:1])).widened(222.39)
    expected = scipy_gaussian(0, blur=(2, 2 / np.cos(np.radians(10)))).pdf([12, 19])
    assert wide.density(point([[12]], [[19]])).item() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("lat", "lon", "scale_km"), [(90, 0, 600), (-17, 180, 300), (40, -3, 30_000)])
def test_von_mises_fisher_agrees_with_scipy_and_integrates_to_one(lat, lon, scale_km):
    grid, mean, scale = flat(world(0.5)), point(lat, lon).vectors(), scale_km / EARTH_RADIUS_KM
    square_degrees, vectors = np.cos(np.radians(grid.lat[0])) * 0.25, grid.vectors()[0]
    learnt = log_von_mises_fisher(*(torch.tensor(np.array(part)) for part in (vectors, mean, scale))).numpy()
    believed = on_sphere([1], [lat], [lon], [scale_km]).density(grid)[0]

    np.testing.assert_allclose(learnt, stats.vonmises_fisher(mean, scale**-2).logpdf(vectors), atol=1e-8)
    assert np.exp(learnt) @ square_degrees * np.radians(1) ** 2 == pytest.approx(1, abs=1e-3)
    assert believed @ square_degrees == pytest.approx(1, abs=1e-3)


def test_float32_on_the_sphere_tells_one_kilometre_from_none():
    here, near = (torch.tensor(point(lat, 10).vectors(), dtype=torch.float32) for lat in (45, 45.009))
    scale = torch.tensor(1 / EARTH_RADIUS_KM)
    drop = log_von_mises_fisher(here, here, scale) - log_von_mises_fisher(near, here, scale)
    assert drop.item() == pytest.approx(0.5, abs=0.01)


def test_the_mode_is_the_mean_of_highest_density_and_a_floor_disarms_a_spike():
    mixture = on_sphere([0.05, 0.4, 0.28, 0.27], [0, 20, 40, 40.1], [0, 0, 0, 0], [1, 50, 50, 50])
    assert mixture.mode()[0].lat == pytest.approx([0], abs=1e-4)
    mode, height = mixture.mode(floor_km=30)
    assert mode.lat == pytest.approx([40], abs=1e-4)  # not the heaviest component: its neighbour adds to it
    assert height == pytest.approx(mixture.widened(30).density(mode[:, None])[0])


def test_mass_within_rings_follows_random_draws():
    weights, lat, lon, scales = [0.6, 0.3, 0.1], [50, 52, 10], [8, 9, 100], [40, 200, 900]
    belief = MixtureBelief(on_sphere(weights, lat, lon, scales), 0, shipped_places(), {})
    draws = [
        stats.vonmises_fisher(mean, (EARTH_RADIUS_KM / scale) ** 2, seed=0).rvs(int(20_000 * weight))
        for weight, mean, scale in zip(weights, point(lat, lon).vectors(), scales, strict=True)
    ]
    distance = km(Points.from_vectors(np.concatenate(draws)), belief.point)
    np.testing.assert_allclose(belief.mass_within_rings()[0], (distance[:, None] <= RINGS_KM).mean(axis=0), atol=0.03)


def test_a_component_is_shared_among_the_places_in_it_by_population():
    places = shipped_places()
    belief = MixtureBelief(on_sphere([0.7, 0.3], [48.86, 47.6], [2.35, 7.6], [5, 70]), 0, places, {})
    weights, shares = belief.factors()
    mass = (weights @ shares).toarray()[0]
    by_country = dict(places.table.select("country", mass=mass).group_by("country").sum().rows())

    assert mass.sum() == pytest.approx(1, abs=1e-4)
    assert places.describe(mass.argmax(keepdims=True))["city"].item() == "Paris"
    assert min(by_country["CH"], by_country["DE"], by_country["FR"] - 0.7) > 0.02  # Basel is on three borders
