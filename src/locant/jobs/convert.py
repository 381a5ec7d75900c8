"""Write any supported input as locant's table."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import overload

import polars as pl

from locant.jobs.frames import like_source
from locant.jobs.hiring import hired
from locant.posts.crew import Crew
from locant.posts.options import DEFAULTS, Reading
from locant.posts.read import Source, read_chunks
from locant.posts.table import ROW, SCHEMA, kept
from locant.posts.tally import counted
from locant.posts.write import check_output, write_table
from locant.progress import log


@overload
def convert(
    source: Source,
    output: None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    reading: Reading = DEFAULTS,
) -> pl.DataFrame: ...
@overload
def convert(
    source: Source,
    output: str | PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    reading: Reading = DEFAULTS,
) -> int: ...
def convert(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    reading: Reading = DEFAULTS,
) -> pl.DataFrame | int:
    """Read posts in any supported format as one clean table, with a row for each post.

    Args:
        source: Paths, folders or patterns; a polars or pandas frame; or a list of rows or of texts.
        output: A file to write, in bounded memory. It ends in .parquet, .csv, .jsonl or .geojson.
        workers: How many cores to use. By default all, up to 4.
        scheduler: The address of a Dask scheduler, to do the work on its cluster.
        reading: The format, columns and encoding, where they are not recognised, and other columns to keep.

    Returns:
        The table (a pandas frame if `source` is one), or with `output` the number of rows written.
    """
    if output is None:
        return like_source(pl.concat(converted_chunks(source, reading, workers, scheduler)), source)
    check_output(Path(output), source)
    with hired(workers, scheduler, output) as crew:
        rows = write_table(_chunks(source, reading, crew), Path(output))
    log.info("Wrote %s to %s.", counted(rows, "post"), output)
    return rows


def converted_chunks(
    source: Source, reading: Reading, workers: int | None = None, scheduler: str | None = None
) -> Iterator[pl.DataFrame]:
    with hired(workers, scheduler, None) as crew:
        yield from _chunks(source, reading, crew)


def _chunks(source: Source, reading: Reading, crew: Crew) -> Iterator[pl.DataFrame]:
    names = {kept(name): f"input_{name}" if name in SCHEMA else name for name in reading.keep}
    for chunk in read_chunks(source, reading, crew=crew):
        yield chunk.drop(ROW).rename(names)
