"""The table of posts that every reader yields and every job takes."""

import polars as pl

SCHEMA = pl.Schema(
    {
        "post_id": pl.String(),
        "user_id": pl.String(),
        "handle": pl.String(),
        "text": pl.String(),
        "created_at": pl.Datetime("us", "UTC"),
        "lang": pl.String(),
        "location": pl.String(),
        "description": pl.String(),
        "timezone": pl.String(),
        "lat": pl.Float64(),
        "lon": pl.Float64(),
        "is_repost": pl.Boolean(),
        "mentions": pl.List(pl.String),
        "geotag": pl.String(),  # "point", or "box" for the centre of a place's box
    }
)

# A post's place in the whole input, from 0. Readers add it as a last column, so order survives partitioning.
ROW = "row"

# Who wrote a post; null if the input does not say.
AUTHOR = pl.coalesce("user_id", "handle")

# A spreadsheet runs a cell that starts like this, so it gets an apostrophe in front. One that already has
# apostrophes there gets another, which lets the reader take exactly one off again.
FORMULA = r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])"


def kept(name: str) -> str:
    """The name under which an input column travels beside the table's own, so that the two cannot collide."""
    return f"kept:{name}"
