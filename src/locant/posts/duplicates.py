"""Posts whose id has come before."""

import polars as pl


def is_among(hashes: pl.Series, ascending: pl.Series) -> pl.Series:
    """Like `is_in`, which would build a table of all of `ascending` at every call."""
    if ascending.is_empty():
        return hashes.is_null()
    return ascending.gather(ascending.search_sorted(hashes).clip(upper_bound=len(ascending) - 1)) == hashes


class SeenIds:
    """Remembers each id by a 64-bit hash, in sorted runs that merge as they grow: 8 bytes a post."""

    def __init__(self) -> None:
        self._runs: list[pl.Series] = []

    def first_time(self, ids: pl.Series) -> pl.Series:
        """A mask of the posts to keep. Those without an id are never duplicates."""
        hashes = ids.hash()
        order = hashes.arg_sort()
        ascending = hashes.gather(order)
        new = hashes.is_first_distinct().gather(order)
        for run in self._runs:
            new &= ~is_among(ascending, run)
        run = ascending.filter(new)
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = self._runs.pop().append(run).sort()
        if len(run):
            self._runs.append(run)
        return new.clone().scatter(order, new) | ids.is_null()
