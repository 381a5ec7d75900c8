"""Which reader a stream goes to."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from locant.posts.cells import as_text, frame_of_rows
from locant.posts.files.delimited import read_delimited
from locant.posts.files.frames import read_frame, read_parquet
from locant.posts.files.json_posts import JsonReader
from locant.posts.files.json_records import is_json
from locant.posts.files.lines import as_utf8
from locant.posts.files.origin import Origin
from locant.posts.files.streams import Stream
from locant.posts.files.unpacking import is_workbook
from locant.posts.formats.contract import FileFormat, Raw, TableFormat
from locant.posts.formats.known import FORMATS
from locant.posts.formats.post import JsonFormat
from locant.posts.options import Reading

_RUN = 200
_CUT = "the file is cut off or damaged; the records before that point were read"


def read_stream(stream: Stream, origin: Origin) -> Iterator[Raw]:
    if stream.head.startswith(b"PAR1"):
        origin.unit = "row"
        yield from read_parquet(stream, origin)
    elif is_workbook(stream):
        from locant.posts.files.workbook import read_workbook

        origin.unit = "row"
        yield from read_workbook(stream, origin)
    else:
        stream = as_utf8(stream, origin.reading.encoding)
        if stream.head or not stream.cut:
            yield from _one_ahead(_read_text(stream, origin))
        if stream.cut:
            origin.tally.skip(_CUT, stream.name)


def read_rows(rows: Sequence[Mapping[str, Any]], origin: Origin) -> Iterator[Raw]:
    """Read dicts, which are rows of a table unless they are a platform's own records."""
    formats = _json_formats(origin.reading)
    if any(format.recognises(dict(row)) for row in rows[:20] for format in formats):
        runs = (
            (
                start + 1,
                [json.dumps(row, default=as_text, skipkeys=True).encode() for row in rows[start : start + _RUN]],
            )
            for start in range(0, len(rows), _RUN)
        )
        return JsonReader(origin, formats, tables=True).read_runs(runs)
    return read_frame(frame_of_rows(rows), origin)


def _read_text(stream: Stream, origin: Origin) -> Iterator[Raw]:
    chosen = FORMATS.get(origin.reading.format or "")
    for format in [chosen] if chosen else FORMATS.values():
        if isinstance(format, FileFormat) and (chosen or format.recognises(stream.head)):
            return format.read(stream, origin)
    if isinstance(chosen, JsonFormat) or (origin.reading.format not in ("csv", "tsv") and is_json(stream.head)):
        reader = JsonReader(origin, _json_formats(origin.reading), tables=not isinstance(chosen, JsonFormat))
        return reader.read(stream)
    return read_delimited(stream, origin)


def _one_ahead(raws: Iterator[Raw]) -> Iterator[Raw]:
    """Parse the next chunk in a thread, while polars works on this one without the GIL."""
    with ThreadPoolExecutor(1) as thread:
        raw = next(raws, None)
        while raw is not None:
            following = thread.submit(next, raws, None)
            yield raw
            raw = following.result()


def _json_formats(reading: Reading) -> list[JsonFormat]:
    chosen = FORMATS.get(reading.format or "")
    if isinstance(chosen, JsonFormat):
        return [chosen]
    if isinstance(chosen, TableFormat) or reading.columns:
        return []
    return [format for format in FORMATS.values() if isinstance(format, JsonFormat)]
