"""Fields that a table spreads over several columns, or holds inside one."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from locant.posts.cells import text_column
from locant.posts.formats.post import box_around
from locant.posts.table import SCHEMA

_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"

Fields = dict[str, pl.Series]


def combined(fields: Fields) -> list[pl.Series]:
    """The columns of a raw chunk, from those that `columns.SYNONYMS` found."""
    for step in (_longest_text, _repost_flag, _day_and_clock, _printed_user, _points):
        step(fields)
    return [column.alias(name) for name, column in fields.items() if name in SCHEMA or name in ("box", "reposted")]


def boxes(cells: pl.Series, corners: Callable[[list[str]], Iterable[Any]] | None = None) -> pl.Series:
    """`corners` arranges a cell's numbers as (lon, lat) pairs. By default they alternate."""
    arrange = corners or (lambda numbers: zip(numbers[::2], numbers[1::2], strict=True))
    texts = text_column(cells).to_list()
    found = {text: box_around(arrange(re.findall(_NUMBER, text or ""))) for text in set(texts)}
    return pl.Series([found[text] for text in texts], dtype=pl.List(pl.Float64))


def _filled(cells: pl.Series) -> pl.Series:
    return text_column(cells).replace("", None)


def _longest_text(fields: Fields) -> None:
    for name in ("full_text", "reposted_text", "reposted_full_text"):
        if name in fields:
            longer = _filled(fields[name])
            fields["text"] = longer.fill_null(text_column(fields["text"])) if "text" in fields else longer


def _repost_flag(fields: Fields) -> None:
    """Where a column tells, it has no nulls, which would leave the matter to the text's prefix."""
    if (flag := fields.get("is_repost")) is not None:
        fields["is_repost"] = flag.fill_null(False) if flag.dtype == pl.Boolean else text_column(flag).fill_null("")
    elif "reposted_id" in fields:
        fields["is_repost"] = _filled(fields["reposted_id"]).is_not_null()


def _day_and_clock(fields: Fields) -> None:
    if "clock" in fields and "created_at" in fields and fields["created_at"].dtype != pl.Datetime:
        # A workbook gives a bare date with midnight, and a bare time with the day its calendar starts.
        given = _filled(fields["created_at"])
        day = given.str.strip_suffix(" 00:00:00")
        clock = _filled(fields["clock"]).str.replace(r"^1(899|90[04])-\d\d-\d\d ", "")
        joinable = (~day.str.contains(r":|^[0-9.]{9,}$") & clock.str.contains(r"^\s*\d\d?:")).fill_null(False)
        fields["created_at"] = (day + " " + clock).zip_with(joinable, given)


def _printed_user(fields: Fields) -> None:
    """pandas saves a tweet's whole user object in the `user` column, as Python prints it."""
    if "handle" in fields and (cells := text_column(fields["handle"])).str.starts_with("{").any():
        inner = cells.str.extract(r"""['"](?:screen_name|username|acct|handle)['"]: ?['"]([^'"]+)""")
        fields["handle"] = inner.fill_null(cells)


def _points(fields: Fields) -> None:
    if "geojson" in fields and "lon_lat" not in fields:
        # Two bare numbers could be in either order. A GeoJSON point is not.
        fields["lon_lat"] = _filled(fields["geojson"]).str.extract(r"""['"]coordinates['"]: ?(\[[^\[\]]*\])""")
    for name in ("lon_lat", "lat_lon"):
        if name in fields:
            numbers = text_column(fields[name]).str.extract_all(_NUMBER)
            for position, axis in enumerate(name.split("_")):
                found = numbers.list.get(position, null_on_oob=True)
                fields[axis] = _filled(fields[axis]).fill_null(found) if axis in fields else found
    if "ring" in fields:
        fields["box"] = boxes(fields["ring"])
