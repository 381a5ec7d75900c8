"""GeoText and TwitterUS: tabs, no header and no quoting.

A line is a user, their latitude and longitude, and their posts joined by " ||| ". The original release of GeoText,
`full_text.txt`, has a line for each post instead: user, time, the point as text, latitude, longitude, text.
"""

import re
from collections.abc import Iterator

import polars as pl

from locant.posts.files.lines import text_lines
from locant.posts.files.origin import Origin
from locant.posts.files.streams import Stream
from locant.posts.formats.contract import LINE, FileFormat, Raw
from locant.posts.formats.layout import score_header
from locant.posts.options import DEFAULTS

_DEGREES = r"[^\t]{0,3}[0-9][^\t]{0,25}|[A-Za-z/]{0,4}"
_LINE = (
    r"(?s)^(?P<user_id>[^\t]+)\t(?:(?P<created_at>\"?[0-9]{4}-[0-9]{2}-[^\t]+)\t[^\t]*\t)?"
    rf"(?P<lat>{_DEGREES})\t(?P<lon>{_DEGREES})\t(?P<text>.*)$"
)
_NUMBER = r'[ "]*[-+]?\d{1,3}(?:[.,]\d*)?(?:[eE][-+]?\d+)?[ "]*\t'
_TWO_NUMBERS = re.compile(rf'[^\t]+\t(?:"?\d{{4}}-[^\t]+\t[^\t]*\t)?{_NUMBER * 2}')
# A copy that R or a spreadsheet saved has quoted cells. Only the user's tells, for a post may begin with a quote too.
_CELLS = pl.col("user_id", "created_at", "lat", "lon", "text")
_UNQUOTED = (
    pl.when(pl.col("user_id").str.contains('^".*"$'))
    .then(_CELLS.str.replace('(?s)^"(.*)"\\s*$', "$1").str.replace_many(['""', '\\"'], ['"', '"']))
    .otherwise(_CELLS)
)


def _read(stream: Stream, origin: Origin) -> Iterator[Raw]:
    for first, lines in text_lines(stream, origin.tally):
        cells = pl.Series(lines, dtype=pl.String).str.extract_groups(_LINE).struct.unnest().with_row_index(LINE, first)
        if cells["user_id"].str.starts_with('"').any():
            cells = cells.with_columns(_UNQUOTED)
        sound = pl.concat_str("lat", "lon", "text").str.contains(r"\S").fill_null(False)
        for line in cells.filter(~sound)[LINE]:
            if lines[line - first].strip():
                origin.tally.skip("a line is cut off, or is not user, latitude, longitude and text", origin.at(line))
        posts = cells.filter(sound).with_columns(
            pl.col("text").str.replace(r"\s\|\|\|\s*$", "").str.split(" ||| "), handle="user_id", is_repost=False
        )
        yield Raw("geotext", posts.explode("text"))


def _recognises(head: bytes) -> bool:
    lines = [line for line in head.decode("latin-1").split("\n", 20)[:20] if line.strip()]
    others = [line for line in lines if not _TWO_NUMBERS.match(line)]
    return (
        len(lines) > len(others)
        and 3 * len(others) <= 2 * len(lines)
        and not any(score_header(line.split("\t"), DEFAULTS) for line in others)
    )


FORMAT = FileFormat("geotext", _recognises, _read)
