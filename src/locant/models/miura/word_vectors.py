"""Word vectors from fastText's skip-gram, with the settings of the paper's appendix A.1."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from locant.nets.unified import Lists
from locant.text.vocabulary import Vocabulary

_BUCKETS_PER_WORD, _MOST_BUCKETS = 10, 2_000_000


@dataclass(frozen=True)
class _Sentences:
    """Can be gone through once for each epoch, without holding every token as a Python string."""

    fields: list[Lists]
    vocabulary: Vocabulary

    def __iter__(self) -> Iterator[list[str]]:
        spelling = np.array(["", *self.vocabulary.tokens], object)  # gensim passes over a word that it does not know
        for ids, starts in self.fields:
            for first, end in pairwise(starts):
                yield spelling[ids[first:end]].tolist()


def word_vectors(fields: list[Lists], vocabulary: Vocabulary, size: int, epochs: int, seed: int) -> np.ndarray:
    """A vector for each of the vocabulary's tokens, from encoded texts. Their values have a mean square of 1."""
    from gensim.models import FastText

    uses = np.zeros(len(vocabulary), np.int64)
    for field in fields:
        np.add.at(uses, field.ids, 1)
    tokens = vocabulary.tokens.to_list()
    model = FastText(
        vector_size=size,
        sg=1,
        alpha=0.025,
        window=5,
        negative=5,
        sample=1e-4,
        min_count=1,
        bucket=min(_BUCKETS_PER_WORD * len(vocabulary), _MOST_BUCKETS),
        seed=seed % 2**32,
        workers=1,  # more would make the result depend on their timing
    )
    model.build_vocab_from_freq(dict(zip(tokens, uses[1:].clip(1).tolist(), strict=True)))
    model.train(
        _Sentences(fields, vocabulary), total_examples=sum(len(field.starts) - 1 for field in fields), epochs=epochs
    )
    vectors = model.wv[tokens]
    # After little training all the vectors share one direction, which says nothing about any word.
    vectors -= vectors.mean(axis=0)
    return vectors / max(vectors.std(), 1e-12)
