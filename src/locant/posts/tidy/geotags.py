"""A post's point: its own, or else the centre of its place's box."""

from typing import NamedTuple

import polars as pl

BOX_DIAGONAL_KM = 160.0


class Geotags(NamedTuple):
    columns: dict[str, pl.Series]  # lat, lon, geotag
    given: int  # how many exact points there were, possible or not
    impossible: pl.Series
    halved: pl.Series


def geotags(lat: pl.Series, lon: pl.Series, kind: pl.Series, box: pl.Series | None) -> Geotags:
    y, x = pl.col("lat"), pl.col("lon")
    given = y.is_not_null() & x.is_not_null() & ((y != 0) | (x != 0))
    exact = given & (y.abs() <= 90) & (x.abs() <= 180)
    frame = pl.DataFrame({"lat": lat, "lon": lon, "kind": kind}).select(
        lat=pl.when(exact).then(y),
        lon=pl.when(exact).then(x),
        geotag=pl.when(exact).then(pl.when(pl.col("kind") == "box").then(pl.lit("box")).otherwise(pl.lit("point"))),
        given=given,
        impossible=given & ~exact,
        halved=y.is_null() != x.is_null(),
    )
    columns = frame.select("lat", "lon", "geotag").to_dict()
    if box is not None and len(boxed := (box.is_not_null() & frame["lat"].is_null()).arg_true()):
        for centres in _centres(box.gather(boxed)):
            columns[centres.name] = columns[centres.name].scatter(boxed, centres)
    return Geotags(columns, int(frame["given"].sum()), frame["impossible"], frame["halved"])


def _centres(boxes: pl.Series) -> pl.DataFrame:
    """Null for a box that is too large to stand for a town."""
    from locant.geo.distance import Points, km

    west, south, east, north = (boxes.list.get(side).clip(-999, 999) for side in range(4))
    possible = (west.abs() <= 180) & (east.abs() <= 180) & (south.abs() <= 90) & (north.abs() <= 90)
    width = east - west + 360 * (east < west).cast(pl.Float64)
    corners = (Points(lat.clip(-90, 90).to_numpy(), lon.to_numpy()) for lat, lon in ((south, west), (north, east)))
    # The corners of a box that nearly circles the globe are close together the other way round.
    small = possible & (width < 180) & (pl.Series(km(*corners)) <= BOX_DIAGONAL_KM)
    lat, lon = ((south + north) / 2).round(8), ((west + width / 2 + 180) % 360 - 180).round(8)
    usable = pl.lit(small & ((lat != 0) | (lon != 0)))
    return pl.select(
        lat=pl.when(usable).then(lat), lon=pl.when(usable).then(lon), geotag=pl.when(usable).then(pl.lit("box"))
    )
