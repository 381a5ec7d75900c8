"""CSV, TSV and their kin. One broken row costs that row only, even if it opens a quote and never closes it."""

import csv
from collections.abc import Iterator
from itertools import chain
from typing import Any

from locant.posts.files.grid import HEADER_ROWS, Grid, Row, find_header, refuse_headless
from locant.posts.files.lines import CUT_OFF, RECORD_BYTES, text_lines
from locant.posts.files.origin import Origin
from locant.posts.files.streams import Stream
from locant.posts.formats.contract import Raw

_SEPARATORS = ",\t;|"
_OPEN_QUOTE = "a quotation mark is misplaced or never closed, so the row is cut off or malformed"


def read_delimited(stream: Stream, origin: Origin) -> Iterator[Raw]:
    # The limit is the whole process's, and by default less than one user's joined posts.
    csv.field_size_limit(max(csv.field_size_limit(), RECORD_BYTES))
    runs = (lines for _, lines in text_lines(stream, origin.tally))
    top: list[str] = []
    while len(top) < HEADER_ROWS and (lines := next(runs, None)) is not None:
        top += lines
    readings = {mark: [_loosely(line, mark) for line in top[:HEADER_ROWS]] for mark in _SEPARATORS}
    found = {mark: find_header(rows, origin.reading) for mark, rows in readings.items()}
    mark = max(found, key=lambda mark: found[mark][0])
    score, position = found[mark]
    if not score:
        raise refuse_headless(max(readings.values(), key=lambda rows: sum(map(len, rows[:5]))), origin)
    grid = Grid(readings[mark][position], origin)
    splitter = _Splitter(mark, grid, origin, header=top[position])
    yield from grid.read(splitter.rows(chain([top[position + 1 :]], runs), position + 2))


def _loosely(line: str, mark: str, **dialect: Any) -> Row:
    try:
        return next(csv.reader([line.lstrip("\ufeff")], delimiter=mark, skipinitialspace=True, **dialect), [])
    except csv.Error:
        return []


class _Splitter:
    def __init__(self, mark: str, grid: Grid, origin: Origin, header: str) -> None:
        self._mark, self._grid, self._origin = mark, grid, origin
        self._spaced = f"{mark} " in header
        self._quotes_all_text = header.startswith('"')

    def rows(self, runs: Iterator[list[str]], number: int) -> Iterator[tuple[int, Row]]:
        """Yield each row with the number of its first line. `number` is that of the first line in `runs`."""
        lines: list[str] = []
        for run in chain(runs, [None]):
            lines += run or []
            last = run is None or sum(map(len, lines)) > RECORD_BYTES
            start = 0
            while start < len(lines):
                resumed = start
                following = map(lines.__getitem__, range(start, len(lines)))
                reader = csv.reader(following, delimiter=self._mark, strict=True, skipinitialspace=self._spaced)
                try:
                    for row in reader:
                        end = resumed + reader.line_num
                        if (len(row) != self._grid.width or end > start + 1) and self._is_misread(
                            row, lines[start:end]
                        ):
                            break
                        # R quotes all text, and so sets the NA that means "absent" apart from the word.
                        if self._quotes_all_text and "NA" in row and '"NA"' not in "".join(lines[start:end]):
                            row = ["" if cell == "NA" else cell for cell in row]
                        yield number + start, row
                        start = end
                except csv.Error as error:
                    if "unexpected end" in str(error) and not last:
                        break
                if start < len(lines):
                    yield from self._alone(lines[start], number + start)
                    start += 1
            number, lines = number + start, lines[start:]

    def _is_misread(self, row: Row, lines: list[str]) -> bool:
        """Whether quotes in a text, or the commas of a lone column, were taken for the file's own."""
        if len(lines) == 1:
            return not self._grid.fits(row) and (self._grid.width == 1 or self._fits_unquoted(lines[0]))
        return not self._grid.fits(row) or (self._grid.width > 1 and all(map(self._fits_unquoted, lines)))

    def _fits_unquoted(self, line: str) -> bool:
        return self._mark == "\t" and line.count("\t") == self._grid.width - 1

    def _alone(self, line: str, number: int) -> Iterator[tuple[int, Row]]:
        """Read a line that breaks the rules of quoting, as written by a tool that has others or none."""
        escaped = _loosely(line, self._mark, escapechar="\\", strict=True) if '\\"' in line else []
        cells = line.rstrip("\r\n").split(self._mark) if self._grid.width > 1 else [line.rstrip("\r\n")]
        closed = line.count('"') % 2 == 0 or (self._mark == "\t" and line.endswith("\n"))
        if self._grid.fits(escaped):
            yield number, escaped
        elif closed and self._grid.fits(cells) and (self._mark == "\t" or all(c.count('"') % 2 == 0 for c in cells)):
            yield number, [cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell for cell in cells]
        else:
            self._origin.tally.skip(_OPEN_QUOTE if line.endswith("\n") else CUT_OFF, self._origin.at(number))
