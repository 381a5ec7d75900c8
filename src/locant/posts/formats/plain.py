"""Tables from no collector in particular, locant's own table, and bare lines of text."""

from collections.abc import Iterator

import polars as pl

from locant.posts.files.lines import text_lines
from locant.posts.files.origin import Origin
from locant.posts.files.streams import Stream
from locant.posts.formats.columns import key
from locant.posts.formats.contract import LINE, FileFormat, Raw, TableFormat
from locant.posts.table import SCHEMA


def _read_lines(stream: Stream, origin: Origin) -> Iterator[Raw]:
    for first, lines in text_lines(stream, origin.tally):
        frame = pl.DataFrame({"text": lines}, {"text": pl.String}).with_row_index(LINE, first)
        yield Raw("lines", frame.filter(pl.col("text").str.contains(r"\S")))


TABLE = TableFormat("table", lambda names: True)
OWN = TableFormat("locant", frozenset(map(key, SCHEMA)).issubset, {name: name for name in SCHEMA})
# Any file at all would pass for lines, so this format has to be asked for.
LINES = FileFormat("lines", lambda head: False, _read_lines)
