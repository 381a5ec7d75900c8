"""What the commands share: the options for reading input, and the table shown when there is no output file."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from locant.errors import LocantError
from locant.posts.options import Reading
from locant.posts.tally import printable

if TYPE_CHECKING:
    import polars as pl

TERMINAL_ROWS = 40
_TERMINAL_CELL = 60  # characters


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

    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=header, collapse_padding=True)
    # Empty columns would only take room from the others.
    frame = frame.select(column for column in frame if column.null_count() < max(frame.height, 1))
    for name, dtype in frame.schema.items():
        side: Any = "right" if dtype.is_numeric() else "left"
        table.add_column(Text(printable(name)), justify=side, overflow="fold", max_width=_TERMINAL_CELL)
    for row in frame.head(TERMINAL_ROWS).iter_rows():
        table.add_row(*(Text(_cell(value, 2)) for value in row))
    Console().print(table)
    if frame.height > TERMINAL_ROWS:
        print(f"The first {TERMINAL_ROWS} rows are shown. Write them all with -o.", file=sys.stderr)


def show_chunks(chunks: Iterable["pl.DataFrame"]) -> None:
    """The same for a table of any size. A terminal gets the start of the first chunk."""
    for number, chunk in enumerate(chunks):
        show(chunk, header=number == 0)
        if sys.stdout.isatty() and chunk.height > TERMINAL_ROWS:
            break


def _cell(value: Any, decimals: int) -> str:
    if isinstance(value, float):
        return str(round(value, decimals))
    if isinstance(value, list):
        return ", ".join(_cell(item, decimals) for item in value)
    if isinstance(value, dict):
        return " ".join(_cell(item, decimals) for item in value.values() if item is not None)
    return "" if value is None else printable(str(value))
