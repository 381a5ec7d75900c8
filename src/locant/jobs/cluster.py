"""A job's work, done on a Dask cluster."""

import asyncio
import pickle
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any, TypeVar

import cloudpickle
from distributed import Client, Future, KilledWorker, Scheduler, SchedulerPlugin, WorkerPlugin, get_worker
from distributed.comm import CommClosedError

from locant.errors import LocantError
from locant.posts.crew import Crew
from locant.posts.parts import Parts
from locant.progress import log

Result = TypeVar("Result")

CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 10  # before asking whether the cluster has any workers
_AHEAD = 2  # items on their way for each of the cluster's threads
_SAME_VERSION = ("locant", "polars")  # polars' hashes choose samples, and may change between its versions
_OPENING = threading.Lock()

# Batches go through the scheduler on purpose: it can then hand a lost worker's batch to another.
warnings.filterwarnings("ignore", "Sending large graph")


class Cluster(Crew):
    """Dask runs a lost worker's items again elsewhere. If `workers` is given, no more than that run at once."""

    def __init__(self, client: Client, workers: int | None, parts: Parts) -> None:
        super().__init__(workers, parts)
        self._client, self._most = client, workers
        self._sent: dict[int, tuple[str, object]] = {}  # by id(), which stays unique while the value is held
        self._said: set[str] = set()

    def map(self, job: Callable[..., Result], items: Iterable[Any], *shared: Any) -> Iterator[Result]:
        versions, pending = _versions(), deque[Future]()
        with self._failures():
            names = list(map(self._send, shared))
        for item in items:
            with self._failures():
                # As bytes, or Dask would search the item for tasks.
                call, key = cloudpickle.dumps((job, item, names)), f"locant-{uuid.uuid4().hex}"
                pending.append(self._client.submit(_run, call, versions, key=key))
                room = self._most or _AHEAD * max(self._threads(), 1)
            while len(pending) >= room:
                yield self._result(pending.popleft())
        while pending:
            yield self._result(pending.popleft())

    def helps_with(self, size: int) -> bool:
        return True

    def read(self, job: Callable[[Any], Result | None], items: Sequence[Any]) -> Iterator[Result | None]:
        for result in self.map(job, items):
            if result is None:
                self._say_once("Reading some files on this machine. Workers must see them at the same path to help.")
            yield result

    def _send(self, value: object) -> str:
        if id(value) not in self._sent:
            name = f"locant-{uuid.uuid4().hex}"
            self._client.register_plugin(_Collector(self._client.id, name), name)
            self._client.register_plugin(_Parcel(cloudpickle.dumps(value)), name)
            self._sent[id(value)] = name, value
        return self._sent[id(value)][0]

    def _result(self, future: Future) -> Any:
        with self._failures():
            while True:
                with suppress(TimeoutError):
                    future.exception(_PATIENCE_SECONDS)
                    break
                if not self._threads():
                    self._say_once("The cluster has no workers. Waiting for some to join.")
            return pickle.loads(future.result())

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """These are not bad input, so they are no `LocantError`, and the finished parts stay."""
        try:
            yield
        except KilledWorker as error:
            raise ChildProcessError("Several workers died on the same part. Give each more memory.") from error
        except Exception as error:
            # What Dask raises depends on which call first meets the loss.
            if isinstance(error, CancelledError | CommClosedError) or self._client.status != "running":
                raise ConnectionError("The scheduler was lost. Start it again.") from error
            raise

    def _threads(self) -> int:
        return sum(self._client.nthreads().values())

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning("%s", message)


@contextmanager
def connected(address: str, workers: int | None, parts: Parts) -> Iterator[Cluster]:
    # Without an address, Dask would start a cluster of its own.
    if not isinstance(address, str) or not address.strip():
        raise LocantError(f"{address!r} is not a scheduler's address. Give one such as tcp://10.0.0.5:8786.")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        message = f"{address}: no Dask scheduler answers there. Start one, and give the address that it prints."
        raise LocantError(message) from error
    try:
        try:
            client.run_on_scheduler(version, "locant")
            client.run(version, "locant")
        except ImportError as error:
            message = f"{address}: locant is missing on the scheduler or a worker. Install it on each of them."
            raise LocantError(message) from error
        yield Cluster(client, workers, parts)
    finally:
        client.close()


class _Parcel(WorkerPlugin):
    """A value, such as a model, that the scheduler gives once to each worker, also to those that join later."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    def value(self) -> Any:
        with _OPENING:
            if self._packed:
                self._value, self._packed = pickle.loads(self._packed), b""
        return self._value


class _Collector(SchedulerPlugin):
    """Takes a parcel off the cluster when its client leaves, even if that was killed."""

    def __init__(self, client: str, parcel: str) -> None:
        self._client, self._parcel = client, parcel

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._parcel)
            if self._parcel in scheduler.worker_plugins:
                self._removal = asyncio.ensure_future(scheduler.unregister_worker_plugin(None, self._parcel))


def _run(call: bytes, versions: str) -> bytes:
    """On a worker."""
    if _versions() != versions:
        raise LocantError(f"A worker has {_versions()}, but this machine has {versions}. Install the same on each.")
    job, item, names = pickle.loads(call)
    parcels: dict[str, Any] = get_worker().plugins
    return pickle.dumps(job(item, *(parcels[name].value() for name in names)))


def _versions() -> str:
    return " and ".join(f"{name} {version(name)}" for name in _SAME_VERSION)
