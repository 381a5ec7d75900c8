"""A subject's four fields as tokens."""

import numpy as np
import polars as pl

from locant.posts.subjects import Subjects
from locant.text.tokens import tokenize

FIELDS = ("text", "location", "description", "timezone")


def tokens_of(subjects: Subjects, field: str) -> tuple[pl.Series, np.ndarray]:
    """Lists of tokens, and the subject of each: a list for each post, or for each subject. A time zone is one token."""
    if field == "text":
        return tokenize(subjects.posts["text"]), subjects.posts["subject"].to_numpy().astype(np.int64)
    if field == "timezone":
        tokens = subjects.table.select(pl.concat_list(pl.col(field).str.to_lowercase()).list.drop_nulls()).to_series()
    else:
        tokens = tokenize(subjects.table[field])
    return tokens, np.arange(len(subjects))
