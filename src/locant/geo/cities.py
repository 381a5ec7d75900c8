"""Cities as labels: the scheme of Han, Cook and Baldwin (COLING 2012), and the nearest city to a point."""

import numpy as np
from scipy.spatial import KDTree

from locant.geo.distance import Points, chord_of
from locant.geo.places import Places

MERGE_KM = 50.0
LEAST_POPULATION = 100_000


def han_cities(places: Places) -> np.ndarray:
    """The rows of the places that stand for cities.

    Within each region, the largest place left takes in all the others within 50 km. The result is a city if it then
    has 100,000 people.
    """
    region = places.table.select("country", "admin1").to_struct().rank("dense").to_numpy()
    # A borough's people are already in its city's population.
    rows = np.flatnonzero(places.city == np.arange(len(places)))
    rows = rows[np.argsort(-places.population[rows], kind="stable")]
    people = places.population[rows].astype(np.int64)
    # The fourth coordinate keeps regions apart.
    positions = np.column_stack([places.points[rows].vectors(), region[rows]])
    index, taken, cities = KDTree(positions, balanced_tree=False), np.zeros(len(rows), bool), []
    for largest in range(len(rows)):
        if taken[largest]:
            continue
        near = np.array(index.query_ball_point(positions[largest], chord_of(MERGE_KM)))
        near = near[~taken[near]]
        taken[near] = True
        if people[near].sum() >= LEAST_POPULATION:
            cities.append(rows[largest])
    return np.array(cities, np.int64)


def nearest(centres: Points, points: Points) -> np.ndarray:
    """For each point, the number of the nearest centre."""
    return KDTree(centres.vectors()).query(points.vectors())[1]
