"""Subjects as the unified network's input."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from locant.models.contract import State
from locant.models.miura.fields import FIELDS, tokens_of
from locant.models.miura.links import Links
from locant.models.miura.settings import UnifiedSettings
from locant.nets.unified import Lists, Users
from locant.posts.subjects import Subjects
from locant.ragged import row_numbers, starts_of
from locant.text.vocabulary import UNKNOWN, Vocabulary

Tokens = dict[str, tuple[pl.Series, np.ndarray]]  # what `tokens_of` gives for each field


def newest_posts(subjects: Subjects, most: int) -> Subjects:
    position = np.arange(len(subjects.posts)) - subjects.post_starts[row_numbers(subjects.post_starts)]
    return Subjects(subjects.table, subjects.posts.filter(position < most))


def tokens_for(subjects: Subjects, metadata: bool) -> Tokens:
    return {field: tokens_of(subjects, field) for field in (FIELDS if metadata else FIELDS[:1])}


def all_texts(tokens: Tokens) -> tuple[pl.Series, np.ndarray]:
    """The messages, location fields and descriptions together, and the subject of each."""
    texts, subjects = zip(*(tokens[field] for field in tokens if field != "timezone"), strict=True)
    return pl.concat(texts), np.concatenate(subjects)


@dataclass(frozen=True)
class Encoder:
    """A kind without metadata has no `timezones`, and one without the network has no `links`."""

    settings: UnifiedSettings
    words: Vocabulary
    timezones: Vocabulary | None
    links: Links | None

    @classmethod
    def fit(cls, subjects: Subjects, tokens: Tokens, links: Links | None, settings: UnifiedSettings) -> Self:
        texts, subject = all_texts(tokens)
        authors = subjects.table["author"]
        words = Vocabulary.fit(texts, authors.gather(subject), settings.least_authors, settings.vocabulary)
        timezones = (
            Vocabulary.fit(tokens["timezone"][0], authors, settings.least_authors) if "timezone" in tokens else None
        )
        return cls(settings, words, timezones, links)

    def read(self, subjects: Subjects) -> Users:
        subjects = newest_posts(subjects, self.settings.max_posts)
        return self.encode(subjects, tokens_for(subjects, self.timezones is not None))

    def encode(self, subjects: Subjects, tokens: Tokens) -> Users:
        messages, *profile = (self._texts(tokens[field][0]) for field in tokens if field != "timezone")
        return Users(
            messages,
            subjects.post_starts,
            tuple(profile),
            self.timezones.ids(tokens["timezone"][0].list.first()) if self.timezones else None,
            self.links.of(subjects) if self.links else None,
        )

    def _texts(self, tokens: pl.Series) -> Lists:
        """A missing or empty text is the unknown token."""
        ids, starts = self.words.encode(tokens, self.settings.max_tokens)
        lengths = np.diff(starts)
        return Lists(np.insert(ids, starts[:-1][lengths == 0], UNKNOWN), starts_of(np.maximum(lengths, 1)))

    def tables(self) -> dict[str, pl.DataFrame]:
        timezones = {"timezones": self.timezones.table()} if self.timezones else {}
        return {"words": self.words.table()} | timezones | (self.links.tables() if self.links else {})

    @classmethod
    def restore(cls, state: State, settings: UnifiedSettings) -> Self:
        timezones = Vocabulary.from_table(state.tables["timezones"]) if "timezones" in state.tables else None
        links = Links.restore(state) if "users" in state.tables else None
        return cls(settings, Vocabulary.from_table(state.tables["words"]), timezones, links)


def evidence_in(users: Users) -> dict[str, np.ndarray]:
    """Whether each user has a known word in each field, a known time zone, and a link."""
    timelines = Lists(users.messages.ids, users.messages.starts[users.timeline_starts])
    texts = zip(FIELDS, [timelines, *users.profile], strict=False)
    found = {field: np.logical_or.reduceat(ids != UNKNOWN, starts[:-1]) for field, (ids, starts) in texts}
    if users.timezone is not None:
        found["timezone"] = users.timezone != UNKNOWN
    if users.links is not None:
        found["network"] = np.diff(users.links.starts) > 0
    return found
