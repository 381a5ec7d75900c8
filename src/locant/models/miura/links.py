"""The reduced mention network of section 4.2: what a saved model keeps of it, and each subject's linked users."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from locant.models.contract import State
from locant.models.miura.line import line_vectors
from locant.models.miura.mentions import home_areas, matches, mentions_of, own_keys
from locant.nets.unified import Lists
from locant.posts.subjects import Subjects
from locant.ragged import starts_of_rows

_MOST_LINKS = 1000  # of one subject
_LINE_SAMPLES_PER_EDGE, _MOST_LINE_SAMPLES = 100, 100_000_000


@dataclass(frozen=True)
class Links:
    """`users` has the `key` and `city` of everyone with an embedding, in order of key: the training authors, and the
    handles mentioned often enough, whose city is one past the last. `mentions` has the `source` and `target` keys of
    the training authors' mentions, in order of target, since a newcomer may be among the targets.
    """

    users: pl.DataFrame
    mentions: pl.DataFrame

    @classmethod
    def fit(cls, batches: Iterable[Subjects], city: np.ndarray, cities: int, least_mentions: int) -> Self:
        """An author's subjects must share a batch."""
        keys, counts = [], []
        for subjects in batches:
            keys.append(own_keys(subjects))
            counts.append(mentions_of(subjects, keys[-1]).group_by("source", "target").len())
        own, mentions = np.concatenate(keys), pl.concat(counts)
        often = mentions.group_by(key="target").agg(pl.sum("len")).filter(pl.col("len") >= least_mentions).select("key")
        users = home_areas(own, city).join(often, on="key", how="full", coalesce=True)
        users = users.select("key", city=pl.col("area").fill_null(cities)).sort("key")
        return cls(users, mentions.drop("len").unique().sort("target", "source"))

    def of(self, subjects: Subjects) -> Lists:
        """Pairs (user, city) for the users whom each subject mentions or is mentioned by. Never its own author."""
        own = own_keys(subjects)
        said = mentions_of(subjects, own)
        mentioned, mention = matches(self.mentions["target"].to_numpy(), own)
        subject = np.append(said["subject"].to_numpy(), mentioned)
        other = np.append(said["target"].to_numpy(), self.mentions["source"].to_numpy()[mention])
        link, user = matches(self.users["key"].to_numpy(), other)
        pairs = pl.DataFrame({"subject": subject[link], "user": user}).unique().sort("subject", "user")
        subject, user = pairs.filter(pl.int_range(pl.len()).over("subject") < _MOST_LINKS).to_numpy().T
        city = self.users["city"].to_numpy()[user]
        return Lists(np.column_stack([user, city]), starts_of_rows(subject, len(subjects)))

    def user_vectors(self, size: int, samples: int | None, seed: int) -> np.ndarray:
        """A vector for each of `users`, from LINE on the network before its reduction."""
        ends = self.mentions.select("source", "target").to_numpy()
        everyone, numbers = np.unique(np.append(self.users["key"].to_numpy(), ends), return_inverse=True)
        if samples is None:
            samples = min(_LINE_SAMPLES_PER_EDGE * len(ends), _MOST_LINE_SAMPLES)
        edges = numbers[len(self.users) :].reshape(-1, 2)
        return line_vectors(edges, len(everyone), size, samples, seed)[numbers[: len(self.users)]]

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"users": self.users, "mentions": self.mentions}

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.tables["users"].rechunk(), state.tables["mentions"].rechunk())
