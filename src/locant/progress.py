"""Messages and progress bars. Both go to standard error, and both follow the level of the `locant` logger."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("locant")


@contextmanager
def progress(task: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Show a bar while the block runs, and yield `advance(steps=1, note="")`."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    if not watched or log.level > logging.INFO:
        yield lambda steps=1, note="": None
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.fields[note]}")
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        row = bar.add_task(task, total=total, note="")
        yield lambda steps=1, note="": bar.update(row, advance=steps, note=note)
