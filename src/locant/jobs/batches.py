"""Run a model over an input of any size: the first pass, then batch by batch. Every job that predicts starts here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

import polars as pl

from locant.belief.belief import Belief
from locant.errors import LocantError
from locant.models.locator import Locator
from locant.posts.crew import Crew
from locant.posts.partition import Archive
from locant.posts.parts import Parts
from locant.posts.sampling import sample_of
from locant.posts.subjects import Level, Subjects, subjects_of
from locant.progress import progress

Result = TypeVar("Result")

_LEAST_PARTS = 3  # a smaller job is soon done again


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
    authors = locator.model.survey_authors
    batches = [sample_of(archive.batches(), authors)] if authors else archive.batches()
    return locator.survey(subjects_of(posts, level) for posts in batches)


def map_batches(
    archive: Archive, job: Callable[[pl.DataFrame], Result], workers: int | None = None
) -> Iterator[Result]:
    """Yield `job(posts)` for each batch of the archive, in order, from threads of this process."""
    return _counted(archive, Crew(workers).map(job, archive.batches()))


def resume_batches(
    archive: Archive, crew: Crew, job: Callable[..., Result], locator: Locator, *options: Any
) -> Iterator[Result]:
    """Yield `job(posts, locator, *options)` for each batch, from the crew or from an earlier run's parts.

    The result may depend on nothing else, and `job` must declare its type.
    """

    def make(numbers: Sequence[int]) -> Iterator[list[Result]]:
        return ([result] for result in crew.map(job, map(archive.batch, numbers), locator, *options))

    def recipe() -> object:
        # Every batch counts, since the first pass lets any post change any answer.
        return job.__name__, archive.essence(), _essence(locator), options

    parts = crew.parts if len(archive) >= _LEAST_PARTS else Parts(None)
    return _counted(archive, parts.resumed(range(len(archive)), make, get_type_hints(job)["return"], recipe))


def _essence(locator: Locator) -> object:
    """What saving it would store. The built-in model and one that was just trained have no files to go by."""
    plain = {name: value for name, value in vars(locator).items() if name not in ("model", "places")}
    return plain, locator.model.state(), locator.places.table


def _counted(archive: Archive, results: Iterator[Result]) -> Iterator[Result]:
    with progress("Locating, in batches", len(archive)) as advance:
        for result in results:
            advance()
            yield result
