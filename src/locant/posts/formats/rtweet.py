"""The table of R's rtweet package, as `write_as_csv` or `write.csv` saves it."""

import polars as pl
import polars.selectors as cs

from locant.posts.formats.combining import boxes
from locant.posts.formats.contract import TableFormat

_COLUMNS = {
    "mentions": "mentions_screen_name",
    "reposted": "retweet_screen_name",
    "reposted_text": "retweet_text",
    "lon_lat": "coords_coords",
    "lat_lon": "geo_coords",
    "corners": "bbox_coords",
}


def _mend(cells: pl.DataFrame) -> pl.DataFrame:
    # R writes NA for what is absent. A post always has a text and a handle, so there it is the word.
    cells = cells.with_columns((cs.string() - cs.by_name("text", "handle", require_all=False)).replace("NA", None))
    ids = cs.by_name("post_id", "user_id", require_all=False) & cs.string()
    cells = cells.with_columns(ids.str.replace(r"^\s*x([0-9])", "$1"))
    if "corners" in cells.columns:
        # `lat_lng()` adds the centre of any box, even a country's.
        if {"lon_lat", "lat_lon"} & set(cells.columns):
            cells = cells.drop("lat", "lon", strict=False)
        # Four longitudes, then four latitudes.
        cells = cells.with_columns(box=boxes(cells["corners"], lambda n: zip(n[:4], n[4:], strict=True)))
    return cells


def _recognises(names: set[str]) -> bool:
    return "screenname" in names and not names.isdisjoint(
        ["statusid", "bboxcoords", "coordscoords", "accountcreatedat"]
    )


FORMAT = TableFormat("rtweet", _recognises, _COLUMNS, _mend)
