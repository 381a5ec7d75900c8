import numpy as np
import polars as pl
import pytest

from locant.analysis.metrics import metrics
from locant.belief.belief import Belief
from locant.belief.calibration import Calibration
from locant.belief.rings import HIT_RING
from locant.belief.sites import Sites
from locant.geo.distance import Points, km
from locant.geo.places import shipped_places


def belief_over(lons, probabilities):
    sites = Sites(Points(np.zeros(len(lons)), np.array(lons, float)), np.ones(len(lons)), shipped_places())
    return Belief.from_dense(np.atleast_2d(probabilities), sites, evidence={})


def test_the_point_is_in_the_heaviest_cluster_and_never_between():
    belief = belief_over([0, 60, 60.1, 60.2], [0.35, 0.2, 0.25, 0.2])
    assert belief.point.lon.tolist() == [60.1]
    assert belief.mass_within_rings()[0, HIT_RING] == pytest.approx(0.65)


def test_mass_is_measured_across_the_antimeridian():
    belief = belief_over([179.5, -179.5, 170], [0.6, 0.3, 0.1])
    assert belief.mass_within_rings()[0, HIT_RING] == pytest.approx(0.9)


def test_calibration_makes_an_overconfident_belief_honest():
    random, lons = np.random.default_rng(0), np.concatenate([[0], np.geomspace(0.05, 150, 40)])
    honest = np.exp(-((np.arange(len(lons)) - random.uniform(0, 30, (8000, 1))) ** 2) / 60)
    honest /= honest.sum(axis=1, keepdims=True)
    truth = Points(np.zeros(8000), lons[(honest.cumsum(axis=1) > random.random((8000, 1))).argmax(axis=1)])
    belief = belief_over(lons, honest**4 / (honest**4).sum(axis=1, keepdims=True))
    mass, error = belief.mass_within_rings(), km(belief.point, truth)

    def figures(calibration):
        p161, radius = calibration.apply(mass[4000:])
        rows = pl.DataFrame({"error_km": error[4000:], "right_city": False, "p161": p161, "radius90_km": radius})
        return metrics(rows.with_row_index("id"))

    before, after = figures(Calibration.identity()), figures(Calibration.fit(mass[:4000], error[:4000]))
    assert before["coverage90"] < 80
    assert before["calibration_gap"] > 4
    assert after["coverage90"] == pytest.approx(90, abs=2)
    assert after["calibration_gap"] < 2


def test_metrics_worked_by_hand():
    rows = pl.DataFrame(
        {
            "id": list("abcde"),
            "error_km": [0.0, 161, 162, 10, 1000],
            "right_city": [True, False, False, True, False],
            "p161": [0.9, 0.8, 0.5, 0.4, 0.1],
            "radius90_km": [5.0, 200, 100, 50, 2000],
        }
    )
    expected = {"city_accuracy": 40, "acc161": 60, "mean_km": 266.6, "median_km": 161, "calibration_gap": 30}
    expected |= {"surest_fifth_acc161": 100, "coverage90": 80, "half_coverage_gap": 90 - 200 / 3}
    assert {name: metrics(rows)[name] for name in expected} == pytest.approx(expected)
