"""`locant train`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from locant.cli.reading import DEFAULT_INPUT, InputOptions
from locant.cli.training import DEFAULT_TRAINING, TrainingOptions


def train(
    *inputs: Path,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    training: TrainingOptions = DEFAULT_TRAINING,
    options: InputOptions = DEFAULT_INPUT,
) -> None:
    """Learn a model from geotagged posts. Ctrl-C ends a network's training and keeps its best epoch.

    Example: `locant train posts.jsonl.gz -o my-model`

    Args:
        inputs: Files, folders or patterns; - for standard input.
        output: The folder to save the model in.
    """
    from locant.jobs.train import train

    train(inputs, output, reading=options.reading(), **training.arguments())
