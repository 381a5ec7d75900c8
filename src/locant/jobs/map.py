"""Draw one subject's belief, or write its likeliest region."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import shapely
from matplotlib.figure import Figure

from locant.atomic import replacing
from locant.belief.shapes import Grid
from locant.errors import LocantError
from locant.jobs.batches import answer, level_for, surveyed
from locant.jobs.load import ModelSource, load
from locant.posts.labels import geotag_labels, points_for
from locant.posts.options import DEFAULTS, Reading
from locant.posts.partition import Archive, spooled
from locant.posts.read import Source
from locant.posts.subjects import Level, subject_id
from locant.posts.write import check_not_input
from locant.views.figures import ENDINGS, save_figure
from locant.views.heatmap import heatmap

_REGION = ".geojson"


def map(
    source: Source,
    model: ModelSource = None,
    *,
    id: str | int | None = None,
    output: str | Path | None = None,
    probability: float = 0.9,
    level: Level | None = None,
    reading: Reading = DEFAULTS,
) -> Figure | None:
    """Show where a model believes one user or post to be.

    Args:
        source: Files, a frame or texts, as for `predict`.
        model: A trained model or its folder. Without it, the built-in one.
        id: The subject's id in `predict`'s rows. An input with one subject needs none.
        output: A heat map (.png, .svg) or a region (.geojson) to write, instead of returning the heat map.
        probability: How much of the belief the region holds.
        level: Whether `id` names a user or a post. By default, the model's own level.
        reading: How to read the input.
    """
    if not 0 < probability < 1:
        raise LocantError(f"{probability:g} is not a probability for a region. Give one between 0 and 1, such as 0.9.")
    path = None if output is None else Path(output)
    if path:
        if path.suffix.lower() not in (*ENDINGS, _REGION):
            raise LocantError(f"{path}: the ending picks the format. Use {', '.join(ENDINGS)} or {_REGION}.")
        check_not_input(path, source)
    locator = load(model)
    level = level_for(locator, level)
    with spooled(source, reading) as archive:
        posts = _posts_of(archive, None if id is None else str(id), level)
        batch = answer(posts, surveyed(archive, locator, level), level)
    row = batch.rows.row(0, named=True)

    if path and path.suffix.lower() == _REGION:
        with replacing(path) as draft:
            collection = _collection(Grid.of(batch.belief), probability, row)
            draft.write_text(json.dumps(collection, ensure_ascii=False), encoding="utf-8")
        return None
    truth = points_for(batch.subjects, geotag_labels(posts, level)).rounded()
    geotag = truth if truth.known.all() else None
    figure = heatmap(batch.belief, probability=probability, truth=geotag, title=_title(row, level))
    if path:
        save_figure(figure, path)
    return None if path else figure


def _posts_of(archive: Archive, wanted: str | None, level: Level) -> pl.DataFrame:
    example = None
    for posts in archive.batches():
        ids = posts.select(subject_id(level)).to_series()
        example = example or ids.first()
        if wanted is None and ids.n_unique() == 1 and len(posts) == archive.posts:
            return posts
        if wanted is not None and (ids == wanted).any():
            return posts.filter(ids == wanted)
    if example is None:
        raise LocantError("The input has no posts, so there is nothing to draw.")
    if wanted is None:
        raise LocantError(f"The input has several {level}s. Choose one with --id, such as --id {example!r}.")
    other = "post" if level == "user" else "user"
    hint = f"Its ids look like {example!r}. For a {other}, add --level {other}."
    raise LocantError(f"The input has no {level} with the id {wanted!r}. {hint}")


def _collection(grid: Grid, probability: float, row: dict[str, Any]) -> dict[str, Any]:
    area = grid.area_km2[grid.density >= grid.threshold(probability)].sum()
    region = shapely.transform(grid.region(probability), lambda corners: np.round(corners, 2))
    properties = row | {"probability": probability, "area_km2": round(float(area))}
    feature = {"type": "Feature", "geometry": region.__geo_interface__, "properties": properties}
    return {"type": "FeatureCollection", "features": [feature]}


def _title(row: dict[str, Any], level: Level) -> str:
    place = ", ".join(filter(None, (row["city"], row["country"]))) if row["evidence"] else "no evidence"
    name = "".join(filter(str.isprintable, row["id"]))[:40]
    return f"{level.capitalize()} {name}: {place}\np161 {row['p161']:.2f}, 90% within {row['radius90_km']:,.0f} km"
