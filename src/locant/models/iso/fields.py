"""Turn subjects into the token ids that the networks read."""

import numpy as np
import polars as pl

from locant.disk import rows_on_disk
from locant.nets.iso.passages import LONGEST, Fields, Passages
from locant.posts.subjects import Subjects
from locant.ragged import row_numbers
from locant.text.tokens import tokenize
from locant.text.vocabulary import UNKNOWN, Vocabulary

TEXT = ("text",)
LABELS = ("timezone", "language")  # one token each, which no text can contain
EVERYTHING = ("location", "description", "text", *LABELS)
_OF_POSTS = ("text", "language")


def _tokens_of(subjects: Subjects, name: str) -> pl.Series:
    """A list of tokens for each post or for each profile."""
    values = (subjects.posts if name in _OF_POSTS else subjects.table)["lang" if name == "language" else name]
    if name not in LABELS:
        return tokenize(values)
    label = pl.lit(f"{name} ") + pl.first().str.to_lowercase()
    return values.to_frame().select(pl.concat_list(label).list.drop_nulls()).to_series()


def vocabulary_of(subjects: Subjects, names: tuple[str, ...], most: int) -> Vocabulary:
    def written(batch: Subjects) -> tuple[pl.Series, pl.Series]:
        writers = [
            batch.authors.gather(batch.posts["subject"]) if name in _OF_POSTS else batch.authors for name in names
        ]
        return pl.concat(_tokens_of(batch, name) for name in names), pl.concat(writers)

    return Vocabulary.fit(map(written, subjects.batches(whole_authors=True)), most=most)


def encode(subjects: Subjects, names: tuple[str, ...], vocabulary: Vocabulary) -> Fields:
    return {
        name: Passages(*vocabulary.encode(_tokens_of(subjects, name), LONGEST), _owned(subjects, name))
        for name in names
    }


def encode_on_disk(subjects: Subjects, names: tuple[str, ...], vocabulary: Vocabulary) -> Fields:
    """Like `encode`, for any number of subjects."""
    batches = (encode(batch, names, vocabulary).values() for batch in subjects.batches())
    rows = rows_on_disk([(field.ids, field.starts) for field in fields] for fields in batches)
    return {name: Passages(*field, _owned(subjects, name)) for name, field in zip(names, rows, strict=True)}


def _owned(subjects: Subjects, name: str) -> np.ndarray:
    return subjects.post_starts if name in _OF_POSTS else np.arange(len(subjects) + 1)


def known_words(passages: Passages) -> tuple[np.ndarray, np.ndarray]:
    """The subject and the id of each token that is in the vocabulary."""
    known = passages.ids != UNKNOWN
    return row_numbers(passages.starts[passages.owned])[known], passages.ids[known]


def evidence_in(fields: Fields) -> dict[str, np.ndarray]:
    return {name: np.bincount(known_words(part)[0], minlength=len(part)) > 0 for name, part in fields.items()}
