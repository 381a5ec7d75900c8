"""`locant evaluate`."""

from json import dumps
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from locant.cli.reading import DEFAULT_INPUT, InputOptions, show

Flag = Annotated[bool, Parameter(show_default=False)]


def evaluate(
    *inputs: Path,
    model: Annotated[tuple[Path, ...], Parameter(show_default=False)] = (),
    level: Literal["user", "post"] | None = None,
    home: Literal["medoid", "first"] = "medoid",
    labels: Path | None = None,
    cities: Path | None = None,
    oracle: Flag = False,
    ellipsoid: Flag = False,
    json: Flag = False,
    report: Path | None = None,
    workers: int | None = None,
    options: InputOptions = DEFAULT_INPUT,
) -> None:
    """Score models against the input's geotags. With several models, test whether they differ.

    Example: `locant evaluate test.parquet --model mine --model built-in --report scores.html`

    Args:
        inputs: Files, folders or patterns; - for standard input.
        model: A model's folder, or built-in, which is the default. May be repeated.
        level: Whether to score users or posts. By default, what the models were trained on.
        home: Which of a user's geotags is their label: the most central in their main city, or the first.
        labels: A table of id, lat and lon to use instead of the geotags.
        cities: A table of lat and lon, or han. A city is then right if it is the nearest of these to the truth.
        oracle: Add the errors of always naming the right city. A comparison always has them.
        ellipsoid: Measure on WGS 84 instead of a sphere.
        json: Print the figures as JSON.
        report: An HTML file to write, with charts and the most confident errors.
        workers: How many threads locate subjects.
    """
    from locant.jobs.evaluate import evaluate

    result = evaluate(
        inputs,
        model,
        level=level,
        home=home,
        labels=labels,
        cities=cities,
        oracle=oracle,
        ellipsoid=ellipsoid,
        report=report,
        workers=workers,
        reading=options.reading(),
    )
    if json:
        print(dumps(result))
    else:
        _show(result)


def _show(result: dict[str, Any]) -> None:
    import polars as pl

    columns = result["models"] | {"(oracle)": result["oracle"]} if "models" in result else {"value": result}
    names = list(dict.fromkeys(name for figures in columns.values() for name in figures))
    cells = {title: [_rounded(figures.get(name)) for name in names] for title, figures in columns.items()}
    show(pl.DataFrame({"(figure)" if "figure" in cells else "figure": names} | cells))
    if "significance" in result:
        print()
        pairs = pl.DataFrame(result["significance"])
        show(pairs.with_columns(pl.col(pl.Float64).map_elements("{:.2g}".format, pl.String)))


def _rounded(value: float | None) -> str | None:
    return None if value is None else str(round(value, 1))
