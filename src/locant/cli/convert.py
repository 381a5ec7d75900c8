"""`locant convert`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from locant.cli.reading import DEFAULT_INPUT, InputOptions, show_chunks


def convert(
    *inputs: Path,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    keep: Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    options: InputOptions = DEFAULT_INPUT,
) -> None:
    """Write any supported input as locant's table, with one row for each post.

    Example: `locant convert dumps/ more.jsonl.gz -o posts.parquet`

    Args:
        inputs: Files, folders or patterns; - for standard input.
        output: The file to write: .parquet, .csv, .jsonl or .geojson. Without it, the table is shown.
        keep: Other columns of the input to carry along.
        workers: How many cores to use. By default all, up to 4.
        scheduler: The address of a Dask scheduler, to do the work on its cluster.
    """
    from locant.jobs.convert import convert, converted_chunks

    if output is None:
        show_chunks(converted_chunks(inputs, options.reading(keep), workers, scheduler))
    else:
        convert(inputs, output, workers=workers, scheduler=scheduler, reading=options.reading(keep))
