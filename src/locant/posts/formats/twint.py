"""twint's CSV and JSON. Its `timezone`, `geo` and `near` describe the collector and the search, never the user."""

import polars as pl

from locant.posts.formats.contract import TableFormat

_COLUMNS = {"timezone": "", "collector_zone": "timezone", "day": "date", "is_repost": "retweet"}


def _mend(cells: pl.DataFrame) -> pl.DataFrame:
    """`date` and `time` are on the collector's clock. An offset in `timezone` says what that was."""
    if not {"day", "collector_zone", "created_at"} <= set(cells.columns):
        return cells
    day, zone, created = (pl.col(name).cast(pl.String) for name in ("day", "collector_zone", "created_at"))
    # The form saved through pandas has the time in `date` too.
    clock = pl.col("clock").cast(pl.String) if "clock" in cells.columns else None
    local = pl.concat_str(day, *([] if clock is None else [clock]), zone, separator=" ")
    epoch = created.str.contains(r"^[0-9.]+$")
    named = zone.str.contains(r"^[+-][0-9]") | (created == day)
    return cells.with_columns(created_at=pl.when(~epoch & named).then(local).otherwise(created))


def _recognises(names: set[str]) -> bool:
    marks = {"conversationid", "likescount", "retweetscount", "repliescount", "nlikes", "quoteurl", "userrtid", "near"}
    return "tweet" in names and (bool(names & marks) or {"date", "time", "timezone", "username"} <= names)


FORMAT = TableFormat("twint", _recognises, _COLUMNS, _mend)
