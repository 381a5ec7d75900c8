"""Posts whose id has come before."""

import polars as pl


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
            new &= run.gather(run.search_sorted(ascending).clip(upper_bound=len(run) - 1)) != ascending
        run = ascending.filter(new)
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = self._runs.pop().append(run).sort()
        if len(run):
            self._runs.append(run)
        return new.clone().scatter(order, new) | ids.is_null()
