"""`locant predict`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from locant.cli.reading import DEFAULT_INPUT, InputOptions, show

Flag = Annotated[bool, Parameter(show_default=False)]


def predict(
    *inputs: Path,
    model: Path | None = None,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    level: Literal["user", "post"] | None = None,
    use_geotags: Flag = False,
    home: Literal["medoid", "first"] = "medoid",
    with_author: Flag = False,
    top: Annotated[int, Parameter(show_default=False)] = 0,
    explain: Flag = False,
    keep: Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)] = (),
    attach: Flag = False,
    min_p161: Annotated[float | None, Parameter(name="--min-p161")] = None,
    min_likelihood: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    options: InputOptions = DEFAULT_INPUT,
) -> None:
    """Estimate where each user lives or each post was written, and how sure that is.

    Example: `locant predict posts.jsonl.gz -o places.csv`

    Args:
        inputs: Files, folders or patterns; - for standard input.
        model: A model's folder. Without it, the built-in model.
        output: The file to write: .parquet, .csv, .jsonl or .geojson. Without it, the table is shown.
        level: Whether to locate users or posts. By default, what the model was trained on.
        use_geotags: Answer from a subject's own geotags where it has some. By default they are ignored.
        home: Which of a user's geotags that is: the most central in their main city, or the first.
        with_author: Combine each post's belief with that of its author's other posts and profile.
        top: List this many likeliest cities, with their probabilities.
        explain: List the evidence that moved each answer most.
        keep: Columns of the input to carry along.
        attach: Write a row for each input post, with its subject's answer.
        min_p161: Keep only the rows with at least this p161.
        min_likelihood: Keep only the rows with at least this likelihood, which density models give.
        workers: How many cores to use. By default all, up to 4.
        scheduler: The address of a Dask scheduler, to do the work on its cluster.
    """
    from locant.jobs.predict import predict

    rows = predict(
        inputs,
        model,
        output=output,
        level=level,
        use_geotags=use_geotags,
        home=home,
        with_author=with_author,
        top=top,
        explain=explain,
        keep=keep,
        attach=attach,
        min_p161=min_p161,
        min_likelihood=min_likelihood,
        workers=workers,
        scheduler=scheduler,
        reading=options.reading(),
    )
    if output is None:
        show(rows)
