"""A request's posts, answered by the same code as `predict`, but with no first pass."""

import polars as pl

from locant.belief.top import top_cities
from locant.errors import LocantError
from locant.jobs.batches import Batch, answer, level_for
from locant.models.locator import Locator
from locant.posts.read import as_table
from locant.posts.table import SCHEMA
from locant.service.schema import Question


def predictions(question: Question, locator: Locator) -> bytes:
    """The JSON of an `Answer`."""
    batch = _answer(question, locator)
    rows = batch.rows
    if question.top:
        rows = rows.with_columns(top=top_cities(batch.belief, question.top))
    if question.explain:
        rows = rows.with_columns(explanation=locator.model.explain(batch.subjects))
    return b'{"predictions":%s}' % rows.write_json().encode()


def map_png(question: Question, locator: Locator) -> bytes:
    batch = _answer(question, locator)
    if len(batch.subjects) > 1:
        raise LocantError(f"A map shows one subject, and these posts are of {len(batch.subjects)}. Send one's.")
    # Only the page asks for maps, so a service that programs use never loads matplotlib.
    from locant.views.figures import figure_bytes
    from locant.views.heatmap import heatmap

    return figure_bytes(heatmap(batch.belief, 0), ".png")


def _answer(question: Question, locator: Locator) -> Batch:
    given = {name for post in question.posts for name, value in post if value is not None} - {"lat", "lon", "geotag"}
    columns = {name: [getattr(post, name) for post in question.posts] for name in given | {"text"}}
    posts = as_table(pl.DataFrame(columns, schema_overrides={"mentions": SCHEMA["mentions"]}))
    if len(posts) > 1:
        posts = posts.filter(pl.col("post_id").is_null() | pl.col("post_id").is_first_distinct())
    return answer(posts, locator, level_for(locator, question.level))
