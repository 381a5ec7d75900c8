"""Tables written as Parquet, CSV, JSON lines or GeoJSON."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from queue import Full, Queue

import polars as pl
import polars.selectors as cs
from polars.io.plugins import register_io_source

from locant.atomic import replacing
from locant.errors import LocantError
from locant.posts.cells import text_column
from locant.posts.sources import Source, input_files
from locant.posts.table import FORMULA

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"

_ROW_GROUP = 25_000
_NUMBER = r"^-[0-9]+(?:\.[0-9]+)?$"


def check_output(path: Path | str, source: Source | None = None) -> None:
    """Refuse, before any work, an output with an unknown ending or one that would replace a file of `source`."""
    path = Path(path)
    if path.suffix.lower() not in _WRITERS:
        raise LocantError(f"{path}: the ending picks the format. End the name with one of {', '.join(_WRITERS)}.")
    if path.is_dir():
        raise LocantError(f"{path}: this is a folder. Give the name of a file.")
    if source is not None:
        check_not_input(path, source)


def check_not_input(path: Path | str, source: Source) -> None:
    """Refuse an output of any kind that is also a file of `source`, under whatever name."""
    path = Path(path)
    if path.exists() and any(path.samefile(file) for file in input_files(source)):
        raise LocantError(f"{path}: this is also an input, and writing would destroy it. Choose another output.")


def write_table(chunks: Iterable[pl.DataFrame], path: Path | str) -> int:
    """Write chunks that share their columns to one file, completely or not at all. Return the number of rows."""
    path = Path(path)
    check_output(path)
    rows = 0

    def counted() -> Iterator[pl.DataFrame]:
        nonlocal rows
        for chunk in chunks:
            rows += chunk.height
            yield chunk

    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](counted(), draft)
    return rows


def _write_parquet(chunks: Iterator[pl.DataFrame], path: Path) -> None:
    first, second = next(chunks, pl.DataFrame()), next(chunks, None)
    if second is None:
        first.write_parquet(path)
        return
    # Polars cannot append to a Parquet file, but it can stream from a source. That runs beside this thread, so that
    # making the chunks, with its errors and interrupts, stays here.
    schema = pl.concat([first.clear(), second.clear()], how="vertical_relaxed").cast({pl.Null: pl.String}).schema
    waiting: Queue[pl.DataFrame | None] = Queue(2)

    def source(*_: object) -> Iterator[pl.DataFrame]:
        while (chunk := waiting.get()) is not None:
            yield chunk

    def hand_over(chunk: pl.DataFrame | None) -> None:
        while not sink.done():
            with suppress(Full):
                return waiting.put(chunk, timeout=0.1)
        return sink.result()

    with ThreadPoolExecutor(1) as thread:
        table = register_io_source(source, schema=schema)
        sink = thread.submit(table.sink_parquet, path, compression_level=1, row_group_size=_ROW_GROUP)
        try:
            for chunk in chain([first, second], chunks):
                hand_over(chunk.cast(schema))
        finally:
            hand_over(None)
        sink.result()


def _write_csv(chunks: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for number, chunk in enumerate(chunks):
            if number == 0:
                header = pl.DataFrame([chunk.columns], orient="row")
                header.select(_as_text(pl.all())).write_csv(file, include_header=False)
            cells = _plain(chunk).with_columns(text_column(column) for column in chunk.select(cs.nested()))
            cells.with_columns(_as_text(cs.string())).write_csv(file, include_header=False)


def _write_jsonl(chunks: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for chunk in chunks:
            _plain(chunk).write_ndjson(file)


def _write_geojson(chunks: Iterator[pl.DataFrame], path: Path) -> None:
    point = pl.struct(type=pl.lit("Point"), coordinates=pl.concat_list("lon", "lat"))
    located = pl.col("lat").is_finite() & pl.col("lon").is_finite()
    with path.open("wb") as file:
        file.write(b'{"type":"FeatureCollection","features":[')
        separator = b"\n"
        for chunk in chunks:
            if not {"lat", "lon"} <= set(chunk.columns):
                raise LocantError(f"{path.name}: this table has no lat and lon. Write .csv, .jsonl or .parquet.")
            features = _plain(chunk).select(
                type=pl.lit("Feature"), geometry=pl.when(located).then(point), properties=pl.struct(pl.all())
            )
            if chunk.height:
                file.write(separator + features.write_ndjson().rstrip("\n").replace("\n", ",\n").encode())
                separator = b",\n"
        file.write(b"\n]}\n")


def _plain(chunk: pl.DataFrame) -> pl.DataFrame:
    """Turn what text formats have no type for into text."""
    return chunk.with_columns(
        cs.datetime().dt.convert_time_zone("UTC").dt.to_string(TIME_FORMAT),
        (cs.categorical() | cs.enum()).cast(pl.String),
        cs.duration().dt.to_string("iso"),
        cs.binary().bin.encode("hex"),
    )


def _as_text(cells: pl.Expr) -> pl.Expr:
    risky = cells.str.contains(f"^{FORMULA}") & ~cells.str.contains(_NUMBER)
    return pl.when(risky).then("'" + cells).otherwise(cells).name.keep()


_WRITERS: dict[str, Callable[[Iterator[pl.DataFrame], Path], None]] = {
    ".parquet": _write_parquet,
    ".csv": _write_csv,
    ".jsonl": _write_jsonl,
    ".geojson": _write_geojson,
}
