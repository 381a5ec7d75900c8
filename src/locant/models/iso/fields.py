"""Turn subjects into the token ids that the networks read."""

import numpy as np
import polars as pl

from locant.nets.iso.passages import LONGEST, Fields, Passages
from locant.posts.subjects import Subjects
from locant.ragged import row_numbers
from locant.text.tokens import tokenize
from locant.text.vocabulary import UNKNOWN, Vocabulary

TEXT = ("text",)
LABELS = ("timezone", "language")  # one token each, which no text can contain
EVERYTHING = ("location", "description", "text", *LABELS)
_OF_POSTS = ("text", "language")

Tokens = dict[str, pl.Series]


def tokens_of(subjects: Subjects, names: tuple[str, ...]) -> Tokens:
    """For each field, a list of tokens for each post or for each profile."""
    tokens = {}
    for name in names:
        values = (subjects.posts if name in _OF_POSTS else subjects.table)["lang" if name == "language" else name]
        if name in LABELS:
            label = pl.lit(f"{name} ") + pl.first().str.to_lowercase()
            tokens[name] = values.to_frame().select(pl.concat_list(label).list.drop_nulls()).to_series()
        else:
            tokens[name] = tokenize(values)
    return tokens


def vocabulary_of(subjects: Subjects, tokens: Tokens, most: int) -> Vocabulary:
    authors = subjects.table["author"]
    writers = [authors.gather(subjects.posts["subject"]) if name in _OF_POSTS else authors for name in tokens]
    return Vocabulary.fit(pl.concat(tokens.values()), pl.concat(writers), most=most)


def encode(subjects: Subjects, tokens: Tokens, vocabulary: Vocabulary) -> Fields:
    one_each = np.arange(len(subjects) + 1)
    return {
        name: Passages(*vocabulary.encode(lists, LONGEST), subjects.post_starts if name in _OF_POSTS else one_each)
        for name, lists in tokens.items()
    }


def known_words(passages: Passages) -> tuple[np.ndarray, np.ndarray]:
    """The subject and the id of each token that is in the vocabulary."""
    known = passages.ids != UNKNOWN
    return row_numbers(passages.starts[passages.owned])[known], passages.ids[known]


def evidence_in(fields: Fields) -> dict[str, np.ndarray]:
    return {name: np.bincount(known_words(part)[0], minlength=len(part)) > 0 for name, part in fields.items()}
