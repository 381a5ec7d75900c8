"""Estimate a place for every user or post."""

from pathlib import Path
from typing import Any

import polars as pl

from locant.jobs.batches import answer, level_for, map_batches, surveyed
from locant.jobs.load import ModelSource, load
from locant.posts.options import DEFAULTS, Reading
from locant.posts.partition import spooled
from locant.posts.read import Source
from locant.posts.subjects import Level
from locant.posts.write import check_output, write_table


def predict(
    source: Source,
    model: ModelSource = None,
    *,
    output: str | Path | None = None,
    level: Level | None = None,
    workers: int | None = None,
    reading: Reading = DEFAULTS,
) -> Any:
    """One row for each user or post."""
    if output is not None:
        check_output(Path(output), source)
    locator = load(model)
    level = level_for(locator, level)
    with spooled(source, reading) as archive:
        locator = surveyed(archive, locator, level)
        rows = map_batches(archive, lambda posts: answer(posts, locator, level).rows, workers)
        return pl.concat(rows) if output is None else write_table(rows, Path(output))
