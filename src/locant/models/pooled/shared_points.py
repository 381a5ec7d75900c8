"""Which place a geotag stands for.

Most geotags are the centres of boxes, and that of a large city often lies in a neighbour: Rio de Janeiro's is nearest
to Nova Iguaçu. Such a point is shared by many authors, and their location fields tell which city it is.
"""

import numpy as np
import polars as pl

from locant.geo.distance import Points, km
from locant.models.builtin.model import Builtin
from locant.models.pooled.guesses import profile_only
from locant.posts.labels import Examples

_LEAST_VOTES = 5
_MOST_ASKED, _MOST_EACH = 50_000, 200  # authors, in all and at one point
_REACH_KM = 45


def places_of(points: Points, train: Examples, builtin: Builtin) -> np.ndarray:
    """The gazetteer's place at each point, unless the authors in `train` who share that point name another."""
    places = builtin.gazetteer.tree.places
    named = _table(points).join(_named_points(train, builtin), ["lat", "lon"], "left", maintain_order="left")["city"]
    return named.fill_null(pl.Series(places.at(points))).to_numpy()


def _named_points(train: Examples, builtin: Builtin) -> pl.DataFrame:
    """A city claims only the point where most name it, so a suburb whose people name it too stays itself."""
    places, point = builtin.gazetteer.tree.places, ["lat", "lon"]
    tags = _table(train.points).with_columns(train.subjects.authors).with_row_index("row")
    tags = tags.unique([*point, "author"], keep="first", maintain_order=True).with_columns(shared=pl.len().over(point))
    asked = tags.filter(pl.col("shared") >= _LEAST_VOTES, pl.int_range(pl.len()).over(point) < _MOST_EACH)
    asked = asked.sort("shared", "row", descending=[True, False]).head(_MOST_ASKED).sort("row")
    if asked.is_empty():
        return asked.select(*point, city=pl.col("row").cast(pl.Int64))

    voters = train.take(asked["row"].to_numpy().astype(np.int64))
    beliefs = (builtin.believe(profile_only(batch)) for batch in voters.subjects.batches())
    place, said = map(np.concatenate, zip(*((each.place, each.evidence["location"]) for each in beliefs), strict=True))
    city = places.city[place].astype(np.int64)
    votes = asked.with_columns(city=city, own=places.city_at(voters.points))
    votes = (
        votes.filter(said & (km(places.points[city], voters.points) <= _REACH_KM)).group_by(*point, "city", "own").len()
    )
    votes = votes.with_columns(majority=2 * pl.col("len") > pl.col("len").sum().over(point))
    claims = votes.sort("len", *point, descending=True).unique("city", keep="first")
    return claims.filter("majority", pl.col("len") >= _LEAST_VOTES, pl.col("city") != pl.col("own")).select(
        *point, "city"
    )


def _table(points: Points) -> pl.DataFrame:
    rounded = points.rounded()
    return pl.DataFrame({"lat": rounded.lat, "lon": rounded.lon})
