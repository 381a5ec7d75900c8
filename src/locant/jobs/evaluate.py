"""Score models against an input's own geotags."""

from collections.abc import Sequence

import polars as pl

from locant.analysis.metrics import metrics
from locant.analysis.scoring import score
from locant.errors import LocantError
from locant.jobs.batches import answer, level_for, map_batches, surveyed
from locant.jobs.load import ModelSource, load
from locant.models.locator import Locator
from locant.posts.labels import Home, geotag_labels, points_for
from locant.posts.options import DEFAULTS, Reading
from locant.posts.partition import Archive, spooled
from locant.posts.read import Source
from locant.posts.subjects import Level


def evaluate(
    source: Source,
    model: ModelSource | Sequence[ModelSource] = None,
    *,
    level: Level | None = None,
    home: Home = "medoid",
    reading: Reading = DEFAULTS,
) -> dict[str, float]:
    """Accuracy and calibration on the subjects that have a geotag."""
    locator = load(model)  # type: ignore[arg-type]
    with spooled(source, reading) as archive:
        scored = scored_rows(archive, locator, level_for(locator, level), home)
    return {"subjects": len(scored)} | metrics(scored)


def scored_rows(archive: Archive, locator: Locator, level: Level, home: Home) -> pl.DataFrame:
    locator = surveyed(archive, locator, level)

    def job(posts: pl.DataFrame) -> pl.DataFrame:
        batch = answer(posts, locator, level)
        return score(batch.rows, points_for(batch.subjects, geotag_labels(posts, level, home)), locator.places)

    scored = pl.concat(map_batches(archive, job))
    if scored.is_empty():
        raise LocantError("No post in the input has a geotag, so there is nothing to score against.")
    return scored
