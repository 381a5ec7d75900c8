"""Reading holds the interpreter's lock, so it takes processes to use several cores.

They are plain subprocesses: `multiprocessing` would run the caller's script again in each, unless it has a main guard.
Nothing here imports polars, so that they start at once.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")

_PROGRAM = "from locant.posts.processes import serve; serve()"
_AHEAD = 3  # results in hand for each process


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_processes(job: Callable[[Any], Result], items: Iterable[Any], workers: int) -> Iterator[Result | None]:
    """Yield `job(item)` in order, or None where a process could not start, died or raised."""
    idle: SimpleQueue[subprocess.Popen[bytes] | None] = SimpleQueue()

    def call(item: Any) -> Result | None:
        worker = idle.get()
        try:
            if worker and worker.stdin and worker.stdout:
                with suppress(OSError, EOFError, pickle.UnpicklingError):
                    worker.stdin.write(pickle.dumps((job, item)))
                    worker.stdin.flush()
                    return pickle.load(worker.stdout)
            return None
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        started = [_start(stack, max(1, cores() // workers)) for _ in range(workers)]
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        for worker in started:
            idle.put(worker)
            if worker:
                stack.callback(worker.kill)  # or an error would wait for the work in hand
        pending: deque[Future[Result | None]] = deque()
        for item in items:
            pending.append(threads.submit(call, item))
            if len(pending) > _AHEAD * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def serve() -> None:
    """Answer calls from the parent process, until it closes the pipe."""
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        job, item = pickle.load(sys.stdin.buffer)
        pickle.dump(job(item), sys.stdout.buffer)
        sys.stdout.flush()


def _start(stack: ExitStack, threads: int) -> subprocess.Popen[bytes] | None:
    if not sys.executable or getattr(sys, "frozen", False):
        return None
    try:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"POLARS_MAX_THREADS": str(threads), **os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
    except OSError:
        return None
    stack.enter_context(suppress(OSError))  # closing the pipe of a process that has died
    return stack.enter_context(worker)
