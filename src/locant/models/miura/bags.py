"""One field as a bag of words, weighted by tf-idf."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from locant.models.contract import State
from locant.models.miura.fields import tokens_of
from locant.posts.subjects import Subjects
from locant.ragged import row_numbers
from locant.text.vocabulary import UNKNOWN, Vocabulary


@dataclass(frozen=True)
class Bag:
    field: str
    vocabulary: Vocabulary
    idf: np.ndarray

    @classmethod
    def fit(cls, subjects: Subjects, field: str, least_authors: int, most: int) -> tuple[Self, csr_array]:
        """The bag, and its `rows` for these subjects."""
        tokens, subject = tokens_of(subjects, field)
        vocabulary = Vocabulary.fit([(tokens, subjects.authors.gather(subject))], least_authors, most)
        counts = _counts(vocabulary, tokens, subject, len(subjects))
        frequency = np.bincount(counts.indices, minlength=len(vocabulary))
        bag = cls(field, vocabulary, (1 + np.log((1 + len(subjects)) / (1 + frequency))).astype(np.float32))
        return bag, bag._weigh(counts)

    def rows(self, subjects: Subjects) -> csr_array:
        """Shape (subjects, vocabulary): (1 + log count) × idf, each row of length 1 or empty."""
        return self._weigh(_counts(self.vocabulary, *tokens_of(subjects, self.field), len(subjects)))

    def _weigh(self, counts: csr_array) -> csr_array:
        values, row = (1 + np.log(counts.data)) * self.idf[counts.indices], row_numbers(counts.indptr)
        values /= np.sqrt(np.bincount(row, values**2))[row]
        return csr_array((values, counts.indices, counts.indptr), counts.shape)

    def store(self, state: State) -> None:
        state.tables[f"{self.field}_words"] = self.vocabulary.table()
        state.arrays[f"{self.field}.idf"] = self.idf

    @classmethod
    def restore(cls, state: State, field: str) -> Self:
        return cls(field, Vocabulary.from_table(state.tables[f"{field}_words"]), state.arrays[f"{field}.idf"])


def _counts(vocabulary: Vocabulary, tokens: pl.Series, subject: np.ndarray, subjects: int) -> csr_array:
    ids, starts = vocabulary.encode(tokens)
    known = ids != UNKNOWN
    cells = subject[row_numbers(starts)][known], ids[known]
    return csr_array((np.ones(known.sum(), np.float32), cells), (subjects, len(vocabulary)))
