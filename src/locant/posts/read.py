"""Any input, read as the table of posts."""

from collections.abc import Iterable, Iterator

import polars as pl

from locant.errors import LocantError
from locant.posts.crew import Crew
from locant.posts.duplicates import SeenIds
from locant.posts.files.lines import check_encoding
from locant.posts.files.origin import Origin, suggestion
from locant.posts.formats.columns import key
from locant.posts.formats.contract import CHUNK_POSTS, LINE, Raw
from locant.posts.formats.known import CONTAINERS, FORMATS
from locant.posts.inputs import Notes
from locant.posts.options import DEFAULTS, Reading
from locant.posts.portions import read_all
from locant.posts.sources import Source, resolve
from locant.posts.table import ROW, SCHEMA, kept
from locant.posts.tally import NoPosts, Tally
from locant.posts.tidy.chunks import Tidier
from locant.progress import progress

__all__ = ["Reading", "Source", "as_table", "read_chunks", "read_posts"]

_CHUNK_BYTES = 1 << 25


def read_chunks(
    source: Source, reading: Reading = DEFAULTS, tally: Tally | None = None, crew: Crew | None = None
) -> Iterator[pl.DataFrame]:
    """Yield the posts of `source` in order, a chunk at a time, each post id once.

    The columns are `SCHEMA`, `ROW`, then `kept(name)` for each name in `reading.keep`. What was skipped is logged at
    the end, unless the caller passes a `tally` to look at it there.

    Raises:
        LocantError: If the input cannot be read, or has no posts. That can come after some chunks.
    """
    _check(reading)
    offered = set(SCHEMA)
    notes = Notes(tally or Tally(), offered)
    notes.tally.strict = reading.strict
    seen, start = SeenIds(), 0
    with progress("Reading posts") as advance:
        for chunk in _joined(_with_kept(read_all(resolve(source), reading, notes, crew or Crew()), reading)):
            chunk = chunk.insert_column(len(SCHEMA), pl.int_range(start, start + chunk.height, eager=True).alias(ROW))
            start += chunk.height
            advance(chunk.height)
            if chunk["post_id"].null_count() < chunk.height and not (new := seen.first_time(chunk["post_id"])).all():
                notes.tally.duplicates += int((~new).sum())
                chunk = chunk.filter(new)
            if chunk.height:
                yield chunk
    if not notes.tally.formats.total():
        raise NoPosts(notes.passed_over or "The input has no posts. Check that it is the right file.")
    for name in reading.keep:
        if name not in offered:
            raise LocantError(f"The input has no column {name!r} to keep. {suggestion(name, sorted(offered))}")
    for field, name in reading.columns.items():
        if name and key(name) not in map(key, offered):
            raise LocantError(
                f"The input has no column {name!r} to read {field} from. {suggestion(name, sorted(offered))}"
            )
    if tally is None:
        notes.tally.report()


def read_posts(source: Source, reading: Reading = DEFAULTS) -> pl.DataFrame:
    """All of `read_chunks` in one frame."""
    return pl.concat(read_chunks(source, reading), rechunk=True)


def as_table(frame: pl.DataFrame) -> pl.DataFrame:
    """Bring a frame that has any of the table's columns to `SCHEMA` and `ROW`, cleaned as a file's rows would be."""
    rows = pl.int_range(frame.height, eager=True)
    given = pl.DataFrame([*(column for column in frame if column.name in SCHEMA), rows.alias(LINE) + 1])
    tidier = Tidier(Origin("The posts", DEFAULTS, Tally(), unit="row"))
    posts = tidier.one(Raw("table", given, finished=given.width > len(SCHEMA)), drop_shifted=False)
    return posts.hstack([rows.alias(ROW)])


def _check(reading: Reading) -> None:
    check_encoding(reading.encoding)
    if reading.format is not None and reading.format not in (names := [*FORMATS, *CONTAINERS]):
        raise LocantError(f"{reading.format!r} is not a format. Choose from {', '.join(names)}.")
    for field in reading.columns:
        if field not in SCHEMA:
            raise LocantError(
                f"{field!r} is not a field; write FIELD=COLUMN, as in text=body. {suggestion(field, SCHEMA)}"
            )
    if isinstance(reading.keep, str):
        raise LocantError(f"The columns to keep must be a list, as in [{reading.keep!r}].")


def _with_kept(chunks: Iterable[pl.DataFrame], reading: Reading) -> Iterator[pl.DataFrame]:
    """Give every chunk every kept column, in the type that it had first."""
    types: dict[str, pl.DataType] = {}
    for chunk in chunks:
        columns = []
        for name in dict.fromkeys(reading.keep):
            column = chunk.get_column(kept(name) if kept(name) in chunk.columns else name, default=None)
            column = chunk["text"].clear(chunk.height) if column is None else column
            dtype = types.setdefault(name, pl.String() if column.dtype == pl.Null else column.dtype)
            try:
                columns.append(column.cast(dtype).alias(kept(name)))
            except pl.exceptions.PolarsError as error:
                message = f"The column {name!r} is {dtype} in one file and {column.dtype} in another. Read them apart."
                raise LocantError(message) from error
        yield chunk.select(*SCHEMA, *columns) if columns else chunk


def _joined(chunks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Join the small chunks of many small files."""
    held: list[pl.DataFrame] = []
    rows = size = 0.0
    for chunk in chunks:
        held.append(chunk)
        rows, size = rows + chunk.height, size + chunk.estimated_size()
        if rows >= CHUNK_POSTS / 2 or size >= _CHUNK_BYTES:
            yield pl.concat(held, rechunk=len(held) > 1)
            held, rows, size = [], 0, 0
    if held:
        yield pl.concat(held, rechunk=len(held) > 1)
