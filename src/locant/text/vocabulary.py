"""Number the tokens that a model knows."""

from collections.abc import Iterable
from typing import Self

import numpy as np
import polars as pl

from locant.ragged import starts_of

UNKNOWN = 0  # the id of every token that is not in the vocabulary


class Vocabulary:
    """Token i of `tokens` has the id i + 1."""

    def __init__(self, tokens: pl.Series) -> None:
        self.tokens = tokens.rename("token")
        self._ids = pl.Enum(self.tokens)

    def __len__(self) -> int:
        """The number of ids, `UNKNOWN` among them."""
        return len(self.tokens) + 1

    @classmethod
    def fit(cls, parts: Iterable[tuple[pl.Series, pl.Series]], least_authors: int = 2, most: int | None = None) -> Self:
        """The tokens that enough authors use, commonest first.

        A part has a list of tokens for each text, and who wrote it. An author's texts must share a part. Counting
        authors keeps one person's private words, and one bot's boilerplate, out of a saved model.
        """
        counts: list[pl.DataFrame] = []
        for texts, authors in parts:
            uses = pl.LazyFrame({"token": texts, "author": authors.rank("dense")}).explode("token").drop_nulls("token")
            counts.append(uses.unique().group_by("token").len().collect())
            if sum(map(len, counts)) > 3 * len(counts[0]):
                counts = [pl.concat(counts).group_by("token").sum()]
        common = pl.concat(counts).group_by("token").sum().filter(pl.col("len") >= least_authors)
        return cls(common.sort("len", "token", descending=[True, False])["token"][:most])

    def ids(self, tokens: pl.Series) -> np.ndarray:
        """The int32 id of each token."""
        known = tokens.cast(self._ids, strict=False).to_physical().cast(pl.Int32) + 1
        return known.fill_null(UNKNOWN).to_numpy(writable=True)

    def encode(self, texts: pl.Series, longest: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """`ids` and `starts` of lists of tokens, each cut to `longest`: text i is `ids[starts[i]:starts[i + 1]]`."""
        if longest is not None:
            texts = texts.list.head(longest)
        lengths = texts.list.len().fill_null(0).to_numpy()
        return self.ids(texts.filter(lengths > 0).explode()), starts_of(lengths)

    def table(self) -> pl.DataFrame:
        """For storage."""
        return self.tokens.to_frame()

    @classmethod
    def from_table(cls, table: pl.DataFrame) -> Self:
        return cls(table["token"])
