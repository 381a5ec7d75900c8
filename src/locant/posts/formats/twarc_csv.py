"""API v2 tweets as `twarc2 csv` flattens them."""

import polars as pl
import polars.selectors as cs

from locant.posts.formats.contract import TableFormat

_COLUMNS = {
    "mentions": "entities.mentions",
    "reposted": "retweeted_username",
    "reposted_id": "referenced_tweets.retweeted.id",
}


def _mend(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.with_columns(cs.string().str.replace_all("\\n", "\n", literal=True))


def _recognises(names: set[str]) -> bool:
    return "referencedtweetsretweetedid" in names or any(name.startswith("twarc") for name in names)


FORMAT = TableFormat("twarc-csv", _recognises, _COLUMNS, _mend)
