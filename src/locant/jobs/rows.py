"""The rows that `predict` gives for a batch: the answers, and what was asked for beside them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from locant.belief.top import top_cities
from locant.errors import LocantError
from locant.geo.distance import Points
from locant.geo.places import Places
from locant.jobs.batches import Batch
from locant.posts.labels import Home, geotag_labels
from locant.posts.subjects import Level, subject_id
from locant.posts.table import ROW, kept

_POINT_KM, _BOX_KM = 1.0, 80.0  # how far a geotag can be from the truth, once rounded; half the largest box


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """See `locant.predict`."""

    level: Level
    use_geotags: bool
    home: Home
    with_author: bool
    top: int
    explain: bool
    keep: tuple[str, ...]
    attach: bool
    min_p161: float | None
    min_likelihood: float | None

    def __post_init__(self) -> None:
        if self.with_author and self.level != "post":
            raise LocantError("--with-author locates posts. Add --level post.")
        if self.top < 0:
            raise LocantError(f"--top {self.top} is not a number of cities. Give 1 or more.")
        if not 0 <= (self.min_p161 or 0) <= 1:
            raise LocantError(f"--min-p161 {self.min_p161} is not a probability. Give a number from 0 to 1.")


def rows_of(batch: Batch, wishes: Wishes) -> pl.DataFrame:
    """With `ROW`, the position in the input of each row's post or of its subject's first."""
    rows = batch.rows
    if wishes.with_author:
        from locant.models.author import rows_with_author

        rows = rows_with_author(batch.locator, batch.subjects, batch.belief, wishes.top)
    elif wishes.top:
        rows = rows.with_columns(top=top_cities(batch.belief, wishes.top))
    if wishes.explain:
        rows = rows.with_columns(explanation=batch.locator.model.explain(batch.subjects))
    if wishes.use_geotags:
        rows = _from_geotags(rows, batch.posts, batch.locator.places, wishes)

    taken = {*rows.columns, "post_id", ROW}
    carried = [pl.col(kept(name)).alias(f"input_{name}" if name in taken else name) for name in wishes.keep]
    if wishes.attach:
        posts = batch.posts.select(subject_id("post").alias("post_id"), subject_id(wishes.level), ROW, *carried)
        return posts.join(rows, on="id", maintain_order="left").select("post_id", *rows.columns, *posts.columns[2:])
    firsts = batch.posts.select(subject_id(wishes.level), ROW, *carried)
    if len(firsts) > len(rows):
        firsts = firsts.group_by("id", maintain_order=True).agg(pl.all().drop_nulls().first())
    return rows.hstack(firsts.drop("id"))


def trusted(rows: pl.DataFrame, wishes: Wishes) -> pl.DataFrame:
    if wishes.min_p161 is not None:
        rows = rows.filter(pl.col("p161") >= wishes.min_p161)
    if wishes.min_likelihood is not None:
        if "likelihood" not in rows.columns:
            raise LocantError("Only cmdn, cmdn-sphere and mdn give a likelihood. Filter with --min-p161 instead.")
        rows = rows.filter(pl.col("likelihood").fill_null(np.inf) >= wishes.min_likelihood)
    return rows


def _from_geotags(rows: pl.DataFrame, posts: pl.DataFrame, places: Places, wishes: Wishes) -> pl.DataFrame:
    """Where a subject has geotags they are the answer, and the model's own extra columns are left empty."""
    labels = geotag_labels(posts, wishes.level, wishes.home)
    point = Points(labels["lat"].to_numpy(), labels["lon"].to_numpy()).rounded()
    boxed = posts.filter(pl.col("geotag") == "box").select(subject_id(wishes.level))["id"]
    answers = places.describe(places.at(point)).with_columns(
        id=labels["id"],
        lat=point.lat,
        lon=point.lon,
        p161=pl.lit(1.0),
        radius90_km=pl.when(labels["id"].is_in(boxed.implode())).then(_BOX_KM).otherwise(_POINT_KM),
        evidence=pl.lit("geotag"),
    )
    return rows.update(pl.concat([rows.clear(), answers], how="diagonal"), on="id", include_nulls=True)
