"""`locant map`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from locant.cli.reading import DEFAULT_INPUT, InputOptions


def map(
    *inputs: Path,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    id: str | None = None,
    model: Path | None = None,
    level: Literal["user", "post"] | None = None,
    probability: float = 0.9,
    options: InputOptions = DEFAULT_INPUT,
) -> None:
    """Draw where a model believes one user or post to be, or write the smallest region that probably holds it.

    Example: `locant map posts.jsonl --id 1234 --model my-model -o belief.png`

    Args:
        inputs: Files, folders or patterns; - for standard input.
        output: A heat map (.png, .svg) or the region (.geojson).
        id: The subject's id, as `predict` gives it. An input with one subject needs none.
        model: A trained model's folder. Without it, the built-in model.
        level: Whether the id names a user or a post. By default, the model's own level.
        probability: How much of the belief the region holds.
    """
    from locant.jobs.map import map

    map(inputs, model, id=id, output=output, probability=probability, level=level, reading=options.reading())
