"""Set prediction rows beside the truth."""

from collections.abc import Callable

import numpy as np
import polars as pl

from locant.geo.distance import Points, km
from locant.geo.places import Places


def score(
    rows: pl.DataFrame, truth: Points, places: Places, distance: Callable[[Points, Points], np.ndarray] = km
) -> pl.DataFrame:
    """The rows that have a true point, with `true_lat`, `true_lon`, `true_country`, `error_km` and `right_city`."""
    rows, truth = rows.filter(truth.known), truth[truth.known]
    answers = Points(rows["lat"].to_numpy(), rows["lon"].to_numpy())
    true_city = places.city_at(truth)
    return rows.with_columns(
        true_lat=truth.lat,
        true_lon=truth.lon,
        true_country=places.describe(true_city)["country"],
        error_km=distance(answers, truth),
        right_city=places.city_at(answers) == true_city,
    )
