"""Estimate a place for every user or post."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from locant.jobs.batches import answer, level_for, resume_batches, surveyed
from locant.jobs.frames import like_source
from locant.jobs.hiring import hired
from locant.jobs.load import ModelSource, load
from locant.jobs.rows import Wishes, rows_of, trusted
from locant.models.familiarity import Profile
from locant.models.locator import Locator
from locant.posts.crew import Crew
from locant.posts.labels import Home
from locant.posts.options import DEFAULTS, Reading
from locant.posts.partition import Archive, spooled
from locant.posts.read import Source
from locant.posts.subjects import Level
from locant.posts.table import ROW
from locant.posts.write import check_output, write_table
from locant.progress import log


def predict(
    source: Source,
    model: ModelSource = None,
    *,
    output: str | Path | None = None,
    level: Level | None = None,
    use_geotags: bool = False,
    home: Home = "medoid",
    with_author: bool = False,
    top: int = 0,
    explain: bool = False,
    keep: Sequence[str] = (),
    attach: bool = False,
    min_p161: float | None = None,
    min_likelihood: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    reading: Reading = DEFAULTS,
) -> Any:
    """Estimate where each user lives or each post was written, and how sure that is.

    Args:
        source: Paths, folders or patterns; a polars or pandas frame; or a list of rows or of texts.
        model: A model or its folder. Without it, the built-in model.
        output: A file to write, in bounded memory. It ends in .parquet, .csv, .jsonl or .geojson.
        level: Whether to locate users or posts. By default, what the model was trained on.
        use_geotags: Answer from a subject's own geotags where it has some. By default they are ignored.
        home: Which of a user's geotags that is: the "medoid" in their main city, or the "first".
        with_author: Combine each post's belief with that of its author's other posts and profile.
        top: Add a column `top`, with this many likeliest cities and their probabilities.
        explain: Add a column `explanation`, with the evidence that moved each answer most.
        keep: Columns of the input to carry along. A user gets the first value that is not empty.
        attach: Give a row for each input post, with its subject's answer.
        min_p161: Keep only the rows with at least this `p161`.
        min_likelihood: Keep only the rows with at least this `likelihood`, which density models give.
        workers: How many cores to use. By default all, up to 4.
        scheduler: The address of a Dask scheduler, to do the work on its cluster.
        reading: The input's format, columns and encoding, where they are not recognised.

    Returns:
        The rows, as a pandas frame if `source` is one and otherwise as a polars frame. With `output`, their number.
    """
    if output is not None:
        check_output(Path(output), source)
    locator = load(model)
    reading = replace(reading, keep=tuple(dict.fromkeys([*reading.keep, *([keep] if isinstance(keep, str) else keep)])))
    wishes = Wishes(
        level=level_for(locator, level),
        use_geotags=use_geotags,
        home=home,
        with_author=with_author,
        top=top,
        explain=explain,
        keep=tuple(reading.keep),
        attach=attach,
        min_p161=min_p161,
        min_likelihood=min_likelihood,
    )
    with hired(workers, scheduler, output) as crew, spooled(source, reading, crew=crew) as archive:
        chunks = _predictions(archive, locator, wishes, crew)
        if output is None:
            return like_source(pl.concat(chunks).sort(ROW).drop(ROW), source)
        ordered = [pl.concat(chunks).sort(ROW)] if archive.ordered else chunks
        rows = write_table((chunk.drop(ROW) for chunk in ordered), Path(output))
    log.info("Wrote %s %s to %s.", f"{rows:,}", "row" if rows == 1 else "rows", output)
    return rows


def _predictions(archive: Archive, locator: Locator, wishes: Wishes, crew: Crew) -> Iterator[pl.DataFrame]:
    if wishes.with_author and locator.author is None:
        log.warning("This model has not fitted a weight for --with-author, so p161 and the radius are less exact.")
    locator = surveyed(archive, locator, wishes.level)
    profile, made, given = Profile(), 0, 0
    for rows, seen in resume_batches(archive, crew, _rows, locator, wishes):
        chosen = trusted(rows, wishes)
        profile, made, given = profile + seen, made + len(rows), given + len(chosen)
        yield chosen
    profile.warn_if_unlike(locator.card)
    if wishes.min_p161 is not None or wishes.min_likelihood is not None:
        log.info("Kept %s of %s rows.", f"{given:,}", f"{made:,}")


def _rows(posts: pl.DataFrame, locator: Locator, wishes: Wishes) -> tuple[pl.DataFrame, Profile]:
    batch = answer(posts, locator, wishes.level)
    return rows_of(batch, wishes), Profile.of(batch.subjects, batch.rows)
