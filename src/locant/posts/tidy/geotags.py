"""A post's point: its own, or else the centre of its place's box."""

from typing import Any, NamedTuple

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
        usable, centres = _centres(box.gather(boxed))
        columns = {name: columns[name].scatter(boxed.filter(usable), values) for name, values in centres.items()}
    return Geotags(columns, int(frame["given"].sum()), frame["impossible"], frame["halved"])


def _centres(boxes: pl.Series) -> tuple[pl.Series, dict[str, Any]]:
    """Which boxes are small enough to stand for a town, and the columns for those."""
    import numpy as np

    from locant.geo.distance import Points, km

    west, south, east, north = np.nan_to_num(boxes.list.to_array(4).to_numpy(), nan=999).clip(-999, 999).T
    possible = (np.maximum(abs(west), abs(east)) <= 180) & (np.maximum(abs(south), abs(north)) <= 90)
    width = east - west + 360 * (east < west)
    # The corners of a box that nearly circles the globe are close together the other way round.
    small = (width < 180) & (km(Points(south, west), Points(north, east)) <= BOX_DIAGONAL_KM)
    lat, lon = ((south + north) / 2).round(8), ((west + width / 2 + 180) % 360 - 180).round(8)
    usable = possible & small & ((lat != 0) | (lon != 0))
    return pl.Series(usable), {"lat": lat[usable], "lon": lon[usable], "geotag": "box"}
