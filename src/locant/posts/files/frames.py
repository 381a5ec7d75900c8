"""Tables whose columns have types: Parquet files, and frames in memory."""

from collections.abc import Callable, Iterator

import polars as pl

from locant.errors import LocantError
from locant.posts.files.origin import Origin
from locant.posts.files.streams import Stream
from locant.posts.formats.contract import LINE, Raw
from locant.posts.formats.layout import Layout

_CHUNK_ROWS = 100_000


def read_frame(frame: pl.DataFrame, origin: Origin) -> Iterator[Raw]:
    return _read(frame.schema, frame.height, lambda names, start: frame[start : start + _CHUNK_ROWS, names], origin)


def read_parquet(stream: Stream, origin: Origin) -> Iterator[Raw]:
    with stream.seekable() as file:
        try:
            scan = pl.scan_parquet(stream.file or file, glob=False, hive_partitioning=False)

            def chunk(names: list[str], start: int) -> pl.DataFrame:
                return scan.select(map(pl.selectors.by_name, names)).slice(start, _CHUNK_ROWS).collect()

            yield from _read(scan.collect_schema(), scan.select(pl.len()).collect().item(), chunk, origin)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise LocantError(f"{stream.name}: this Parquet file is cut off or damaged. Fetch it again.") from error


def _read(
    schema: pl.Schema, rows: int, chunk: Callable[[list[str], int], pl.DataFrame], origin: Origin
) -> Iterator[Raw]:
    """`chunk(columns, start)` fetches rows, and is asked only for the columns in use."""
    if rows == 0:
        return
    owners = {leaf.name: column.name for column in pl.DataFrame(schema=schema) for leaf in _leaves(column)}
    layout = Layout(list(owners), origin)
    needed = {leaf: name for leaf, name in zip(owners, layout.names, strict=True) if name in layout.needed}
    for start in range(0, rows, _CHUNK_ROWS):
        if (frame := chunk(list(dict.fromkeys(map(owners.__getitem__, needed))), start)).is_empty():
            return
        cells = {needed[leaf.name]: leaf for column in frame for leaf in _leaves(column) if leaf.name in needed}
        yield layout.apply(
            pl.DataFrame(cells), pl.int_range(start + 1, start + 1 + frame.height, eager=True).alias(LINE)
        )


def _leaves(column: pl.Series) -> Iterator[pl.Series]:
    """The fields of a struct column, named with dots as in JSON."""
    if not isinstance(column.dtype, pl.Struct):
        yield column
        return
    for field in column.struct.unnest():
        yield from _leaves(field.alias(f"{column.name}.{field.name}"))
