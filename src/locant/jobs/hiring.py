"""The crew that `workers` and `scheduler` ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from locant.errors import LocantError
from locant.posts.crew import Crew
from locant.posts.parts import Parts


@contextmanager
def hired(workers: int | None, scheduler: str | None, output: str | PathLike[str] | None) -> Iterator[Crew]:
    """The block must write `output`, for its parts are removed when the block succeeds."""
    with Parts(None if output is None else Path(output)) as parts:
        if scheduler is None:
            yield Crew(workers, parts)
            return
        if not find_spec("distributed"):
            raise LocantError('--scheduler needs Dask. Install it with: pip install ".[dask]"')
        from locant.jobs.cluster import connected

        with connected(scheduler, workers, parts) as cluster:
            yield cluster
