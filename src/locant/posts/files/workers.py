"""A large file of JSON lines, decoded by several processes.

They are plain subprocesses: `multiprocessing` would run the caller's script again in each, unless it has a main guard.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from queue import SimpleQueue

from locant.posts.files.decoding import Decoded, decode_range
from locant.posts.files.lines import RECORD_BYTES
from locant.posts.formats.post import JsonFormat

RANGE_BYTES = 1 << 24
WORTHWHILE_BYTES = 1 << 26
_MOST_WORKERS = 4  # one process that tidies and writes cannot keep up with more
_PROGRAM = "from locant.posts.files.decoding import serve; serve()"


def line_ranges(path: Path) -> list[tuple[int, int]]:
    """Stretches of whole lines. There are none if the file is small, or may hold a record over the limit."""
    size = path.stat().st_size
    if size < WORTHWHILE_BYTES or _cores() < 2:
        return []
    starts = [0]
    with path.open("rb") as file:
        while starts[-1] < size:
            file.seek(min(starts[-1] + RANGE_BYTES, size))
            if len(file.readline(RECORD_BYTES - RANGE_BYTES)) == RECORD_BYTES - RANGE_BYTES:
                return []
            starts.append(file.tell())
    return list(pairwise(starts))


def decode_ranges(path: Path, ranges: list[tuple[int, int]], format: JsonFormat) -> Iterator[Decoded]:
    """Yield the result for each range in order, with only a few ranges in hand."""
    count = min(_cores(), _MOST_WORKERS)
    idle: SimpleQueue[subprocess.Popen[bytes] | None] = SimpleQueue()

    def decode(start: int, end: int) -> Decoded:
        call, worker = (path, start, end, format.record, format.posts), idle.get()
        try:
            if worker and worker.stdin and worker.stdout:
                with suppress(OSError, EOFError, pickle.UnpicklingError):
                    worker.stdin.write(pickle.dumps(call))
                    worker.stdin.flush()
                    return pickle.load(worker.stdout)
            return decode_range(*call)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(count):
            idle.put(_start_worker(stack))
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, cancel_futures=True)
        pending: deque[Future[Decoded]] = deque()
        for start, end in ranges:
            pending.append(threads.submit(decode, start, end))
            if len(pending) > 4 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _start_worker(stack: ExitStack) -> subprocess.Popen[bytes] | None:
    """None where Python cannot be started. The work is then done in this process, as it is if a worker dies."""
    if not sys.executable or getattr(sys, "frozen", False):
        return None
    try:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
    except OSError:
        return None
    stack.enter_context(suppress(BrokenPipeError))
    return stack.enter_context(worker)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
