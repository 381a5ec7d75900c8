"""One file or frame after another, as tidy chunks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from locant.errors import LocantError
from locant.posts.crew import Crew
from locant.posts.files.frames import read_frame
from locant.posts.files.origin import Origin
from locant.posts.files.recognise import read_rows, read_stream
from locant.posts.files.unpacking import streams
from locant.posts.formats.contract import Raw
from locant.posts.options import Reading
from locant.posts.sources import File
from locant.posts.tally import NoPosts, NotPosts, Tally
from locant.posts.tidy.chunks import Tidier

Input = File | pl.DataFrame | Sequence[Mapping[str, Any]]


@dataclass
class Notes:
    """What reading finds besides posts."""

    tally: Tally
    offered: set[str] = field(default_factory=set)  # see `Origin`
    passed_over: str = ""  # why the first file that gave no posts gave none

    def add(self, later: "Notes") -> None:
        self.tally.add(later.tally)
        self.offered |= later.offered
        self.passed_over = self.passed_over or later.passed_over


def tidy_chunks(
    given: Input, reading: Reading, notes: Notes, crew: Crew, path: Path | None = None
) -> Iterator[pl.DataFrame]:
    """`path` is where to open a file, if not at the name that it was given by."""
    if isinstance(given, File):
        for stream in streams(path or given.path, str(given.path)):
            origin = Origin(stream.name, reading, notes.tally, notes.offered, crew=crew)
            yield from _tidied(read_stream(stream, origin), origin, notes, given.named and not stream.packed)
    else:
        origin = Origin("The table", reading, notes.tally, notes.offered, unit="row")
        raws = read_frame(given, origin) if isinstance(given, pl.DataFrame) else read_rows(given, origin)
        yield from _tidied(raws, origin, notes, named=True)


def _tidied(raws: Iterator[Raw], origin: Origin, notes: Notes, named: bool) -> Iterator[pl.DataFrame]:
    tally = notes.tally
    tally.files += 1
    before, skipped = tally.formats.total(), tally.skips()
    try:
        yield from Tidier(origin).chunks(raws)
        if tally.formats.total() == before:
            raise _no_posts(origin, skipped)
    except (NoPosts, NotPosts) as error:
        if named and isinstance(error, NotPosts):
            raise
        notes.passed_over = notes.passed_over or str(error)
        tally.pass_over(error, origin.name)


def _no_posts(origin: Origin, skipped_before: dict[str, int]) -> LocantError:
    for reason, count in origin.tally.skips().items():
        if count > skipped_before.get(reason, 0):
            return NoPosts(f"{origin.name}: no posts, because every record was skipped: {reason}.")
    return NoPosts(f"{origin.name}: no posts in it, only a header or notices. Check that it is the right file.")
