"""Excel and OpenDocument workbooks. Every visible sheet that has a header of posts is read."""

from collections.abc import Iterator
from dataclasses import replace

import fastexcel
import polars as pl

from locant.errors import LocantError
from locant.posts.files.grid import HEADER_ROWS, Grid, Row, find_header, refuse_headless
from locant.posts.files.origin import Origin
from locant.posts.files.streams import Stream
from locant.posts.formats.contract import Raw
from locant.posts.tally import NoPosts, NotPosts


def read_workbook(stream: Stream, origin: Origin) -> Iterator[Raw]:
    first: list[Row] = []
    found = False
    for name, cells in _sheets(stream):
        top = cells.head(HEADER_ROWS).rows()
        first = first or list(top)
        score, position = find_header(top, origin.reading)
        if not score:
            continue
        try:
            grid = Grid(top[position], replace(origin, name=f"{origin.name}, sheet {name!r}", unit="row"))
        except (NoPosts, NotPosts):
            continue
        found = True
        yield from grid.read(enumerate(cells.slice(position + 1).iter_rows(), position + 2))
    if not found:
        raise refuse_headless(first, origin)


def _sheets(stream: Stream) -> Iterator[tuple[str, pl.DataFrame]]:
    try:
        book = fastexcel.read_excel(b"".join(stream))
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible != "visible" or not sheet.width:
                continue
            # Only cells that hold numbers can be read as booleans.
            numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
            yield name, pl.DataFrame([_marking_rounded(cells, numbers[cells.name]) for cells in sheet.to_polars()])
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
        raise LocantError(f"{stream.name}: this workbook is damaged or locked. Save it again, or as CSV.") from error


def _marking_rounded(cells: pl.Series, as_boolean: pl.Series) -> pl.Series:
    """A number cell holds 15 digits. Longer ones are spelt with an exponent, by which rounded ids are known."""
    rounded = as_boolean.is_not_null() & cells.str.contains(r"^[0-9]{16,}$")
    if rounded.any():
        cells = cells.scatter(rounded.arg_true(), [f"{float(cell):.14E}" for cell in cells.filter(rounded)])
    return cells.fill_null("")
