"""Write an invented archive."""

from pathlib import Path

import polars as pl

from locant.errors import LocantError
from locant.posts.invented import invent
from locant.posts.write import check_output, write_table


def synth(
    users: int = 1000, output: str | Path | None = None, *, seed: int = 0, posts: float = 8, geotagged: float = 0.5
) -> pl.DataFrame | None:
    """Invent users with local words, profiles and mentions. They test and show the code, and say nothing of accuracy.

    Every seed draws other users from the same world, so one seed can train and another test.

    Args:
        users: How many.
        output: A file to write, instead of returning the table.
        seed: Which users.
        posts: The mean number of posts of a user.
        geotagged: The share of posts with a geotag.
    """
    if users < 1 or seed < 0 or posts < 1 or not 0 <= geotagged <= 1:
        raise LocantError("synth needs at least 1 user and 1 post each, a seed from 0, and a share from 0 to 1.")
    if output is None:
        return pl.concat(invent(users, seed, posts, geotagged))
    check_output(Path(output))
    write_table(invent(users, seed, posts, geotagged), Path(output))
    return None
