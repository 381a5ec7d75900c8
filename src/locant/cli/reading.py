"""What the commands share: the options for reading input, and the table shown when there is no output file."""

import shutil
import sys
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from locant.errors import LocantError
from locant.posts.options import Reading
from locant.posts.tally import printable

if TYPE_CHECKING:
    import polars as pl

TERMINAL_ROWS = 40
_NARROWEST = 10  # characters, for a column of text
_GAP = "  "


@Parameter(name="*", group="Input")
@dataclass(frozen=True, kw_only=True)
class InputOptions:
    format: Annotated[str | None, Parameter(help="The input's format, if its content does not tell.")] = None
    column: Annotated[
        tuple[str, ...],
        Parameter(help="Which column of a table holds a field, as in text=body. May be repeated.", show_default=False),
    ] = ()
    encoding: Annotated[str, Parameter(help="The encoding of text files, such as cp1252 or utf-16.")] = "utf-8"
    strict: Annotated[bool, Parameter(help="Stop at the first broken record.", show_default=False)] = False

    def reading(self, keep: Sequence[str] = ()) -> Reading:
        columns = {}
        for pair in self.column:
            field, equals, name = pair.partition("=")
            if not equals:
                raise LocantError(f"--column {pair}: write FIELD=COLUMN, as in --column text=body.")
            columns[field.strip()] = name
        return Reading(self.format, columns, self.encoding, self.strict, tuple(keep))


DEFAULT_INPUT = InputOptions()


def show(frame: "pl.DataFrame", *, header: bool = True) -> None:
    """Print a table: its first rows, aligned, on a terminal; all of it, separated by tabs, into a pipe."""
    if not sys.stdout.isatty():
        if header:
            print(*map(printable, frame.columns), sep="\t")
        sys.stdout.writelines("\t".join(_cell(value, 10) for value in row) + "\n" for row in frame.iter_rows())
        return

    from rich.cells import cell_len, set_cell_size

    # Empty columns would only take room from the others.
    head = frame.head(TERMINAL_ROWS)
    columns = [column for column in head if column.null_count() < max(head.height, 1)]
    cells = [[printable(column.name), *(_cell(value, 2) for value in column)] for column in columns]
    widths = [max(map(cell_len, texts)) for texts in cells]
    least = [
        width if column.dtype.is_numeric() or column.name.endswith("id") else min(width, _NARROWEST)
        for column, width in zip(columns, widths, strict=True)
    ]
    widths = _fitted(widths, least, shutil.get_terminal_size().columns)

    def padded(text: str, width: int, right: bool) -> str:
        if cell_len(text) > width:
            return set_cell_size(text, width - 1) + "…"
        return " " * (width - cell_len(text)) + text if right else set_cell_size(text, width)

    right = [column.dtype.is_numeric() for column in columns]
    for row in list(zip(*cells, strict=True))[0 if header else 1 :]:
        print(_GAP.join(map(padded, row, widths, right)).rstrip())
    hidden = [f"rows after the first {TERMINAL_ROWS}"] * (frame.height > TERMINAL_ROWS)
    if hidden := hidden + [texts[0] for texts in cells[len(widths) :]]:
        print(f"Not shown: {', '.join(hidden)}. Write the whole table with -o.", file=sys.stderr)


def show_chunks(chunks: Iterable["pl.DataFrame"]) -> None:
    """The same for a table of any size. For a terminal, no more is read than it shows."""
    if not sys.stdout.isatty():
        for number, chunk in enumerate(chunks):
            show(chunk, header=number == 0)
        return

    import polars as pl

    first = []
    for chunk in chunks:
        first.append(chunk)
        if sum(map(len, first)) > TERMINAL_ROWS:
            break
    if isinstance(chunks, Generator):
        chunks.close()  # which takes down its progress bar
    if first:
        show(pl.concat(first))


def _fitted(widths: list[int], least: list[int], room: int) -> list[int]:
    """The widths of as many columns as fit. The widest give way first, each down to its `least`."""
    while len(least) > 1 and sum(least) + len(_GAP) * (len(least) - 1) > room:
        least = least[:-1]
    for cap in range(room, 0, -1):
        fitted = [max(low, min(width, cap)) for width, low in zip(widths, least, strict=False)]
        if sum(fitted) + len(_GAP) * (len(fitted) - 1) <= room:
            return fitted
    return least


def _cell(value: Any, decimals: int) -> str:
    if isinstance(value, float):
        return str(round(value, decimals))
    if isinstance(value, list):
        return ", ".join(_cell(item, decimals) for item in value)
    if isinstance(value, dict):
        return " ".join(_cell(item, decimals) for item in value.values() if item is not None)
    return "" if value is None else printable(str(value))
