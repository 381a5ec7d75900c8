"""`locant tune`."""

import re
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from locant.cli.reading import DEFAULT_INPUT, InputOptions, show
from locant.cli.training import DEFAULT_TRAINING, TrainingOptions, assignments

_VALUE = re.compile(r"\[[^\]]*\]|[^,\s]+")


def tune(
    *inputs: Path,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    grid: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    metric: Literal["acc161", "city_accuracy", "mean_km", "median_km"] = "acc161",
    table: Path | None = None,
    training: TrainingOptions = DEFAULT_TRAINING,
    options: InputOptions = DEFAULT_INPUT,
) -> None:
    """Train a model for each combination of settings, and save the best on held-out data.

    Example: `locant tune posts.parquet --kind lr --grid alpha=1e-5,1e-6 --grid bucket=50,100 -o best`

    Args:
        inputs: Files, folders or patterns; - for standard input.
        output: The folder to save the best model in.
        grid: A setting and the values to try; a value that is a list goes in square brackets. May be repeated.
            Without it, the kind's own grid.
        metric: What to choose by.
        table: The file for the trials. By default, the output's name with .trials.csv added.
    """
    from locant.jobs.tune import tune

    values = {name: _VALUE.findall(text) for name, text in assignments("--grid", grid, "epochs=5,10").items()}
    arguments = training.arguments()
    show(tune(inputs, output, grid=values, metric=metric, table=table, reading=options.reading(), **arguments).trials)
