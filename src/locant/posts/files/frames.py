"""Tables whose columns have types: Parquet files, and frames in memory."""

from collections.abc import Iterable, Iterator

import polars as pl

from locant.errors import LocantError
from locant.posts.files.origin import Origin
from locant.posts.files.streams import Stream
from locant.posts.formats.contract import LINE, Raw
from locant.posts.formats.layout import Layout

_CHUNK_ROWS = 200_000


def read_frames(frames: Iterable[pl.DataFrame], origin: Origin) -> Iterator[Raw]:
    layout, start = None, 1
    for frame in map(unnested, frames):
        layout = layout or Layout(frame.columns, origin)
        frame.columns = layout.names
        yield layout.apply(frame, pl.int_range(start, start + frame.height, eager=True).alias(LINE))
        start += frame.height


def read_frame(frame: pl.DataFrame, origin: Origin) -> Iterator[Raw]:
    return read_frames(frame.iter_slices(_CHUNK_ROWS), origin)


def read_parquet(stream: Stream, origin: Origin) -> Iterator[Raw]:
    return read_frames(_parquet_chunks(stream), origin)


def unnested(frame: pl.DataFrame) -> pl.DataFrame:
    """Name the fields of struct columns with dots, as for JSON."""
    columns = frame.get_columns()
    while any(isinstance(column.dtype, pl.Struct) for column in columns):
        columns = [part for column in columns for part in _fields(column)]
    return pl.DataFrame(list({column.name: column for column in columns}.values()))


def _fields(column: pl.Series) -> list[pl.Series]:
    if not isinstance(column.dtype, pl.Struct):
        return [column]
    return [column.struct.field(name).alias(f"{column.name}.{name}") for name in column.struct.fields]


def _parquet_chunks(stream: Stream) -> Iterator[pl.DataFrame]:
    with stream.seekable() as file:
        try:
            scan = pl.scan_parquet(stream.file or file, glob=False, hive_partitioning=False)
            rows = scan.select(pl.len()).collect().item()
            for start in range(0, rows, _CHUNK_ROWS):
                if (chunk := scan.slice(start, _CHUNK_ROWS).collect()).is_empty():
                    break
                yield chunk
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise LocantError(f"{stream.name}: this Parquet file is cut off or damaged. Fetch it again.") from error
