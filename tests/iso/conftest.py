import numpy as np
import polars as pl
import pytest

import locant


@pytest.fixture(scope="session")
def planted():
    """Make posts from rows of (words, latitude, longitude, how many, scatter in degrees). Each has its own author."""

    def make(*groups, seed=0):
        random, rows = np.random.default_rng(seed), []
        for words, lat, lon, count, scatter in groups:
            for north, east in random.normal(0, scatter, (count, 2)):
                filler = " ".join(random.choice(["so", "very", "nice", "day", "here", "now"], 3))
                rows.append((f"{filler} {words}", lat + north, (lon + east + 180) % 360 - 180))
        posts = pl.DataFrame(rows, schema=["text", "lat", "lon"], orient="row")
        return posts.with_columns(user_id=pl.format("u{}", pl.row_index()), post_id=pl.format("p{}", pl.row_index()))

    return make


@pytest.fixture(scope="session")
def two_portlands(planted):
    """`portland` is used in Oregon and, half as often, in Maine. `oregon` and `maine` each mean one of them."""
    oregon, maine = (45.52, -122.68), (43.66, -70.26)
    return planted(
        ("portland", *oregon, 175, 0.1),
        ("portland", *maine, 85, 0.1),
        ("oregon", *oregon, 60, 0.1),
        ("maine", *maine, 60, 0.1),
        ("texas", 30.27, -97.74, 150, 0.1),
    )


@pytest.fixture(scope="session")
def cmdn(two_portlands):
    return locant.train(two_portlands, dev=two_portlands[::5], kind="cmdn", settings={"epochs": 4, "components": 6})
