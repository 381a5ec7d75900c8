"""`locant synth`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from locant.cli.reading import show


def synth(
    *,
    users: int = 1000,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    seed: int = 0,
    posts: float = 8,
    geotagged: float = 0.5,
) -> None:
    """Write an invented archive, with local words, profiles and mentions. It says nothing of accuracy on real posts.

    Example: `locant synth --users 2000 -o posts.parquet`

    Args:
        users: How many users.
        output: The file to write: .parquet, .csv or .jsonl. Without it, the table is shown.
        seed: Every seed draws other users from the same world.
        posts: The mean number of posts of a user.
        geotagged: The share of posts with a geotag.
    """
    from locant.jobs.synth import synth

    table = synth(users, output, seed=seed, posts=posts, geotagged=geotagged)
    if table is not None:
        show(table)
