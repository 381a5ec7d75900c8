"""What subjects wrote, as the words that the gazetteer reads."""

from functools import cached_property

import numpy as np
import polars as pl

from locant.models.evidence.findings import DEGREES
from locant.posts.subjects import Subjects
from locant.text.words import Words, cleaned, words_of


class Prose:
    """A batch's location fields, then its descriptions, then its posts. Each is split when first needed, and once."""

    def __init__(self, subjects: Subjects) -> None:
        self.subjects = subjects
        own, of_post = np.arange(len(subjects)), subjects.posts["subject"].to_numpy().astype(np.int64)
        self.owner = np.concatenate([own, own, of_post])  # by text
        self.field = np.repeat(np.arange(3), [len(own), len(own), len(of_post)])

    @cached_property
    def has_coordinates(self) -> bool:
        return bool(self.subjects.table["location"].str.contains(DEGREES).any())

    @cached_property
    def texts(self) -> pl.Series:
        table = self.subjects.table
        locations = table["location"].str.replace(f".*{DEGREES}", "") if self.has_coordinates else table["location"]
        return cleaned(pl.concat([locations, table["description"], self.subjects.posts["text"]]))

    @cached_property
    def words(self) -> Words:
        return words_of(self.texts)
