"""Who does a job's work, and where the finished parts are kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from typing import Any, Self, TypeVar

from locant.errors import LocantError
from locant.posts import processes
from locant.posts.parts import Parts
from locant.threads import in_threads

Result = TypeVar("Result")

WORTHWHILE_BYTES = 1 << 26  # less is read before a process has started
_DEFAULT_WORKERS = 4  # at most; each holds a batch in memory, and one process that writes cannot keep up with more


class Crew:
    """The cores of this machine. `locant.jobs.cluster.Cluster` does the same on others."""

    def __init__(self, workers: int | None = None, parts: Parts | None = None) -> None:
        if workers is not None and workers < 1:
            raise LocantError(f"{workers} is not a number of workers. Give 1 or more.")
        self.workers = workers or min(processes.cores(), _DEFAULT_WORKERS)
        self.parts = parts or Parts(None)

    def without_parts(self) -> Self:
        same = copy(self)
        same.parts = Parts(None)
        return same

    def map(self, job: Callable[..., Result], items: Iterable[Any], *shared: Any) -> Iterator[Result]:
        """Yield `job(item, *shared)` in order, with only a few items in hand."""
        from threadpoolctl import threadpool_limits

        # The products are small, and BLAS's idle threads would spin on the cores that the workers need.
        with threadpool_limits(1, "blas"):
            yield from in_threads(lambda item: job(item, *shared), items, self.workers)

    def helps_with(self, size: int) -> bool:
        """Whether so many bytes are worth handing to `read`."""
        return self.workers > 1 and size >= WORTHWHILE_BYTES

    def read(self, job: Callable[[Any], Result | None], items: Sequence[Any]) -> Iterator[Result | None]:
        """Like `map`, for jobs that read files. None leaves that item to the caller."""
        return processes.in_processes(job, items, min(self.workers, len(items)))
