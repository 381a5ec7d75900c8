"""Subjects as the unified network's input."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from locant.disk import rows_on_disk
from locant.models.contract import State
from locant.models.miura.fields import FIELDS, tokens_of
from locant.models.miura.links import Links
from locant.models.miura.settings import UnifiedSettings
from locant.nets.unified import Lists, Users
from locant.posts.subjects import Subjects
from locant.ragged import row_numbers, starts_of
from locant.text.vocabulary import UNKNOWN, Vocabulary

_WORDED = FIELDS[:3]  # these share one vocabulary


def newest_posts(subjects: Subjects, most: int) -> Subjects:
    position = np.arange(len(subjects.posts)) - subjects.post_starts[row_numbers(subjects.post_starts)]
    return Subjects(subjects.table, subjects.posts.filter(position < most))


def training_batches(subjects: Subjects, settings: UnifiedSettings) -> Iterator[Subjects]:
    return (newest_posts(batch, settings.max_posts) for batch in subjects.batches(whole_authors=True))


@dataclass(frozen=True)
class Encoder:
    """A kind without metadata has no `timezones`, and one without the network has no `links`."""

    settings: UnifiedSettings
    words: Vocabulary
    timezones: Vocabulary | None
    links: Links | None

    @classmethod
    def fit(cls, subjects: Subjects, metadata: bool, links: Links | None, settings: UnifiedSettings) -> Self:
        def vocabulary(fields: tuple[str, ...], most: int | None) -> Vocabulary:
            parts = (_written(batch, fields) for batch in training_batches(subjects, settings))
            return Vocabulary.fit(parts, settings.least_authors, most)

        words = vocabulary(_WORDED if metadata else _WORDED[:1], settings.vocabulary)
        return cls(settings, words, vocabulary(("timezone",), None) if metadata else None, links)

    def read(self, subjects: Subjects) -> Users:
        subjects = newest_posts(subjects, self.settings.max_posts)
        fields = _WORDED if self.timezones else _WORDED[:1]
        messages, *profile = (self._texts(tokens_of(subjects, field)[0]) for field in fields)
        return Users(
            messages,
            subjects.post_starts,
            tuple(profile),
            self.timezones.ids(tokens_of(subjects, "timezone")[0].list.first()) if self.timezones else None,
            self.links.of(subjects) if self.links else None,
        )

    def read_on_disk(self, subjects: Subjects) -> Users:
        """Like `read`, for any number of subjects."""
        zones: list[np.ndarray] = []

        def lists_of(batch: Subjects) -> list[Lists]:
            users = self.read(batch)
            if users.timezone is not None:
                zones.append(users.timezone)
            return [users.messages, *users.profile, *([users.links] if users.links else [])]

        messages, *others = (Lists(*rows) for rows in rows_on_disk(map(lists_of, subjects.batches())))
        links = others.pop() if self.links else None
        timelines = starts_of(np.diff(subjects.post_starts).clip(max=self.settings.max_posts))
        return Users(messages, timelines, tuple(others), np.concatenate(zones) if zones else None, links)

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


def _written(subjects: Subjects, fields: tuple[str, ...]) -> tuple[pl.Series, pl.Series]:
    """The tokens of each text in these fields, and its author."""
    texts, owners = zip(*(tokens_of(subjects, field) for field in fields), strict=True)
    return pl.concat(texts), subjects.authors.gather(np.concatenate(owners))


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
