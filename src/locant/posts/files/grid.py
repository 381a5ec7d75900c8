"""Rows of cells under a header, as delimited text and workbooks hold them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import polars as pl

from locant.posts.files.origin import Origin
from locant.posts.formats.columns import key
from locant.posts.formats.contract import CHUNK_POSTS, LINE, Raw
from locant.posts.formats.layout import Layout, no_usable_column, score_header
from locant.posts.options import Reading
from locant.posts.tally import NoPosts

HEADER_ROWS = 50  # how far down a header is looked for
_TOTALS = frozenset(["Total", "TOTAL", "Totals", "Grand Total"])
_CHUNK_CELLS = 1_000_000
_CHUNK_CHARACTERS = 1 << 26

Row = Sequence[str]


def find_header(rows: Sequence[Row], reading: Reading) -> tuple[int, int]:
    """How many fields the likeliest header among `rows` names, and its position."""
    scores, fullest = [], 0
    for row in rows:
        score = score_header(row, reading)
        # One cell that says "post" or "content" is only a value, if it stands under rows as full as its own.
        scores.append(score if score > 1 or _filled(row) > fullest or len(row) == fullest == 1 else 0)
        fullest = max(fullest, _filled(row))
    if not any(scores):
        return 0, 0
    best = scores.index(max(scores))
    # A lesser header with rows of its own is no title: a richer export was appended to its file.
    for number, (row, below) in enumerate(pairwise(rows[:best])):
        named = scores[number] > 1 or (scores[number] and set(row) <= set(rows[best]))
        if named and len(below) == len(row) and _filled(below):
            return scores[best], number
    return scores[best], best


def refuse_headless(rows: Sequence[Row], origin: Origin) -> Exception:
    if not any(map(_filled, rows)):
        return NoPosts(f"{origin.name}: the file is empty. Check that it was saved or fetched in full.")
    return no_usable_column([cell for cell in max(rows, key=_filled) if cell.strip()], origin)


class Grid:
    """Gathers the rows below a header into chunks of posts. A later header, of an appended export, takes over."""

    def __init__(self, header: Row, origin: Origin) -> None:
        self._origin = origin
        self._adopt(header)

    def read(self, rows: Iterable[tuple[int, Row]]) -> Iterator[Raw]:
        size = 0
        for line, row in rows:
            joined = "".join(row)
            if not joined.strip():
                continue
            if self._is_header(row):
                if list(row) != self._header:
                    yield from self._flush()
                    self._adopt(row)
            elif row[0] in _TOTALS and self.width > 1 and not any(map(str.isalpha, joined[len(row[0]) :])):
                self._origin.tally.notices += 1
            elif len(row) == self.width or self.fits(row):
                self._lines.append(line)
                self._rows.append(row)
                size += len(joined)
                if len(self._rows) >= self._chunk_rows or size >= _CHUNK_CHARACTERS:
                    yield from self._flush()
                    size = 0
            else:
                side = "more" if len(row) > self.width else "fewer"
                reason = f"a row has {side} cells than the header's {self.width}, so it is cut off or shifted"
                self._origin.tally.skip(reason, self._origin.at(line))
        yield from self._flush()

    def fits(self, row: Row) -> bool:
        """Empty cells beyond the header do no harm, nor does a separator at the end of the header alone."""
        return self.width <= len(row) and not _filled(row[len(self._header) :])

    def _is_header(self, row: Row) -> bool:
        if self._names.isdisjoint(row):
            return False
        if self.width == 1:
            return list(row) == self._header
        if list(map(key, row)) == list(map(key, self._header)):
            return True
        return score_header(row, self._origin.reading) >= max(2, min(3, _filled(row)))

    def _adopt(self, header: Row) -> None:
        self._header = list(header)
        self._layout = Layout(header, self._origin)
        named = [form for name in header if name.strip() for form in (name, name.replace("_", " "))]
        self._names = {spelling for name in named for spelling in (name, name.lower(), name.upper(), name.title())}
        self.width = max(number for number, name in enumerate(header, 1) if name.strip())
        self._chunk_rows = min(CHUNK_POSTS, 1 + _CHUNK_CELLS // len(header))
        self._lines: list[int] = []
        self._rows: list[Row] = []

    def _flush(self) -> Iterator[Raw]:
        if self._rows:
            columns = [
                pl.Series(name, [row[position] for row in self._rows], pl.String)
                for position, name in enumerate(self._layout.names[: self.width])
                if name in self._layout.needed
            ]
            lines, self._lines, self._rows = pl.Series(LINE, self._lines), [], []
            yield self._layout.apply(pl.DataFrame(columns), lines, spreadsheet=True)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)
