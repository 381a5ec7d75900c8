"""Run a model over an input of any size: the first pass, then batch by batch. Every job that predicts starts here."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from locant.belief.belief import Belief
from locant.errors import LocantError
from locant.models.locator import Locator
from locant.posts.partition import Archive
from locant.posts.subjects import Level, Subjects, subjects_of
from locant.progress import progress
from locant.threads import in_threads

Result = TypeVar("Result")

_DEFAULT_WORKERS = 4  # at most; each holds a batch in memory


@dataclass(frozen=True)
class Batch:
    """Whole authors' posts, their subjects, and the answer about each. `locator` has made its first pass."""

    posts: pl.DataFrame
    subjects: Subjects
    locator: Locator
    belief: Belief
    rows: pl.DataFrame


def level_for(locator: Locator, level: Level | None) -> Level:
    if level not in (None, "user", "post"):
        raise LocantError(f"{level!r} is not a level. Choose user or post.")
    return level or locator.level


def answer(posts: pl.DataFrame, locator: Locator, level: Level) -> Batch:
    subjects = subjects_of(posts, level)
    belief = locator.model.believe(subjects)
    return Batch(posts, subjects, locator, belief, locator.rows(subjects, belief))


def surveyed(archive: Archive, locator: Locator, level: Level) -> Locator:
    """The locator after its first pass over the archive."""
    return locator.survey(subjects_of(posts, level) for posts in archive.batches())


def map_batches(
    archive: Archive, job: Callable[[pl.DataFrame], Result], workers: int | None = None
) -> Iterator[Result]:
    """Yield `job(posts)` for each batch of the archive, in order."""
    if workers is not None and workers < 1:
        raise LocantError(f"{workers} is not a number of workers. Give 1 or more.")
    workers = workers or min(os.cpu_count() or 1, _DEFAULT_WORKERS)
    with progress("Locating", archive.posts) as advance:
        for count, result in in_threads(lambda posts: (len(posts), job(posts)), archive.batches(), workers):
            advance(count)
            yield result
