"""`locant count`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from locant.cli.reading import DEFAULT_INPUT, InputOptions, show


def count(
    *inputs: Path,
    model: Path | None = None,
    by: Literal["country", "region", "city"] | None = None,
    areas: Path | None = None,
    area_name: str | None = None,
    per: str | None = None,
    min_count: int = 5,
    keep_prior: Annotated[bool, Parameter(show_default=False)] = False,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    report: Path | None = None,
    level: Literal["user", "post"] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    options: InputOptions = DEFAULT_INPUT,
) -> None:
    """Count users or posts by place, with 90% intervals.

    Example: `locant count posts.jsonl --by region --per week -o counts.csv --report counts.html`

    Args:
        inputs: Files, folders or patterns; - for standard input.
        model: A model's folder. Without it, the built-in model.
        by: What to count in. By default, countries.
        areas: A GeoJSON file of polygons to count in instead.
        area_name: The property that names each polygon.
        per: Count each day, week or month apart, or each value of this column.
        min_count: Places with fewer people are merged into "other".
        keep_prior: Do not correct for a population that lives elsewhere than the model's training users.
        output: The file to write: .parquet, .csv, .jsonl or .geojson. Without it, the table is shown.
        report: An HTML file to write, with a map.
        level: Whether to count users or posts. By default, what the model was trained on.
        workers: How many cores to use. By default all, up to 4.
        scheduler: The address of a Dask scheduler, to do the work on its cluster.
    """
    from locant.jobs.count import count

    table = count(
        inputs,
        model,
        by=by,
        areas=areas,
        area_name=area_name,
        per=per,
        min_count=min_count,
        keep_prior=keep_prior,
        output=output,
        report=report,
        level=level,
        workers=workers,
        scheduler=scheduler,
        reading=options.reading(),
    )
    if output is None:
        show(table)
