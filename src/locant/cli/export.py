"""`locant export`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from locant.cli.reading import DEFAULT_INPUT, InputOptions, show


def export(
    model: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    shareable: Annotated[bool, Parameter(show_default=False)] = False,
    dev: Path | None = None,
    home: Literal["medoid", "first"] = "medoid",
    options: InputOptions = DEFAULT_INPUT,
) -> None:
    """Write a copy of a model that is safer to share, and show what that costs.

    Example: `locant export my-model --shareable --dev dev.parquet -o shared-model`

    Args:
        model: A trained model's folder.
        output: The folder to write.
        shareable: Drop handles, and any evidence that fewer than 5 authors showed.
        dev: Geotagged posts by other authors than the training ones, to score both models and recalibrate the copy.
        home: Which of a user's geotags is their label.
    """
    from locant.jobs.export import export

    show(export(model, output, shareable=shareable, dev=dev, home=home, reading=options.reading()))
