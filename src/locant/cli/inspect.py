"""`locant inspect`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from locant.cli.reading import DEFAULT_INPUT, InputOptions


def inspect(
    *inputs: Path,
    json: Annotated[bool, Parameter(show_default=False)] = False,
    options: InputOptions = DEFAULT_INPUT,
) -> None:
    """Describe an input: its users, posts, geotags and mentions, what was skipped, and which model suits it.

    Example: `locant inspect dumps/`

    Args:
        inputs: Files, folders or patterns; - for standard input.
        json: Print every figure as one JSON object.
    """
    import msgspec

    from locant.jobs.inspect import inspect

    summary = inspect(inputs, reading=options.reading())
    print(msgspec.json.encode(summary).decode() if json else summary)
